package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/spare"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// mostYields is how often a user's trial starts again after it has made way.
	mostYields = 5
	// The bounds of a user's trial.
	highestTrialRate, longestTrialWindow = 1e9, time.Hour
	largestRecording                     = 2 * pipeline.MaxRecordingBytes
)

// TrialRequest asks for one configuration of a pipeline to be measured on spare workers.
type TrialRequest struct {
	// Pipeline need not be one of the cluster's. Only its harmless copy runs.
	Pipeline pipeline.Definition `json:"pipeline"`
	// Modules is as in a Submission.
	Modules map[string][]byte `json:"modules,omitempty"`
	// Recording is an encoded pipeline.Recording, which is played at Rate records a second.
	Recording     []byte              `json:"recording"`
	Rate          float64             `json:"rate"`
	Configuration trial.Configuration `json:"configuration"`
	// Window is how long latency is measured, or 0 for the default.
	Window time.Duration `json:"window,omitempty"`
}

// Trial waits for room, and runs a trial there. The trial ends with ctx, and leaves nothing behind.
func (c *Controller) Trial(ctx context.Context, asked TrialRequest) (trial.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (outcome trial.Outcome, err error) {
		spec, err := asked.check()
		if err != nil {
			return outcome, view.Invalid("%w", err)
		}
		recording, err := pipeline.DecodeRecording(asked.Recording)
		if err != nil {
			return outcome, view.Invalid("%w", err)
		}
		try := trial.Procedure{Goals: spec.Goals, Window: asked.Window}.In(spare.Runner{
			Trials: l.trials, Original: asked.Pipeline, Modules: asked.Modules, Recording: recording, Fixed: asked.Configuration.Settings,
		})
		for range mostYields {
			if outcome, err = try(ctx, asked.Configuration, asked.Rate); !errors.Is(err, trial.ErrYielded) {
				return outcome, err
			}
		}
		return outcome, view.Conflict("%w; that has happened %d times: try again when the cluster is calmer", err, mostYields)
	})
}

// check returns the spec of the pipeline, unless something is wrong with the request.
func (t *TrialRequest) check() (*pipeline.Spec, error) {
	if t.Pipeline.Group || t.Pipeline.Rehearsal != nil {
		return nil, errors.New("a trial takes a pipeline as its file has it")
	}
	spec, err := t.Pipeline.Parse()
	tasks, settings := t.Configuration.Tasks, t.Configuration.Settings
	switch {
	case err != nil:
		return nil, err
	case spec.Flink != nil:
		return nil, fmt.Errorf("%q runs on Flink, and so do its trials: leave out --server", spec.Name)
	case len(tasks) != len(spec.Stages) || slices.Min(tasks) < 1 || slices.Max(tasks) > pipeline.MaxParallelism:
		return nil, fmt.Errorf("the configuration must give each of the %d stages from 1 to %d tasks",
			len(spec.Stages), pipeline.MaxParallelism)
	case !unsetOrWithin(settings.Checkpoint, pipeline.ShortestCheckpoint, pipeline.LongestCheckpoint),
		!unsetOrWithin(settings.Batch, 1, pipeline.MaxBatch), !unsetOrWithin(settings.Slots, 1, pipeline.MaxSlots),
		!unsetOrWithin(settings.Memory, pipeline.MinMemory, pipeline.MaxMemory):
		return nil, errors.New("the configuration has a setting outside the bounds that hold in a pipeline file")
	case len(t.Recording) > largestRecording:
		return nil, fmt.Errorf("the recording is over %d MiB: send less of the input", largestRecording>>20)
	case t.Rate <= 0 || t.Rate > highestTrialRate:
		return nil, fmt.Errorf("the rate must be above 0 and at most %.0f records a second", highestTrialRate)
	case !unsetOrWithin(t.Window, 1, longestTrialWindow):
		return nil, fmt.Errorf("the window must be at most %v, and not negative", longestTrialWindow)
	}
	return spec, nil
}

func unsetOrWithin[T ~int | ~int64](value, least, most T) bool {
	return value == 0 || value >= least && value <= most
}
