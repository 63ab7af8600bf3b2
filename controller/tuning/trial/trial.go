// Package trial is Timon: it runs a harmless copy of a pipeline on recorded input, under one
// configuration, makes it fail, and measures what that configuration gives and costs.
//
// A Runner is where copies run. The way that they are measured is the same in all.
package trial

import (
	"context"
	"errors"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// ErrYielded ends a trial whose room real work has taken. It may be tried again.
var ErrYielded = errors.New("the trial has made room for a real pipeline")

// Configuration is one way to run a pipeline.
type Configuration struct {
	// Tasks matches Spec.Stages.
	Tasks    []int             `json:"tasks"`
	Settings pipeline.Settings `json:"settings"`
}

// Plan returns the plan that runs spec this way, in one process.
func (c Configuration) Plan(spec *pipeline.Spec) pipeline.Plan {
	plan := pipeline.Plan{Epoch: 1, Stages: scaler.FirstStages(spec, 1), Settings: spec.Settings.Or(c.Settings)}
	for i, tasks := range c.Tasks {
		// No controller watches a copy, so it splits hot keys wherever one would be free to.
		if plan.Stages[i].Parallelism = tasks; tasks > 1 && spec.Stages[i].Partitioning == pipeline.Auto {
			plan.Stages[i].Partitioning = pipeline.TSA
		}
	}
	return plan
}

// Outcome is what one trial measured.
type Outcome struct {
	// Rate is the records a second that were offered, and Throughput those that the copy takes while it has a backlog.
	Rate       float64 `json:"rate"`
	Throughput float64 `json:"throughput"`
	// Latency is the 99th percentile before the failure.
	Latency time.Duration `json:"latency"`
	// Recovery runs from the failure until the copy has caught up. If it would not within twice the goal, it is that.
	Recovery  time.Duration `json:"recovery"`
	Recovered bool          `json:"recovered"`
	// Projected says that the end of a long recovery was worked out from the pace of its first part.
	Projected bool `json:"projected,omitempty"`
	// Cores and Memory are what has to be set aside for the configuration, in all its workers.
	Cores  float64 `json:"cores"`
	Memory int64   `json:"memory"`
	// Work matches Spec.Stages: the seconds that each stage's busiest task worked for each record that the sources read.
	Work []float64 `json:"work,omitempty"`
	// State is the most bytes that its state took, in memory and on disk together.
	State int64 `json:"state,omitempty"`
	// Rejected is the share of the records that were rejected, as late or unreadable.
	Rejected float64 `json:"rejected,omitempty"`
	// Took is how long the trial held those.
	Took time.Duration `json:"took"`
}

// Meets reports whether the configuration kept up and met both goals.
func (o Outcome) Meets(goals pipeline.Goals) bool {
	return o.Recovered && o.Latency <= goals.Latency && o.Recovery <= goals.Recovery
}

// Try runs one trial, wherever that is. It is safe for concurrent use, and waits until there is room.
type Try func(ctx context.Context, configuration Configuration, rate float64) (Outcome, error)

// Runner starts copies of one pipeline, on one recording of its input.
type Runner interface {
	// Start returns a copy that is fed so many records a second. It waits until there is room for it.
	Start(ctx context.Context, configuration Configuration, rate float64) (Copy, error)
}

// Copy is a pipeline on trial.
type Copy interface {
	// Observe returns what happened since the previous call. One with no Stages says that the copy is down, or has no news.
	Observe(ctx context.Context) (pipeline.Observation, error)
	// Fail does to it what the loss of a worker would. It then goes on from its last checkpoint, while input keeps arriving.
	Fail(ctx context.Context) error
	// Footprint returns the cores and the bytes of memory that it has needed so far.
	Footprint() (cores float64, memory int64)
	// Close ends it, and removes all that it has stored.
	Close() error
}

// Even gives each stage so many tasks, as far as its bounds allow.
func Even(spec *pipeline.Spec, tasks int) Configuration {
	configuration := Configuration{Settings: spec.Settings}
	for _, stage := range spec.Stages {
		configuration.Tasks = append(configuration.Tasks, stage.Parallelism.Clamp(tasks))
	}
	return configuration
}
