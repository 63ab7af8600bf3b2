package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/tuning"
)

func tuningCommand() *cli.Command {
	return &cli.Command{
		Name:      "tuning",
		Usage:     "count the trials that self-tuning needs, and what it saves in a day, simulated and live",
		ArgsUsage: "[TRACE.csv...]",
		Description: "The parts search and day are simulated, and live runs on the dataplane with the first trace.\n" +
			"Without traces it makes some up.\n\n" +
			"Example: tsalps experiment tuning --part search,day --out results",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "part", Usage: fmt.Sprint("any of ", tuning.Parts()), DefaultText: "all"},
			&cli.IntFlag{Name: "seeds", Usage: "how often each grid is searched", Value: 10},
			&cli.DurationFlag{Name: "duration", Usage: "length of the live run", Value: 4 * time.Minute},
			&cli.StringFlag{Name: "out", Usage: "write CSV and plots to `DIR`"},
		},
		Action: func(c *cli.Context) error { return command.UnlessInterrupted(c, runTuning(c)) },
	}
}

func runTuning(c *cli.Context) error {
	parts, err := command.Chosen(c, "part", tuning.Parts())
	if err := cmp.Or(
		err, command.CheckPaths(c, "out"), command.CheckRange(c, "seeds", 1, 1000, c.Int("seeds")),
		command.CheckRange(c, "duration", 5*time.Second, 24*time.Hour, c.Duration("duration")),
	); err != nil {
		return command.Misuse(c, err.Error())
	}
	experiment := &tuning.Experiment{
		Seeds: c.Int("seeds"), Duration: c.Duration("duration"),
		Tables: c.App.Writer, Progress: log.New(c.App.ErrWriter, "", log.Ltime).Printf,
	}
	if experiment.Traces, err = readTraces(c.Args().Slice()); err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	program, results, err := prepare(c, readsOf(c.Args().Slice()))
	if err != nil {
		return err
	}
	experiment.Program = program
	if err := experiment.Run(c.Context, parts); err != nil {
		return err
	}
	for _, file := range experiment.Files {
		err = errors.Join(err, results.Save(file.Name, file.Write))
	}
	return err
}
