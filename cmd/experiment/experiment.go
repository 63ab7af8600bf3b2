// Package experiment has the flags of the experiments. A new one is a file here and a line in Command.
package experiment

import "github.com/urfave/cli/v2"

// Command returns tsalps experiment.
func Command() *cli.Command {
	return &cli.Command{
		Name:        "experiment",
		Usage:       "rerun the published comparisons",
		Description: "Example: tsalps experiment partition",
		Subcommands: []*cli.Command{
			partitionCommand(), scalingCommand(), forecastCommand(), placementCommand(), speedCommand(), operatorsCommand(),
			outageCommand(), recoveryCommand(), densityCommand(), flinkCommand(), broadcastCommand(),
			tuningCommand(), campaignCommand(), soakCommand(), sweepCommand(),
		},
	}
}
