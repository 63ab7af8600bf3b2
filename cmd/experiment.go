package cmd

import (
	"errors"
	"io"
	"os"

	"github.com/urfave/cli/v2"
)

func experimentCommand() *cli.Command {
	return &cli.Command{
		Name:        "experiment",
		Usage:       "rerun the published comparisons",
		Description: "Example: tsalps experiment partition",
		Subcommands: []*cli.Command{
			partitionCommand(), scalingCommand(), backtestCommand(), placementCommand(), speedCommand(), operatorsCommand(),
			outageCommand(), recoveryCommand(), densityCommand(), flinkExperimentCommand(), broadcastCommand(),
			tuningExperimentCommand(), campaignCommand(), soakCommand(),
		},
	}
}

// saveResult replaces the file at path with what write gives.
func saveResult(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
