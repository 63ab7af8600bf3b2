package tune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/tuning/study"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

func flags() []cli.Flag {
	return []cli.Flag{
		&cli.Float64Flag{Name: "rate", Usage: "feed each copy `N` records a second", DefaultText: "chosen, and reported"},
		&cli.StringSliceFlag{Name: "input", Usage: "record from a `FILE` in place of the source; for one of several, STEP=FILE"},
		&cli.DurationFlag{Name: "time", Usage: "stop after this `TIME`", DefaultText: "1m here; none for listed values"},
		&cli.IntFlag{Name: "trials", Value: 24, Usage: "search with at most `N` trials"},
		&cli.IntFlag{Name: "repeats", Value: 3, Usage: "try the best configurations, or all that are listed, `N` times"},
		&cli.DurationFlag{Name: "length", Usage: "the least `TIME` that a trial runs before its failure", DefaultText: "2s"},
		&cli.StringSliceFlag{Name: "parallelism", Usage: "compare a `LIST` of sizes of a stage, such as STEP=1,2,4"},
		&cli.StringSliceFlag{Name: "checkpoint", Usage: "compare a `LIST` of intervals, such as 1s,5s"},
		&cli.StringSliceFlag{Name: "batch", Usage: "compare a `LIST` of batch sizes, such as 256,4096"},
		&cli.StringSliceFlag{Name: "memory", Usage: "compare a `LIST` of bounds on state in memory, such as 64MiB,1GiB"},
		&cli.StringSliceFlag{Name: "slots", Usage: "compare a `LIST` of limits on the tasks of a worker, such as 2,8"},
		&cli.StringFlag{Name: "pipeline", Usage: "tune the one of this `NAME`, in a file of several"},
		&cli.StringFlag{Name: "server", Usage: "use the spare workers of the cluster at `ADDR[,ADDR]`", DefaultText: "this machine"},
		command.OutputFlag(),
		&cli.StringFlag{Name: "out", Usage: "write a plot, and a CSV file of the trials, to `DIR`"},
	}
}

func checkFlags(c *cli.Context) error {
	return cmp.Or(
		command.CheckPaths(c, "out"), command.CheckRange(c, "rate", 0.001, command.MostRecordsASecond, c.Float64("rate")),
		command.CheckRange(c, "time", time.Second, 24*time.Hour, c.Duration("time")),
		command.CheckRange(c, "length", 100*time.Millisecond, time.Hour, c.Duration("length")),
		command.CheckRange(c, "trials", 1, study.MostCompared, c.Int("trials")),
		command.CheckRange(c, "repeats", 1, 100, c.Int("repeats")),
	)
}

// standIns returns the files of --input by the step that each is for.
func standIns(c *cli.Context, spec *pipeline.Spec) (map[string]string, error) {
	var names []string
	for _, source := range spec.Sources() {
		names = append(names, source.Name)
	}
	inputs := map[string]string{}
	for _, input := range c.StringSlice("input") {
		step, path, named := strings.Cut(input, "=")
		switch {
		case named && slices.Contains(names, step):
		case len(names) == 1:
			step, path = names[0], input
		case named:
			return nil, errors.New(suggest.Unknown("source", step, names))
		default:
			return nil, fmt.Errorf("the pipeline has %d sources; say which the file is for, as in --input %s=%s",
				len(names), names[0], input)
		}
		if path == "" || path == pipeline.StandardStream || inputs[step] != "" {
			return nil, fmt.Errorf("--input takes one file, directory or glob for the step %s", step)
		}
		inputs[step] = path
	}
	return inputs, nil
}

// listedConfigurations returns every combination of the values that the flags list, or none if they list none.
// Stages that they leave out have their least size.
func listedConfigurations(c *cli.Context, spec *pipeline.Spec) ([]trial.Configuration, error) {
	axes, err := listedSizes(c.StringSlice("parallelism"), spec)
	if err != nil {
		return nil, err
	}
	for _, flag := range []string{"checkpoint", "batch", "memory", "slots"} {
		var axis []study.Variation
		for _, text := range c.StringSlice(flag) {
			set, err := pipeline.ParseSetting(flag, text)
			if err != nil {
				return nil, fmt.Errorf("--%s: %w", flag, err)
			}
			axis = append(axis, func(c *trial.Configuration) { c.Settings = set.Or(c.Settings) })
		}
		if len(axis) > 0 {
			axes = append(axes, axis)
		}
	}
	switch {
	case c.IsSet("slots") && !c.IsSet("server") && spec.Flink == nil:
		return nil, errors.New("on this machine a copy is one process, so --slots changes nothing; add --server")
	case len(axes) == 0:
		return nil, nil
	case c.IsSet("trials"):
		return nil, errors.New("--trials bounds a search, and there is none among listed values; use --repeats")
	}
	return study.Combine(trial.Even(spec, 1), axes)
}

// listedSizes reads STEP=1,2,4, which the flag's library has split at the commas.
func listedSizes(items []string, spec *pipeline.Spec) (axes [][]study.Variation, err error) {
	var names []string
	for _, step := range spec.Steps {
		names = append(names, step.Name)
	}
	stage := -1
	for _, item := range items {
		if name, size, named := strings.Cut(item, "="); named {
			step := slices.Index(names, name)
			if step < 0 {
				return nil, errors.New(suggest.Unknown("step", name, names))
			}
			item, stage, axes = size, slices.Index(spec.Stages, spec.Steps[step].Stage), append(axes, nil)
		}
		tasks, err := strconv.Atoi(item)
		if err != nil || stage < 0 || tasks < 1 || tasks > pipeline.MaxParallelism {
			return nil, fmt.Errorf("--parallelism takes a step and sizes from 1 to %d, as in %s=1,2,4",
				pipeline.MaxParallelism, spec.Stages[len(spec.Stages)-1].Name)
		}
		if bounded := spec.Stages[stage]; bounded.Parallelism.Clamp(tasks) != tasks {
			return nil, fmt.Errorf(`the file keeps %s to a parallelism of %s; to try %d, widen or remove that`,
				bounded.Name, display.Bounds(bounded.Parallelism), tasks)
		}
		at := stage
		axes[len(axes)-1] = append(axes[len(axes)-1], func(c *trial.Configuration) { c.Tasks[at] = tasks })
	}
	return axes, nil
}
