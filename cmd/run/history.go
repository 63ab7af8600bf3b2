package run

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
)

func historyFlags() []cli.Flag {
	const usage = "teach the pipeline its past load from `FILE|URL`, a CSV file or a Prometheus server"
	return append([]cli.Flag{&cli.StringFlag{Name: "history", Usage: usage}}, command.HistoryFlags()...)
}

// loadHistory returns no values unless the run command was given a history.
func loadHistory(c *cli.Context, specs []*pipeline.Spec) (trace.Series, error) {
	if !c.IsSet("history") {
		return trace.Series{}, command.RefuseHistoryFlags(c, "--history")
	}
	endless := slices.DeleteFunc(slices.Clone(specs), func(spec *pipeline.Spec) bool { return !spec.Endless() })
	if len(endless) != 1 {
		return trace.Series{}, command.Misuse(c,
			fmt.Sprintf("--history is for a file with one pipeline on endless input, and this one has %d", len(endless)))
	}
	series, err := command.LoadHistory(c, c.String("history"))
	if err == nil {
		fmt.Fprintf(c.App.ErrWriter, "%s: learning %s\n", endless[0].Name, history.Describe(series))
	}
	return series, err
}
