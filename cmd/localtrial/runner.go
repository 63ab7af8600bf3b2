// Package localtrial runs trials on this machine. Each copy is a process of this same
// program at a low priority, so it has the user's code, can be killed outright, and yields to real work.
package localtrial

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/tsalps/tsalps/cmd/memory"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/pipeline"
)

// Options say what a Runner runs, and with what.
type Options struct {
	// Definition is the real pipeline's, and Module the one that it calls, if any.
	Definition pipeline.Definition
	Module     []byte
	Recording  *pipeline.Recording
	// Fixes has a configuration's settings count as the file's.
	Fixes bool
	// Memory is what all copies may take together, and Scratch the directory under which they keep their files.
	Memory  int64
	Scratch string
}

// Runner runs as many copies side by side as there are cores for.
type Runner struct {
	Options
	cores int64
	free  *semaphore.Weighted
}

// New returns a runner that has started nothing.
func New(options Options) *Runner {
	cores := int64(runtime.GOMAXPROCS(0))
	return &Runner{Options: options, cores: cores, free: semaphore.NewWeighted(cores)}
}

// CoresFor returns how many cores the tasks of a copy can keep busy. Those of a step that has a cost spend it waiting.
func CoresFor(spec *pipeline.Spec, tasks func(stage int) int) (cores int) {
	for i, stage := range spec.Stages {
		if stage.Steps[0].Cost == 0 {
			cores += tasks(i)
		}
	}
	return min(max(cores, 1), runtime.GOMAXPROCS(0))
}

// Start implements trial.Runner.
func (r *Runner) Start(ctx context.Context, configuration trial.Configuration, rate float64) (trial.Copy, error) {
	feed := pipeline.Trial{Rate: rate}
	if r.Fixes {
		feed.Fixed = configuration.Settings
	}
	harmless := r.Definition.TrialCopy("trial", r.Recording, feed)
	spec, err := harmless.Parse()
	if err != nil {
		return nil, err
	}
	plan := configuration.Plan(spec)
	cores := int64(CoresFor(spec, func(stage int) int { return plan.Stages[stage].Parallelism }))
	if err := r.free.Acquire(ctx, cores); err != nil {
		return nil, err
	}
	c := &pair{
		configuration: configuration, directory: filepath.Join(r.Scratch, "tsalps-trial-"+rand.Text()),
		release: func() { r.free.Release(cores) },
	}
	err = c.start(ctx, &setup{
		Definition: harmless, Module: r.Module, Recording: r.Recording, Plan: plan,
		Directory: c.directory, Memory: r.Memory / r.cores * cores,
	})
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// pair is a copy: one process that runs it, and one that stands by as a cluster's spare worker does.
type pair struct {
	configuration trial.Configuration
	directory     string
	release       func()
	// processes has the one that runs first.
	processes []*process
	usage     trial.Usage
}

func (c *pair) start(ctx context.Context, first *setup) error {
	for range 2 {
		started, err := spawn()
		if err != nil {
			return err
		}
		c.processes = append(c.processes, started)
		if _, err := started.ask(ctx, first); err != nil {
			return err
		}
	}
	return nil
}

func (c *pair) Observe(ctx context.Context) (pipeline.Observation, error) {
	observation, err := c.processes[0].ask(ctx, request{})
	c.usage.Note(&observation)
	return observation, err
}

func (c *pair) Fail(ctx context.Context) error {
	if len(c.processes) < 2 {
		return errors.New("a copy on this machine fails only once")
	}
	c.processes[0].kill()
	c.processes = c.processes[1:]
	_, err := c.processes[0].ask(ctx, request{})
	return err
}

func (c *pair) Footprint() (cores float64, memory int64) {
	return c.usage.Footprint(c.configuration, 1)
}

func (c *pair) Close() error {
	defer c.release()
	for _, started := range c.processes {
		started.kill()
	}
	return os.RemoveAll(c.directory)
}

// Room returns the most tasks of a trial on this machine. Those that only wait out a cost need no core.
func Room(spec *pipeline.Spec) int {
	const waitingTasks = 64
	tasks := 2 * max(runtime.GOMAXPROCS(0), len(spec.Stages))
	if slices.ContainsFunc(spec.Steps, func(step *pipeline.Step) bool { return step.Cost > 0 }) {
		tasks += waitingTasks
	}
	return tasks
}

// For returns the runner of a pipeline's trials. It leaves half of the memory to real work.
func For(code *linker.Linker, definition pipeline.Definition, recording *pipeline.Recording) *Runner {
	return New(Options{
		Definition: definition, Module: code.Binaries()[definition.Code.ModuleHash()], Recording: recording,
		Memory: memory.DefaultBudget() / 2, Scratch: memory.TemporaryDirectory(),
	})
}
