package simulate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/experiments/scaling/profile"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/plural"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// override is a figure that a flag gives for a stage.
type override struct {
	flag  string
	stage *pipeline.Stage
	set   func(*simulator.Stage)
}

func parseOverrides(c *cli.Context, specs []*pipeline.Spec) (overrides []override, err error) {
	for _, flag := range []string{"cost", "fan-out", "hot-key"} {
		for _, given := range c.StringSlice(flag) {
			name, value, found := strings.Cut(given, "=")
			if !found {
				return nil, fmt.Errorf("--%s takes STAGE=VALUE, not %q", flag, given)
			}
			stages, stagesErr := stagesHolding(name, specs)
			set, err := parseFigure(flag, value)
			if err := errors.Join(stagesErr, err); err != nil {
				return nil, fmt.Errorf("--%s: %w", flag, err)
			}
			for _, stage := range stages {
				if flag == "hot-key" && stage.Partitioning == pipeline.None {
					return nil, fmt.Errorf("--hot-key: stage %s has no keys; name an aggregate or a join", stage.Name)
				}
				overrides = append(overrides, override{flag, stage, set})
			}
		}
	}
	return overrides, nil
}

// stagesHolding returns the stage of each step with that name.
func stagesHolding(name string, specs []*pipeline.Spec) (stages []*pipeline.Stage, err error) {
	var known []string
	for _, spec := range specs {
		for _, step := range spec.Steps {
			if known = append(known, step.Name); step.Name == name {
				stages = append(stages, step.Stage)
			}
		}
	}
	if stages == nil {
		return nil, errors.New(suggest.Unknown("step", name, known))
	}
	return stages, nil
}

func parseFigure(flag, text string) (func(*simulator.Stage), error) {
	const widestFanOut = 1e6
	if flag == "cost" {
		cost, err := time.ParseDuration(text)
		if err != nil || cost <= 0 || cost > time.Hour {
			return nil, fmt.Errorf("%q is not a time from 1ns to 1h, such as 200us", text)
		}
		return func(stage *simulator.Stage) { stage.Cost = cost.Seconds() }, nil
	}
	number, err := strconv.ParseFloat(text, 64)
	switch valid := err == nil && number >= 0; {
	case flag == "fan-out" && valid && number <= widestFanOut:
		return func(stage *simulator.Stage) { stage.FanOut = number }, nil
	case flag == "fan-out":
		return nil, fmt.Errorf("%q is not a number from 0 to a million", text)
	case valid && number <= 1:
		return func(stage *simulator.Stage) { stage.Keys = simulator.Keys{Hot: []float64{number}} }, nil
	default:
		return nil, fmt.Errorf("%q is not a share from 0 to 1, such as 0.27", text)
	}
}

// world returns the pipeline as it is measured, or else declared, with what the flags say on top.
func (s *simulation) world(overrides []override) simulator.World {
	spec := profile.Endless(s.spec)
	overrides = slices.DeleteFunc(slices.Clone(overrides), func(o override) bool { return !slices.Contains(s.spec.Stages, o.stage) })
	for _, override := range overrides {
		if override.flag == "cost" {
			// As with a cost in the file, the stage then gets its records uncombined.
			spec.Stages[slices.Index(s.spec.Stages, override.stage)].Steps[0].Cost = profile.PlainCost
		}
	}
	world, records, err := profile.Measure(s.flags.Context, spec)
	if err == nil {
		s.assume("costs, fan-outs and keys are measured on %s of the input; --cost, --fan-out and --hot-key replace them",
			plural.Count(records, "record"))
	} else {
		world = profile.Declared(spec)
		s.assume("nothing was measured: %v", err)
		s.assume("a record takes its stage's cost, or else %v, each gives one, and keys are even; set --cost, --fan-out and --hot-key",
			profile.PlainCost)
	}
	for _, override := range overrides {
		override.set(&world.Stages[slices.Index(s.spec.Stages, override.stage)])
	}
	if slices.ContainsFunc(s.spec.Stages[1:], func(stage *pipeline.Stage) bool { return len(stage.From) == 0 }) {
		s.assume("the sources share the load equally")
	}
	world.Restart = pipeline.Restart{Pause: s.flags.Duration("restart"), Startup: s.flags.Duration("startup")}
	if world.Restart == (pipeline.Restart{}) {
		s.assume("a rescale is live, and new tasks work at once; --restart and --startup change that")
	} else {
		s.assume("a rescale stops the pipeline for %v, and new tasks are paid for %v before it",
			world.Restart.Pause, world.Restart.Startup)
	}
	s.assume("the load is steady within a step, each task has a core, and the sinks keep up")
	return world
}
