package experiment

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/sweep"
)

func sweepCommand() *cli.Command {
	return &cli.Command{
		Name:        "sweep",
		Usage:       "time odd inputs at three sizes beside Flink SQL, one job through each interface, and a crowded server",
		Description: "Example: FLINK_HOME=/opt/flink tsalps experiment sweep --only plain,gzip,interfaces",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "flink-home", EnvVars: []string{"FLINK_HOME"}, Usage: "compare with the Flink 2 in `DIR`"},
			&cli.IntFlag{Name: "megabytes", Value: 64, Usage: "the usual size of an input"},
			&cli.IntFlag{Name: "runs", Value: 3, Usage: "time each job so often, and report the median"},
			&cli.StringFlag{Name: "only", Usage: "the `PARTS` to run: names of inputs, interfaces and server"},
		},
		Action: func(c *cli.Context) (err error) {
			config := sweep.Config{
				FlinkHome: c.String("flink-home"), Bytes: c.Int("megabytes") * 1e6, Runs: c.Int("runs"),
				Parts: sweep.Parts(),
			}
			if c.IsSet("only") {
				config.Parts = strings.Split(c.String("only"), ",")
			}
			if min(config.Bytes, config.Runs) < 1 {
				return command.Misuse(c, "give at least 1 for --megabytes and --runs")
			}
			if err := knownParts(config.Parts, sweep.Parts()); err != nil {
				return err
			}
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
			return sweep.Run(c.Context, config, c.App.Writer)
		},
	}
}
