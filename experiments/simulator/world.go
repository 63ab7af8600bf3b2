// Package simulator plays a pipeline in simulated time, so that the production
// policies can be run over weeks of load in seconds.
//
// Records flow like a liquid. The stage with the least capacity, which is that
// of its hottest task, holds back the sources, and what waits there is served
// first come, first served. A policy sees only what a real engine would report.
package simulator

import (
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// World is the truth about a pipeline and its engine, which a policy has to find out.
type World struct {
	Spec *pipeline.Spec
	// Stages matches Spec.Stages. The sources share the load equally.
	Stages []Stage
	Source Source
	Window Window
	// Restart is zero for an engine that rescales live.
	Restart pipeline.Restart
	// Flink is nil for an engine like our own.
	Flink *Flink
	// Checkpoints is nil for a job that takes none.
	Checkpoints *Checkpoints
	// Delay is added to the latency of every record.
	Delay time.Duration
	// Cores bounds the work of the stages that compute, unless it is 0.
	Cores int
	// Crowding is the share of the cores' time that other programs take.
	Crowding float64
}

// Stage is what a record takes in one stage.
type Stage struct {
	// A record takes Cost seconds, ByteCost for each of its Bytes, and Contention for each task beyond the first.
	Cost, ByteCost, Bytes, Contention float64
	// Computes says that this time is spent on a core, and not waiting.
	Computes bool
	// FanOut is how many records each of the next stages gets for one of this stage's.
	FanOut float64
	Keys   Keys
	// Sink and Shared, unless 0, are the most records a second that its output, and something its tasks share, can take.
	Sink, Shared float64
}

// Source is what may keep records from being read.
type Source struct {
	// Partitions, unless 0, is how many equal partitions the source's tasks divide among them, each whole.
	Partitions int
	// Delivers, unless 0, is the most records a second that it hands over.
	Delivers float64
	// Stalled is the share of the arrivals that go to a partition that cannot be read.
	Stalled float64
	// Silent says that it tells neither what arrives nor what waits.
	Silent bool
}

// Window sends Rows records to a stage all at once, Every so often. The zero Window sends none.
type Window struct {
	Stage int
	Every time.Duration
	Rows  float64
}

// Seconds returns the time that a record takes when the stage has so many tasks.
func (s *Stage) Seconds(tasks int) float64 {
	return s.Cost + s.ByteCost*s.Bytes + s.Contention*float64(tasks-1)
}

// Flows returns how many records each stage gets for one that arrives.
func (w *World) Flows() []float64 {
	flows, position, sources := make([]float64, len(w.Stages)), map[*pipeline.Stage]int{}, 0
	for _, stage := range w.Spec.Stages {
		if len(stage.From) == 0 {
			sources++
		}
	}
	for i, stage := range w.Spec.Stages {
		if position[stage] = i; len(stage.From) == 0 {
			flows[i] = 1 / float64(sources)
		}
		for _, from := range stage.From {
			flows[i] += flows[position[from]] * w.Stages[position[from]].FanOut
		}
	}
	return flows
}

// orUnlimited reads a limit of 0 as none.
func orUnlimited(limit float64) float64 {
	if limit == 0 {
		return math.Inf(1)
	}
	return limit
}
