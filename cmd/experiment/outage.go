package experiment

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/outage"
)

func outageCommand() *cli.Command {
	return &cli.Command{
		Name:        "outage",
		Usage:       "measure how long records wait in rescales and after kills, on a cluster of local processes",
		Description: "Example: tsalps experiment outage --keys 100000 --trials 1",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "keys", Value: 1_000_000, Usage: "the size of the state"},
			&cli.IntFlag{Name: "rate", Value: 20_000, Usage: "records a second"},
			&cli.IntFlag{Name: "trials", Value: 3, Usage: "how often to try each failure"},
		},
		Action: func(c *cli.Context) (err error) {
			config := outage.Config{Keys: c.Int("keys"), Rate: c.Int("rate"), Trials: c.Int("trials")}
			if config.Keys < 1 || config.Rate < 1 || config.Rate > 10_000_000 {
				return command.Misuse(c, "give at least 1 for --keys, and from 1 to 10,000,000 for --rate")
			}
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
			return outage.Run(c.Context, config, c.App.Writer)
		},
	}
}
