// Package understudy is the venue of trials on this machine. Each copy is a process of this same
// program at a low priority, so it has the user's code, can be killed outright, and yields to real work.
package understudy

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// Options say what a Venue runs, and with what.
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

// Venue runs as many copies side by side as there are cores for.
type Venue struct {
	Options
	cores int64
	free  *semaphore.Weighted
}

// New returns a venue that has started nothing.
func New(options Options) *Venue {
	cores := int64(runtime.GOMAXPROCS(0))
	return &Venue{Options: options, cores: cores, free: semaphore.NewWeighted(cores)}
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

// Start implements trial.Venue.
func (v *Venue) Start(ctx context.Context, configuration trial.Configuration, rate float64) (trial.Copy, error) {
	rehearsal := pipeline.Rehearsal{Rate: rate}
	if v.Fixes {
		rehearsal.Fixed = configuration.Settings
	}
	harmless := v.Definition.Harmless("trial", v.Recording, rehearsal)
	spec, err := harmless.Parse()
	if err != nil {
		return nil, err
	}
	plan := configuration.Plan(spec)
	cores := int64(CoresFor(spec, func(stage int) int { return plan.Stages[stage].Parallelism }))
	if err := v.free.Acquire(ctx, cores); err != nil {
		return nil, err
	}
	c := &pair{
		configuration: configuration, directory: filepath.Join(v.Scratch, "tsalps-trial-"+rand.Text()),
		release: func() { v.free.Release(cores) },
	}
	err = c.start(ctx, &script{
		Definition: harmless, Module: v.Module, Recording: v.Recording, Plan: plan,
		Directory: c.directory, Memory: v.Memory / v.cores * cores,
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

func (c *pair) start(ctx context.Context, lines *script) error {
	for range 2 {
		started, err := spawn()
		if err != nil {
			return err
		}
		c.processes = append(c.processes, started)
		if _, err := started.ask(ctx, lines); err != nil {
			return err
		}
	}
	return nil
}

func (c *pair) Observe(ctx context.Context) (pipeline.Observation, error) {
	observation, err := c.processes[0].ask(ctx, cue{})
	c.usage.Note(&observation)
	return observation, err
}

func (c *pair) Fail(ctx context.Context) error {
	if len(c.processes) < 2 {
		return errors.New("a copy on this machine fails only once")
	}
	c.processes[0].kill()
	c.processes = c.processes[1:]
	_, err := c.processes[0].ask(ctx, cue{})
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
