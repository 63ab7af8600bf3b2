// Package view holds what the API says of pipelines and workers, and the orders that it takes for them.
//
// A cluster and a lone run share it. Each gathers what it knows of a pipeline into a Picture,
// from which the answers follow with no clock, lock or I/O. Rates are in records a second,
// and shares run from 0 to 1.
package view

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

// The engines.
const (
	Native = "native"
	Flink  = "flink"
)

// Summary is a pipeline in brief.
type Summary struct {
	Name     string            `json:"name"`
	State    raftstore.Phase   `json:"state"`
	Health   Health            `json:"health"`
	Engine   string            `json:"engine" enum:"native,flink"`
	Revision uint64            `json:"revision"`
	Labels   map[string]string `json:"labels,omitempty"`
	// Group names the one that it runs in, and Share is its part of that group's time if it is heavy.
	Group string  `json:"group,omitempty"`
	Share float64 `json:"share,omitempty"`
	// Members is set for a group.
	Members *Membership `json:"members,omitempty"`
	// Problem says why it is not running, or is not making checkpoints.
	Problem string `json:"problem,omitempty"`
	// Troubles lists what its sources, lookups and sinks are waiting out.
	Troubles []pipeline.Trouble `json:"troubles,omitempty"`
	// Warnings tells of input that was probably misread, or that a broker has lost or is about to.
	Warnings []string `json:"warnings,omitempty"`
	Records  Records  `json:"records"`
	// Checkpointed is when the last checkpoint was taken.
	Checkpointed time.Time `json:"checkpointed,omitzero"`
	// Tasks counts those that hold a slot.
	Tasks int `json:"tasks"`
	// Controls holds those of "frozen", "advice" and "pinned" that keep the controller from scaling it.
	Controls []string          `json:"controls"`
	Freeze   *raftstore.Freeze `json:"freeze,omitempty"`

	// Endless says that its input does not end. Only then is it held to its Goal for Latency.
	Endless bool    `json:"endless"`
	Goal    float64 `json:"goal_seconds"`
	// Latency is the 99th percentile in the last second with records. It is absent if there has been none of late.
	Latency float64 `json:"latency_seconds,omitempty"`
	// Rate is what it reads.
	Rate float64 `json:"rate"`
	// Lag is absent unless it runs, and a source can tell what waits.
	Lag *Lag `json:"lag,omitempty"`
	// Spark is the load of its last SparkPoints seconds or so, the oldest first.
	Spark  []float32 `json:"spark,omitempty"`
	Saving *Saving   `json:"saving,omitempty"`
	// LastDecision comes without its numbers.
	LastDecision *Decision `json:"last_decision,omitempty"`
}

// Lag is the input that waits unread.
type Lag struct {
	Records int64 `json:"records"`
	// Seconds is how long those took to arrive or, where nothing arrives, will take to read. It is 0 if neither is known.
	Seconds float64 `json:"seconds"`
}

// Saving compares what an endless pipeline has used with a fixed size for the highest load that it has seen.
//
// That size gives each stage the tasks that would have been 80% busy with what arrived at a peak, or fewer if fewer kept up.
// It is no more than the stage has ever had, and no less than it has always had.
type Saving struct {
	// Since is when the measuring began: at the pipeline's start, its last edit or the last change of leader.
	Since       time.Time `json:"since"`
	TaskSeconds float64   `json:"task_seconds"`
	FixedTasks  int       `json:"fixed_tasks"`
	// Saved is the task-seconds that the fixed size would have used beyond TaskSeconds, and Share
	// their part of all that it would have used. Both are negative if scaling has cost more.
	Saved float64 `json:"saved_task_seconds"`
	Share float64 `json:"share"`
}

// Summary needs of the readings only Recent, KnowsBacklog, Saving and Group.
func (p *Picture) Summary() Summary {
	record := &p.Record
	summary := Summary{
		Name: record.Definition.Name, State: record.Phase, Engine: Native, Revision: record.Revision,
		Problem: record.Problem, Records: recordsOf(record.Checkpoint.Records), Controls: []string{}, Freeze: p.Freeze,
		Endless: p.Spec.Endless(), Goal: p.Spec.Goals.Latency.Seconds(), Saving: p.Readings.Saving, Checkpointed: record.Checkpoint.At,
	}
	if p.Spec.Flink != nil {
		summary.Engine = Flink
	}
	if summary.Labels = labelsOf(p.Spec.Written().Labels); record.Group {
		summary.Members = p.membership()
	}
	for _, control := range p.controls() {
		summary.Controls = slices.Compact(append(summary.Controls, control.State))
	}
	if count := len(record.Decisions); count > 0 {
		summary.LastDecision = &Decision{Decision: record.Decisions[count-1]}
		summary.LastDecision.Numbers = nil
	}
	summary.Spark = slices.Grow(summary.Spark, len(p.Readings.Recent))
	for _, point := range p.Readings.Recent {
		summary.Spark = append(summary.Spark, point.Load)
	}
	if record.Live() || record.Discarded {
		summary.Problem = cmp.Or(record.Problem, p.Seen.Problem)
	}
	if p.holdsSlots() {
		summary.Tasks = pipeline.CountTasks(record.Plan.Stages)
	}
	if p.current() || p.Seen.Attempt == record.Attempt && record.Phase == raftstore.Finished {
		if summary.Troubles, summary.Warnings = p.Seen.Troubles, p.Seen.Warnings; p.Seen.Records.Read >= summary.Records.Read {
			summary.Records = recordsOf(p.Seen.Records)
		}
	}
	summary.Records.OnlyRead = summary.Engine == Flink && summary.Records.Written+summary.Records.Rejected == 0
	if p.measured() {
		summary.gauge(&p.Readings)
	}
	summary.Health = p.health(&summary)
	return summary
}

func labelsOf(labels label.Set) map[string]string {
	if labels == "" {
		return nil
	}
	return maps.Collect(labels.All())
}

func (s *Summary) gauge(readings *Readings) {
	for _, point := range readings.Recent {
		s.Latency = cmp.Or(math.Round(float64(point.Latency)*1e6)/1e6, s.Latency)
	}
	last := readings.Recent[len(readings.Recent)-1]
	if s.Rate = float64(last.Rate); readings.KnowsBacklog {
		s.Lag = &Lag{Records: int64(last.Backlog), Seconds: float64(last.Lag)}
	}
}
