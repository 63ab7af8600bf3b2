package cmd

import (
	"cmp"
	"os"
	"time"

	"github.com/urfave/cli/v2"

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
			if err := cmp.Or(checkPaths(c, "out"), checkRange(c, "duration", time.Minute, 8*time.Hour, config.Duration)); err != nil {
				return misuse(c, err.Error())
			}
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
			results, err := openResults(c, nil)
			if err != nil {
				return err
			}
			if results != nil {
				config.Save = results.save
			}
			return unlessInterrupted(c, campaign.Soak(c.Context, config, c.App.Writer))
		},
	}
}
