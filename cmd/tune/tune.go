// Package tune is the tune command: its flags, the choice of where trials run, and its report.
package tune

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/controller/flink/trials"
	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/study"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/recording"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// Command returns tsalps tune.
func Command() *cli.Command {
	return &cli.Command{
		Name: "tune", Usage: "find the cheapest settings that meet the goals, by short trials with failures", ArgsUsage: "FILE",
		Description: "Records some input, plays it to copies of the pipeline, and kills each copy once.\n" +
			"No copy opens a sink or moves an offset. It chooses what to try, unless you list values to compare.\n\n" +
			"Example: tsalps tune examples/subreddit-activity.yaml --rate 200000 --checkpoint 1s,5s",
		Flags:  flags(),
		Action: func(c *cli.Context) error { return command.UnlessInterrupted(c, tune(c)) },
	}
}

// tuner is the tune command at work.
type tuner struct {
	*cli.Context
	subject
	console  *screen.Console
	messages *log.Logger
}

func tune(c *cli.Context) error {
	asJSON, err := command.WantsJSON(c)
	if err != nil {
		return err
	}
	t := &tuner{Context: c, console: screen.NewConsole(c.App.ErrWriter)}
	t.messages = log.New(t.console, "", 0)
	if err := checkFlags(c); err != nil {
		return command.Misuse(c, err.Error())
	}
	if err := t.loadSubject(); err != nil {
		return err
	}
	listed, err := listedConfigurations(c, t.spec)
	inputs, inputErr := standIns(c, t.spec)
	if err := cmp.Or(err, inputErr); err != nil {
		return command.Misuse(c, err.Error())
	}
	protected := append(t.spec.Reads(), &pipeline.Read{URL: c.Args().First()})
	for _, path := range inputs {
		protected = append(protected, &pipeline.Read{URL: path})
	}
	saved, err := command.OpenResults(c, protected)
	if err != nil {
		return err
	}
	if err := t.record(inputs); err != nil {
		return err
	}
	report, err := t.compare(listed)
	if report == nil {
		return err
	}
	if err = errors.Join(err, report.print(c.App.Writer, asJSON), report.save(saved)); err == nil && report.Best == "" {
		return cli.Exit("", command.StatusFailed)
	}
	return err
}

// loadSubject finds the one pipeline that is to be tuned.
func (t *tuner) loadSubject() error {
	definitions, err := command.LoadDefinitions(t.Context)
	if err != nil {
		return err
	}
	var names []string
	for _, definition := range definitions {
		names = append(names, definition.Name)
	}
	chosen := slices.Index(names, cmp.Or(t.String("pipeline"), names[0]))
	if len(names) > 1 && !t.IsSet("pipeline") {
		return command.Misuse(t.Context,
			fmt.Sprintf("the file has %d pipelines; choose one, as in --pipeline %s", len(names), names[0]))
	} else if chosen < 0 {
		return command.Misuse(t.Context, suggest.Unknown("pipeline", t.String("pipeline"), names))
	}
	t.definition = definitions[chosen]
	if t.spec, err = command.ParseForItsEngine(t.definition); err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	if err := trials.Check(t.spec); err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	t.procedure = trial.Procedure{Goals: t.spec.Goals, Window: t.Duration("length")}
	return nil
}

func (t *tuner) record(inputs map[string]string) (err error) {
	t.console.While("recording the input", func() { t.recording, err = recording.Record(t.Context.Context, t.spec, inputs) })
	const advice = "%w; save some of its records in a file, and give that as --input FILE"
	switch {
	case errors.Is(err, file.ErrUsedUp):
		return cli.Exit(fmt.Errorf(advice, err), command.StatusUsage)
	case errors.Is(err, recording.ErrNothingRecorded) && len(inputs) == 0:
		return fmt.Errorf(advice, err)
	default:
		return err
	}
}

// compare runs the trials. It returns a report if any has ended, even with an error.
func (t *tuner) compare(listed []trial.Configuration) (*report, error) {
	place, err := openPlace(t.Context, t.subject)
	if err != nil {
		return nil, err
	}
	if place.close != nil {
		defer place.close()
	}
	began := time.Now()
	load, err := t.chooseLoad(place)
	if err != nil {
		return nil, err
	}
	plan := &study.Study{
		Try: place.try, Goals: t.spec.Goals, Rate: load.Rate, Listed: listed, Abreast: place.abreast,
		Trials: t.Int("trials"), Repeats: t.Int("repeats"), Time: t.Duration("time"), OnOutcome: t.tell,
	}
	extent := plural.Count(len(listed)*plan.Repeats, "trial")
	if t.searched = len(listed) == 0; t.searched {
		plan.Search, plan.Time = search.New(t.searchable(place.space), t.spec.Goals, 1), cmp.Or(plan.Time, place.budget)
		extent = "trials for up to " + display.Span(plan.Time.Seconds())
	}
	t.messages.Printf("%s: %s %s at %s; Ctrl-C reports what is known by then", t.spec.Name, extent, place.where,
		display.PerSecond(load.Rate))
	var results []*study.Result
	t.console.While("trying", func() { results, err = plan.Run(t.Context.Context) })
	if len(results) == 0 {
		return nil, cmp.Or(err, errors.New("there is no room for a trial "+place.where))
	}
	return newReport(t.subject, load, place.where, results, time.Since(began)), err
}

func (t *tuner) tell(configuration trial.Configuration, outcome trial.Outcome) {
	end := "recovery " + display.Span(outcome.Recovery.Seconds())
	if !outcome.Recovered {
		end = "does not catch up"
	}
	t.messages.Printf("  %s: latency %s, %s",
		describeConfiguration(t.spec, configuration), display.Span(outcome.Latency.Seconds()), end)
}
