package experiment

import (
	"cmp"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/experiments/density"
)

func densityCommand() *cli.Command {
	return &cli.Command{
		Name:  "density",
		Usage: "measure what very many small rules take of one node, and state that outgrows its memory",
		//nolint:misspell // That is how the broker spells its name.
		Description: "It needs Linux, and for the parts mqtt and baseline the broker Mosquitto on the PATH.\n\n" +
			"Example: tsalps experiment density --only file --rules 20000 --out results",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "only", Usage: "the `PARTS` to run: " + strings.Join(density.Parts(), ", "), DefaultText: "all"},
			&cli.IntFlag{Name: "rules", Value: 100_000, Usage: "the number of pipelines; the part growth also tries ten times as many"},
			&cli.IntFlag{Name: "rate", Value: 10_000, Usage: "messages a second"},
			&cli.DurationFlag{Name: "duration", Value: 30 * time.Second, Usage: "length of the main load; the others follow from it"},
			&cli.IntFlag{Name: "edits", Value: 10_000, Usage: "how often one rule is edited"},
			&cli.IntFlag{Name: "budget", Value: 128, Usage: "the memory budget in the part spill, in `MIB`"},
			&cli.StringFlag{Name: "out", Usage: "write CSV and a plot to `DIR`"},
		},
		Action: func(c *cli.Context) error { return command.UnlessInterrupted(c, runDensity(c)) },
	}
}

func runDensity(c *cli.Context) (err error) {
	config := density.Config{
		Rules: c.Int("rules"), Rate: c.Int("rate"), Duration: c.Duration("duration"), Edits: c.Int("edits"), BudgetMiB: c.Int("budget"),
	}
	config.Parts, err = command.Chosen(c, "only", density.Parts())
	if err := cmp.Or(
		err, command.CheckPaths(c, "out"), command.CheckRange(c, "rules", 100, 1_000_000, config.Rules),
		command.CheckRange(c, "rate", 100, 200_000, config.Rate),
		command.CheckRange(c, "duration", time.Second, 5*time.Minute, config.Duration),
		command.CheckRange(c, "edits", 10, 1_000_000, config.Edits),
		command.CheckRange(c, "budget", 1, 4096, config.BudgetMiB),
	); err != nil {
		return command.Misuse(c, err.Error())
	}
	program, results, err := prepare(c, nil)
	if err != nil {
		return err
	}
	config.Program, config.Save = program, results.Save
	return density.Run(c.Context, config, c.App.Writer)
}
