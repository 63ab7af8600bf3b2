package experiment

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/campaign"
)

func soakCommand() *cli.Command {
	return &cli.Command{
		Name:        "soak",
		Usage:       "keep changing the pipelines of a cluster of local processes, and check that nothing leaks",
		Description: campaignNeeds + "Example: tsalps experiment soak --duration 20m --out results",
		Flags: []cli.Flag{
			&cli.DurationFlag{Name: "duration", Value: time.Hour, Usage: "how long to go on"}, scheduleFlag(),
			&cli.StringFlag{Name: "out", Usage: "write the samples as CSV, and a plot, to `DIR`"},
		},
		Action: func(c *cli.Context) (err error) {
			config := campaign.SoakConfig{Seed: scheduleSeed(c), Duration: c.Duration("duration"), Progress: c.App.ErrWriter}
			if err := command.CheckRange(c, "duration", time.Minute, 8*time.Hour, config.Duration); err != nil {
				return command.Misuse(c, err.Error())
			}
			program, results, err := prepare(c, nil)
			if err != nil {
				return err
			}
			config.Program, config.Save = program, results.Save
			return command.UnlessInterrupted(c, campaign.Soak(c.Context, config, c.App.Writer))
		},
	}
}
