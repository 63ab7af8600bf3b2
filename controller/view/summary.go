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
	Name         string             `json:"name"`
	State        raftstore.Phase    `json:"state"`
	Health       Health             `json:"health"`
	Engine       string             `json:"engine" enum:"native,flink"`
	Revision     uint64             `json:"revision" doc:"Rises with every edit"`
	Labels       map[string]string  `json:"labels,omitempty"`
	Group        string             `json:"group,omitempty" doc:"The one that it runs in"`
	Share        float64            `json:"share,omitempty" doc:"Its part of that group's time, if it is heavy"`
	Members      *Membership        `json:"members,omitempty" doc:"Set for a group"`
	Problem      string             `json:"problem,omitempty" doc:"Why it is not running, or is not making checkpoints"`
	Troubles     []pipeline.Trouble `json:"troubles,omitempty" doc:"What its sources, lookups and sinks are waiting out"`
	Warnings     []string           `json:"warnings,omitempty" doc:"Of input that was probably misread, or is or may be lost"`
	Records      Records            `json:"records"`
	Checkpointed time.Time          `json:"checkpointed,omitzero" doc:"When the last checkpoint was taken"`
	Tasks        int                `json:"tasks" doc:"How many hold a slot"`
	Controls     []string           `json:"controls" doc:"Those of frozen, advice and pinned that hold its scaling"`
	Freeze       *raftstore.Freeze  `json:"freeze,omitempty"`

	Endless      bool      `json:"endless" doc:"Its input does not end; only then is it held to its goal"`
	Goal         float64   `json:"goal_seconds" doc:"The goal for its latency"`
	Latency      float64   `json:"latency_seconds,omitempty" doc:"The 99th percentile in the last second with records, if recent"`
	Rate         float64   `json:"rate" doc:"The records that it reads per second"`
	Lag          *Lag      `json:"lag,omitempty" doc:"Absent unless it runs, and a source can tell what waits"`
	Spark        []float32 `json:"spark,omitempty" doc:"Its recent load, about a point a second, the oldest first"`
	Saving       *Saving   `json:"saving,omitempty" doc:"What scaling has saved against a fixed size"`
	LastDecision *Decision `json:"last_decision,omitempty" doc:"Comes without its numbers"`
}

// Lag is the input that waits unread.
type Lag struct {
	Records int64   `json:"records" doc:"How many wait at the sources"`
	Seconds float64 `json:"seconds" doc:"How long those took to arrive, or else will take to read; 0 if neither is known"`
}

// Saving compares what an endless pipeline has used with a fixed size for the highest load that it has seen.
//
// That size gives each stage the tasks that would have been 80% busy with what arrived at a peak, or fewer if fewer kept up.
// It is no more than the stage has ever had, and no less than it has always had.
type Saving struct {
	Since       time.Time `json:"since" doc:"The pipeline's start, its last edit or the last change of leader"`
	TaskSeconds float64   `json:"task_seconds" doc:"What it has used since then"`
	FixedTasks  int       `json:"fixed_tasks" doc:"The fixed size that it is compared with"`
	Saved       float64   `json:"saved_task_seconds" doc:"What that size would have used more; negative if scaling cost more"`
	Share       float64   `json:"share" doc:"The saving's part of all that the fixed size would have used"`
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
