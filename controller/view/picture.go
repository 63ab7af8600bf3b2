package view

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// SparkPoints is how many of a timeline's last points a Picture needs.
const SparkPoints = 30

// Picture is all that is known of a pipeline at one moment.
type Picture struct {
	At     time.Time
	Spec   *pipeline.Spec
	Record raftstore.Pipeline
	// Census is that of a group.
	Census raftstore.Census
	// Freeze is nil unless one is in force.
	Freeze *raftstore.Freeze
	// Seen and what follows may be of an attempt that has ended.
	Seen     EngineNews
	Readings Readings
	Standing scaler.Standing
	// Advised holds the sizes that ALPS would choose if it were free to.
	Advised map[string]int
	// Forecast is nil until there is one.
	Forecast *scaler.Forecast
	// Tuning is nil unless the pipeline tunes itself.
	Tuning *Tuning
}

// EngineNews is the latest news from a pipeline's engine. Its slices are never changed.
type EngineNews struct {
	Attempt uint64
	Problem string
	// Silent says that the engine did not answer the last call.
	Silent   bool
	Records  pipeline.RecordCounts
	Restore  pipeline.Restore
	Troubles []pipeline.Trouble
	Warnings []string
}

// Readings is what the controller has made of a pipeline's observations.
type Readings struct {
	// Recent holds the last points of its timeline.
	Recent []Point
	// KnowsBacklog says that some source can tell what waits.
	KnowsBacklog bool
	Saving       *Saving
	// Stages is by name.
	Stages      map[string]StageReading
	Checkpoints []CheckpointStatus
	// Group is the latest word on a group's members.
	Group *pipeline.GroupObservation
	// Verdicts holds those that the log may not have.
	Verdicts []Verdict
}

// StageReading is what one stage did in the last second.
type StageReading struct {
	Work
	Hottest float64
	// Received has the rate from each stage that feeds it.
	Received  []float64
	Tasks     []TaskReading
	Keys      *Keys
	Watermark *pipeline.Watermark
}

// TaskReading is what one task did in the last second, and the state that it holds.
type TaskReading struct {
	Work
	State StateSize
}

// Unstarted is the picture of a group that nobody runs yet.
func Unstarted(name string) *Picture {
	record := raftstore.Pipeline{Definition: pipeline.Definition{Name: name}, Phase: raftstore.Pending, Group: true}
	return &Picture{At: time.Now(), Spec: &pipeline.Spec{}, Record: record}
}

// holdsSlots reports whether the pipeline has tasks, or is about to.
func (p *Picture) holdsSlots() bool { return p.Record.Live() || p.Record.Phase == raftstore.Running }

// current reports whether what was seen is of the attempt that should be running.
func (p *Picture) current() bool { return p.holdsSlots() && p.Seen.Attempt == p.Record.Attempt }

// measured reports whether the readings tell of the present.
func (p *Picture) measured() bool {
	const stale = 30 * time.Second
	recent := p.Readings.Recent
	return p.current() && p.Record.Phase == raftstore.Running && !p.Seen.Silent &&
		len(recent) > 0 && (p.Record.Idle || p.At.Sub(recent[len(recent)-1].At) < stale)
}

// standing returns that of ALPS, unless it is of an attempt that has ended.
func (p *Picture) standing() scaler.Standing {
	if !p.current() {
		return scaler.Standing{}
	}
	return p.Standing
}
