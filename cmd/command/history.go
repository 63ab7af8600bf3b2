package command

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
)

// PerUsage is the help of a flag that gives the unit of a load.
const PerUsage = "records per `TIME`: second for a rate, step for the amount in each row, or a length such as 5m"

// HistoryFlags say how a history is read.
func HistoryFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "per", Usage: "history values are " + PerUsage, DefaultText: "none for a file, second for Prometheus"},
		&cli.BoolFlag{Name: "shift", Usage: "move the history by whole weeks, to end in the past week", DisableDefaultText: true},
		&cli.StringFlag{Name: "query", Usage: "ask Prometheus for `PROMQL`, which must give one series"},
		&cli.StringFlag{Name: "since", Value: fmt.Sprint(history.Kept.Hours()/24, "d"), Usage: "ask Prometheus for the last `TIME`"},
		&cli.StringFlag{Name: "step", Value: "1m", Usage: "ask Prometheus for a value every `TIME`"},
	}
}

// RefuseHistoryFlags is for a command that has no history to read, so that no flag is passed over in silence.
func RefuseHistoryFlags(c *cli.Context, needed string) error {
	for _, flag := range HistoryFlags() {
		if name := flag.Names()[0]; c.IsSet(name) {
			return Misuse(c, fmt.Sprintf("--%s goes with %s", name, needed))
		}
	}
	return nil
}

// LoadHistory returns the part of a history that a pipeline can learn from.
func LoadHistory(c *cli.Context, from string) (trace.Series, error) {
	since, badSince := pipeline.ParsePeriod(c.String("since"))
	step, badStep := pipeline.ParsePeriod(c.String("step"))
	if err := errors.Join(badSince, badStep); err != nil {
		return trace.Series{}, Misuse(c, "--since or --step: "+err.Error())
	}
	now := time.Now()
	series, err := history.Load(c.Context, history.Request{
		From: from, Per: c.String("per"), Query: c.String("query"), Token: os.Getenv(history.TokenVariable),
		Until: now, Span: min(since, history.Kept), Step: step,
	})
	if errors.Is(err, history.ErrPrometheus) {
		return series, err
	}
	if err == nil && c.Bool("shift") {
		series = history.Shifted(series, now)
	}
	if err == nil {
		series, err = history.Recent(series, now)
	}
	if err != nil {
		return series, cli.Exit(err, StatusUsage)
	}
	return series, nil
}
