package experiment

import (
	"cmp"
	"fmt"
	"log"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/experiments/onflink"
)

func flinkCommand() *cli.Command {
	return &cli.Command{
		Name:  "flink",
		Usage: "compare ALPS with other autoscalers on a real Flink, and our dataplane with Flink",
		Description: "It starts a cluster of its own from the Flink 2 in FLINK_HOME, and needs a JDK.\n" +
			"All parts take about 12 minutes, and want an idle machine.\n\n" +
			"Example: FLINK_HOME=/opt/flink tsalps experiment flink --part step --out results",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "part", Usage: fmt.Sprint("any of ", onflink.Parts()), DefaultText: "all"},
			&cli.DurationFlag{Name: "period", Usage: "length of each of the repeating load's six days", Value: time.Minute},
			&cli.StringFlag{Name: "out", Usage: "write CSV and plots to `DIR`"},
		},
		Action: func(c *cli.Context) error { return command.UnlessInterrupted(c, runFlink(c)) },
	}
}

func runFlink(c *cli.Context) error {
	parts, err := command.Chosen(c, "part", onflink.Parts())
	periodErr := command.CheckRange(c, "period", 10*time.Second, time.Hour, c.Duration("period"))
	if err := cmp.Or(err, periodErr, command.CheckPaths(c, "out")); err != nil {
		return command.Misuse(c, err.Error())
	}
	if c.Args().Present() {
		return command.Misuse(c, "it takes no arguments; choose parts with --part")
	}
	results, err := command.OpenResults(c, nil)
	if err != nil {
		return err
	}
	progress := log.New(c.App.ErrWriter, "", log.Ltime)
	experiment := &onflink.Experiment{
		Period: c.Duration("period"), Tables: c.App.Writer,
		Progress: func(format string, args ...any) { progress.Print(display.Inert(fmt.Sprintf(format, args...))) },
		Save:     results.Save,
	}
	return experiment.Run(c.Context, parts)
}
