// Package trial is Timon: it runs a harmless copy of a pipeline on recorded input, under one
// configuration, makes it fail, and measures what that configuration gives and costs.
//
// A Venue is where copies run. The way that they are measured is the same in all.
package trial

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// Configuration is one way to run a pipeline.
type Configuration struct {
	// Tasks matches Spec.Stages.
	Tasks    []int             `json:"tasks"`
	Settings pipeline.Settings `json:"settings"`
}

// Outcome is what one trial measured.
type Outcome struct {
	// Rate is the records a second that were offered, and Throughput those that the copy takes while it has a backlog.
	Rate       float64 `json:"rate"`
	Throughput float64 `json:"throughput"`
	// Latency is the 99th percentile before the failure.
	Latency time.Duration `json:"latency"`
	// Recovery runs from the failure until the copy has caught up. If it never did, it is how long that was waited for.
	Recovery  time.Duration `json:"recovery"`
	Recovered bool          `json:"recovered"`
	// Cores and Memory are what has to be set aside for the configuration, in all its workers.
	Cores  float64 `json:"cores"`
	Memory int64   `json:"memory"`
	// Took is how long the trial held those.
	Took time.Duration `json:"took"`
}

// Meets reports whether the configuration kept up and met both goals.
func (o Outcome) Meets(goals pipeline.Goals) bool {
	return o.Recovered && o.Latency <= goals.Latency && o.Recovery <= goals.Recovery
}

// Venue starts copies of one pipeline, on one recording of its input.
type Venue interface {
	// Start returns a copy that is fed so many records a second. It waits until there is room for it.
	Start(ctx context.Context, configuration Configuration, rate float64) (Copy, error)
}

// Copy is a pipeline on trial.
type Copy interface {
	// Observe returns what happened since the previous call.
	Observe(ctx context.Context) (pipeline.Observation, error)
	// Fail does to it what the loss of a worker would. It then goes on from its last checkpoint, while input keeps arriving.
	Fail(ctx context.Context) error
	// Footprint returns the cores and the bytes of memory that it has needed so far.
	Footprint() (cores float64, memory int64)
	// Close ends it, and removes all that it has stored.
	Close() error
}
