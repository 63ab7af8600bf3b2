package experiment

import (
	"cmp"
	"fmt"
	"log"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/recovery"
)

func recoveryCommand() *cli.Command {
	return &cli.Command{
		Name:      "recovery",
		Usage:     "kill workers under a recovery goal, and weigh a day's checkpoints against a fixed interval",
		ArgsUsage: "[TRACE.csv...]",
		Description: "The first day of each trace is simulated, and that of the first played live. With none, a day is made up.\n\n" +
			"Example: tsalps experiment recovery --part kills --scenario 1m-60 --kills 3",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "part", Usage: fmt.Sprint("any of ", recovery.Parts()), DefaultText: "all"},
			&cli.StringSliceFlag{Name: "scenario", Usage: fmt.Sprint("any of ", recovery.Scenarios()), DefaultText: "all"},
			&cli.IntFlag{Name: "kills", Usage: "how many there are in each scenario", Value: 5},
			&cli.DurationFlag{Name: "duration", Usage: "length of the live day", Value: time.Minute},
			&cli.StringFlag{Name: "out", Usage: "write CSV and plots to `DIR`"},
		},
		Action: func(c *cli.Context) error { return command.UnlessInterrupted(c, runRecovery(c)) },
	}
}

func runRecovery(c *cli.Context) (err error) {
	parts, partsErr := command.Chosen(c, "part", recovery.Parts())
	scenarios, scenariosErr := command.Chosen(c, "scenario", recovery.Scenarios())
	if err := cmp.Or(
		partsErr, scenariosErr, command.CheckPaths(c, "out"), command.CheckRange(c, "kills", 1, 100, c.Int("kills")),
		command.CheckRange(c, "duration", 10*time.Second, time.Hour, c.Duration("duration")),
	); err != nil {
		return command.Misuse(c, err.Error())
	}
	experiment := &recovery.Experiment{
		Kills: c.Int("kills"), Scenarios: scenarios, Duration: c.Duration("duration"),
		Tables: c.App.Writer, Progress: log.New(c.App.ErrWriter, "", log.Ltime).Printf,
	}
	if experiment.Traces, err = readTraces(c.Args().Slice()); err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	program, results, err := prepare(c, readsOf(c.Args().Slice()))
	if err != nil {
		return err
	}
	experiment.Program, experiment.Save = program, results.Save
	return experiment.Run(c.Context, parts)
}
