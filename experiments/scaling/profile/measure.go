// Package profile finds what the simulator has to know of a pipeline: each stage's cost, fan-out and spread of keys.
package profile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/recording"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// The input is read for longestRun, or until enoughRecords have been.
	longestRun    = time.Second
	enoughRecords = 200_000
)

// Measure runs a harmless copy of spec over the start of its input, and returns what it found and from how many records.
// It writes nothing, and refuses input that cannot be read twice.
func Measure(ctx context.Context, spec *pipeline.Spec) (simulator.World, int64, error) {
	if err := checkSources(spec); err != nil {
		return simulator.World{}, 0, err
	}
	if spec.Code != nil {
		return simulator.World{}, 0, errors.New("it calls code of your own, which may have effects")
	}
	recording, err := recording.Record(ctx, spec, nil)
	if err != nil {
		return simulator.World{}, 0, err
	}
	harmless, err := quickCopy(spec, recording)
	if err != nil {
		return simulator.World{}, 0, err
	}
	plan := pipeline.Plan{Epoch: 1, Stages: scaler.FirstStages(harmless, 1)}
	job, err := dataplane.Start(ctx, harmless, plan, dataplane.Options{Recording: recording})
	if err != nil {
		return simulator.World{}, 0, err
	}
	defer context.AfterFunc(ctx, func() { job.Abort(context.Cause(ctx)) })()
	stages := make(tallies, len(spec.Stages))
	if err := stages.watch(ctx, job); err != nil {
		job.Abort(err)
		return simulator.World{}, 0, err
	}
	records := job.Records()
	if records.Read == records.Rejected {
		return simulator.World{}, 0, errors.New("the input has no record that can be read")
	}
	return stages.world(spec), records.Read, nil
}

// checkSources refuses the sources, and the tables of lookups, that are neither generators nor plain files.
func checkSources(spec *pipeline.Spec) error {
	for _, step := range spec.Steps {
		read, _ := step.Operation.(*pipeline.Read)
		if lookup, ok := step.Operation.(*pipeline.Lookup); ok {
			read = lookup.Table
		}
		switch {
		case read == nil || read.Generator() != nil:
		case read.URL == pipeline.StandardStream || !read.IsLocal():
			return fmt.Errorf("step %s reads a live source", step.Name)
		default:
			if err := file.Rereadable(read.URL); err != nil {
				return fmt.Errorf("step %s: %w", step.Name, err)
			}
		}
	}
	return nil
}

// watch adds up a job's observations until it has ended, and stops it once it has shown enough.
func (t tallies) watch(ctx context.Context, job *dataplane.Job) error {
	ended := make(chan error, 1)
	go func() { ended <- job.Wait() }()
	ticker := time.NewTicker(controller.Interval / 10)
	defer ticker.Stop()
	for began, running := time.Now(), true; running; {
		select {
		case err := <-ended:
			if running = false; err != nil {
				return err
			}
		case <-ticker.C:
		}
		observation, err := job.Observe(ctx)
		if err != nil {
			return err
		}
		if t.add(&observation); observation.Records.Read >= enoughRecords || time.Since(began) > longestRun {
			job.Stop()
		}
	}
	return nil
}
