package onflink

import (
	"context"
	_ "embed" // For the pipeline.
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

//go:embed words.yaml
var wordsFile []byte

// slice is the time of one entry in a tally.
const slice = 500 * time.Millisecond

// tally is what an engine did in each slice of a stream's scored time.
type tally []struct {
	latency pipeline.Latencies
	tasks   float64
}

func newTally(s *stream) tally { return make(tally, s.scored()/slice) }

func (t tally) latency() (all pipeline.Latencies) {
	for i := range t {
		all.Merge(&t[i].latency)
	}
	return all
}

func (t tally) milliseconds(quantile float64) float64 {
	latency := t.latency()
	return float64(latency.Quantile(quantile)) / float64(time.Millisecond)
}

func (t tally) taskSeconds() (sum float64) {
	for i := range t {
		sum += t[i].tasks * slice.Seconds()
	}
	return sum
}

func (t tally) words() float64 { return float64(new(t.latency()).Count()) }

// counter counts the words of a stream, on at most so many tasks.
type counter func(ctx context.Context, s *stream, tasks int) (tally, error)

// onFlink returns a counter that always has all its tasks. Its source shares a slot with one of them, and is not charged for.
func (e *Experiment) onFlink(j job) counter {
	return func(ctx context.Context, s *stream, tasks int) (tally, error) {
		j.tasks = tasks
		if err := s.store(e.directory); err != nil {
			return nil, err
		}
		if err := e.submit(ctx, &j, s); err != nil {
			return nil, err
		}
		if err := errors.Join(s.begin(), sleep.For(ctx, time.Until(s.end()))); err != nil {
			return nil, err
		}
		reports, err := e.finish(ctx, &j, s)
		counted := newTally(s)
		for _, r := range reports {
			if r.at >= 0 && r.at < s.scored() {
				counted[r.at/slice].latency.Add(r.latency, r.records)
			}
		}
		for i := range counted {
			counted[i].tasks = float64(tasks)
		}
		return counted, err
	}
}

// onDataplane is a counter under ALPS, from one task. The tasks that read are charged for, and one counts against the most.
func (e *Experiment) onDataplane(ctx context.Context, s *stream, tasks int) (_ tally, err error) {
	if err := s.store(e.directory); err != nil {
		return nil, err
	}
	spec, err := live.Parse(wordsFile, map[string]string{
		"TEXT": s.path("text"), "LOAD": s.path("load"), "STEP": s.load.Step.String(),
		"GOAL": wordGoal.String(), "COST": s.cost.String(), "TASKS": strconv.Itoa(tasks - 1),
	})
	if err != nil {
		return nil, err
	}
	store, err := raftstore.Open("")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	policy := &tallying{Policy: scaler.New(spec), tally: newTally(s), elapsed: -s.leadIn}
	run := &live.Run{Spec: spec, Load: s.load, Policy: policy, First: scaler.FirstStages(spec, 1), Output: io.Discard}
	return policy.tally, run.Play(ctx, store)
}

// tallying keeps a tally of what a policy is shown.
type tallying struct {
	controller.Policy
	tally   tally
	elapsed time.Duration
}

// Decide implements controller.Policy.
func (t *tallying) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	if middle := t.elapsed + observation.Interval/2; middle >= 0 && int(middle/slice) < len(t.tally) {
		entry := &t.tally[middle/slice]
		entry.latency.Merge(&observation.Latency)
		entry.tasks += float64(pipeline.CountTasks(plan.Stages)) * float64(observation.Interval) / float64(slice)
	}
	t.elapsed += observation.Interval
	return t.Policy.Decide(plan, observation)
}
