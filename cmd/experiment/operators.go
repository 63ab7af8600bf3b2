package experiment

import (
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/operators"
)

func operatorsCommand() *cli.Command {
	return &cli.Command{
		Name:        "operators",
		Usage:       "time CSV, windows, joins and the Nexmark queries beside Flink SQL, on generated files",
		Description: "Example: FLINK_HOME=/opt/flink tsalps experiment operators --only sessions,nexmark",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "flink-home", EnvVars: []string{"FLINK_HOME"}, Usage: "compare with the Flink 2 in `DIR`"},
			&cli.IntFlag{Name: "clicks", Value: 2_000_000, Usage: "the number of records for single operators"},
			&cli.IntFlag{Name: "events", Value: 1_000_000, Usage: "the number of Nexmark events"},
			&cli.IntFlag{Name: "runs", Value: 3, Usage: "time each query so often, and report the median"},
			&cli.StringFlag{Name: "only", Usage: "the `PARTS` to run: " + strings.Join(operators.Names(), ", ")},
		},
		Action: func(c *cli.Context) (err error) {
			config := operators.Config{
				FlinkHome: c.String("flink-home"), Clicks: c.Int("clicks"), Events: c.Int("events"), Runs: c.Int("runs"),
			}
			if c.IsSet("only") {
				config.Only = strings.Split(c.String("only"), ",")
			}
			if min(config.Clicks, config.Events, config.Runs) < 1 {
				return command.Misuse(c, "give at least 1 for --clicks, --events and --runs")
			}
			if err := knownParts(config.Only, operators.Names()); err != nil {
				return err
			}
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
			return operators.Run(c.Context, config, c.App.Writer)
		},
	}
}
