package experiment

import (
	"math/rand/v2"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/campaign"
)

//nolint:misspell // That is how the broker spells its name.
const campaignNeeds = "It needs Linux, and the broker Mosquitto on the PATH.\n" +
	"It touches only the processes that it starts, and a temporary directory, which a failure keeps.\n\n"

func campaignCommand() *cli.Command {
	return &cli.Command{
		Name:        "campaign",
		Usage:       "deal faults to a cluster of local processes, and check that no row is lost or doubled",
		Description: campaignNeeds + "Example: tsalps experiment campaign --faults 21 --seed 7",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "faults", Value: 500, Usage: "how many to deal; each takes about three seconds"}, scheduleFlag(),
		},
		Action: func(c *cli.Context) (err error) {
			config := campaign.Config{Seed: scheduleSeed(c), Faults: c.Int("faults"), Progress: c.App.ErrWriter}
			if err := command.CheckRange(c, "faults", 1, 10_000, config.Faults); err != nil {
				return command.Misuse(c, err.Error())
			}
			if config.Program, err = os.Executable(); err != nil {
				return err
			}
			return command.UnlessInterrupted(c, campaign.Run(c.Context, config, c.App.Writer))
		},
	}
}

func scheduleFlag() cli.Flag {
	return &cli.Uint64Flag{Name: "seed", Usage: "picks the schedule", DefaultText: "a new one"}
}

func scheduleSeed(c *cli.Context) uint64 {
	const easyToType = 1_000_000
	if c.IsSet("seed") {
		return c.Uint64("seed")
	}
	return rand.Uint64N(easyToType)
}
