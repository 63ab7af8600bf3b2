package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/simulate"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/experiments/scaling"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/pipeline"
)

func scalingCommand() *cli.Command {
	return &cli.Command{
		Name:      "scaling",
		Usage:     "compare ALPS with other autoscalers and a clairvoyant, simulated and live",
		ArgsUsage: "[TRACE.csv...]",
		Description: "The parts traces and streams are simulated, and the others run on the dataplane.\n" +
			"What is not given is made up.\n\n" +
			"Example: tsalps experiment scaling --part traces,step --out results",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "part", Usage: fmt.Sprint("any of ", scaling.Parts()), DefaultText: "all"},
			simulate.PolicyFlag(),
			&cli.Float64Flag{Name: "mean", Usage: "records a second, of 1 ms each, that a simulated load has on average", Value: 20_000},
			&cli.DurationFlag{Name: "duration", Usage: "length of a live run", Value: 2 * time.Minute},
			&cli.StringFlag{Name: "live-trace", Usage: "play the first days of the trace in `FILE` in the part days"},
			&cli.IntFlag{Name: "days", Usage: "how many days that is", Value: 3},
			&cli.StringFlag{Name: "comments", Usage: "take that part's keys from the authors of the Reddit comments in `FILE`"},
			&cli.StringFlag{Name: "out", Usage: "write CSV and plots to `DIR`"},
		},
		Action: func(c *cli.Context) error { return command.UnlessInterrupted(c, runScaling(c)) },
	}
}

func runScaling(c *cli.Context) error {
	parts, partsErr := command.Chosen(c, "part", scaling.Parts())
	policies, policiesErr := command.Chosen(c, "policy", contest.Policies())
	if err := cmp.Or(
		partsErr, policiesErr, command.CheckPaths(c, "live-trace", "comments", "out"),
		command.CheckRange(c, "mean", 100, 200_000, c.Float64("mean")), command.CheckRange(c, "days", 1, 366, c.Int("days")),
		command.CheckRange(c, "duration", time.Second, time.Hour, c.Duration("duration")),
	); err != nil {
		return command.Misuse(c, err.Error())
	}
	experiment := &scaling.Experiment{
		Mean: c.Float64("mean"), Policies: policies, Duration: c.Duration("duration"), Days: c.Int("days"),
		Comments: c.String("comments"), Tables: c.App.Writer, Progress: log.New(c.App.ErrWriter, "", log.Ltime).Printf,
		KeepSteps: c.IsSet("out"),
	}
	inputs, err := readScalingInputs(c, experiment)
	if err != nil {
		return cli.Exit(err, command.StatusUsage)
	}
	results, err := command.OpenResults(c, inputs)
	if err != nil {
		return err
	}
	if err := experiment.Run(c.Context, parts); err != nil {
		return err
	}
	return errors.Join(results.Save("targets.csv", experiment.Targets.WriteCSV), contest.Save(results, experiment.Results))
}

// readScalingInputs reads the traces and checks the comments, so that a bad one is refused before the long runs.
func readScalingInputs(c *cli.Context, experiment *scaling.Experiment) (inputs []*pipeline.Read, err error) {
	if experiment.Traces, err = readTraces(c.Args().Slice()); err != nil {
		return nil, err
	}
	if c.IsSet("live-trace") {
		if experiment.LiveTrace, err = scaling.ReadTrace(c.String("live-trace")); err != nil {
			return nil, err
		}
		experiment.LiveTrace.Name = display.Inert(experiment.LiveTrace.Name)
	}
	if c.IsSet("comments") {
		if err := file.Rereadable(c.String("comments")); err != nil {
			return nil, fmt.Errorf("--comments: %w", err)
		}
	}
	return readsOf(slices.Concat(c.Args().Slice(), []string{c.String("live-trace"), c.String("comments")})), nil
}
