// Package simulate has the commands that work from a trace of load: simulate and forecast.
package simulate

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/screen"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/pipeline"
)

// Command returns tsalps simulate.
func Command() *cli.Command {
	return &cli.Command{
		Name:      "simulate",
		Usage:     "show what each policy would have cost on a history of load",
		ArgsUsage: "FILE",
		Description: "Measures the pipeline on the start of its input, if that is files or a generator.\n" +
			"Its sinks are never opened.\n\n" +
			"Example: tsalps simulate examples/subreddit-activity.yaml --trace load.csv --peak 20000 --cost activity=1ms",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "trace", Usage: "read the load from the CSV `FILE`", DefaultText: "that of the pipeline's replay"},
			&cli.StringFlag{Name: "per", Usage: "its values are " + command.PerUsage, Value: "second"},
			&cli.Float64Flag{Name: "peak", Usage: "scale it so that its largest value is `N` records a second", DefaultText: "as it is"},
			&cli.DurationFlag{Name: "step", Usage: "how long each of its steps lasts", DefaultText: "as its timestamps say"},
			&cli.DurationFlag{Name: "restart", Usage: "how long a rescale stops the pipeline", DefaultText: "it is live"},
			&cli.DurationFlag{Name: "startup", Usage: "how long new tasks are paid for before they can work"},
			&cli.StringSliceFlag{Name: "cost", Usage: "the time that a record takes, as `STAGE=200us`"},
			&cli.StringSliceFlag{Name: "fan-out", Usage: "the records sent on for each one taken, as `STAGE=8.5`"},
			&cli.StringSliceFlag{Name: "hot-key", Usage: "the share of the commonest key, as `STAGE=0.27`"},
			PolicyFlag(),
			&cli.BoolFlag{Name: "tune", Usage: "also search for each rival's best settings", DisableDefaultText: true},
			command.OutputFlag(),
			&cli.StringFlag{Name: "out", Usage: "write CSV and plots to `DIR`"},
		},
		Action: func(c *cli.Context) error { return command.UnlessInterrupted(c, simulate(c)) },
	}
}

// simulation is the simulate command at work on one pipeline.
type simulation struct {
	flags *cli.Context
	spec  *pipeline.Spec
	// assumed tells the user what the figures rest on.
	assumed []string
	results *contest.Results
}

func (s *simulation) assume(format string, args ...any) {
	s.assumed = append(s.assumed, fmt.Sprintf(format, args...))
}

func simulate(c *cli.Context) error {
	asJSON, err := command.WantsJSON(c)
	if err != nil {
		return err
	}
	policies, err := command.Chosen(c, "policy", contest.Policies())
	if err := cmp.Or(err, checkFlags(c)); err != nil {
		return command.Misuse(c, err.Error())
	}
	specs, err := command.LoadPipelines(c)
	if err != nil {
		return err
	}
	overrides, err := parseOverrides(c, specs)
	if err != nil {
		return command.Misuse(c, err.Error())
	}
	inputs := []*pipeline.Read{{URL: c.Args().First(), Replay: &pipeline.Replay{Trace: c.String("trace")}}}
	var simulations []*simulation
	var all []*contest.Results
	for _, spec := range specs {
		s := &simulation{flags: c, spec: spec}
		scenario := &contest.Scenario{Name: spec.Name, Day: contest.Day}
		if scenario.Load, err = s.load(); err != nil {
			return cli.Exit(err, command.StatusUsage)
		}
		scenario.World = s.world(overrides)
		if !c.Bool("tune") && !slices.Equal(policies, []string{contest.ALPS}) {
			s.assume("the rivals run as published, and only fixed and schedule split hot keys; --tune finds their best settings")
		}
		rules := contest.Rules{Policies: policies, Tune: c.Bool("tune"), KeepSteps: c.IsSet("out")}
		if s.results, err = scenario.Compare(c.Context, rules); err != nil {
			return err
		}
		simulations, all, inputs = append(simulations, s), append(all, s.results), append(inputs, spec.Reads()...)
	}
	if err := printSimulations(c.App.Writer, simulations, asJSON); err != nil {
		return err
	}
	results, err := command.OpenResults(c, inputs)
	if err != nil {
		return err
	}
	return contest.Save(results, all)
}

func checkFlags(c *cli.Context) error {
	if c.IsSet("peak") && c.IsSet("per") {
		return fmt.Errorf("--peak sets the scale of the trace, so --per %s would have no effect; keep one of them", c.String("per"))
	}
	return cmp.Or(
		command.CheckPaths(c, "trace", "out"), command.CheckRange(c, "peak", 0.001, command.MostRecordsASecond, c.Float64("peak")),
		command.CheckRange(c, "step", time.Millisecond, 31*contest.Day, c.Duration("step")),
		command.CheckRange(c, "restart", 0, time.Hour, c.Duration("restart")),
		command.CheckRange(c, "startup", 0, time.Hour, c.Duration("startup")),
	)
}

func printSimulations(out io.Writer, simulations []*simulation, asJSON bool) error {
	var reports []simulationReport
	for _, s := range simulations {
		reports = append(reports, s.report())
	}
	if asJSON {
		return screen.PrintJSON(out, reports)
	}
	text := screen.NewPage(out)
	for i, report := range reports {
		if i > 0 {
			text.Line("")
		}
		report.printInputs(text)
		printResults(text, simulations[i].results)
		report.printSettings(text)
	}
	return text.Flush()
}

// PolicyFlag chooses among the scaling policies.
func PolicyFlag() cli.Flag {
	return &cli.StringSliceFlag{Name: "policy", Usage: fmt.Sprint("any of ", contest.Policies()), DefaultText: "all"}
}
