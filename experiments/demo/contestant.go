package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

const (
	// headroom gives the rivals the 80% load that ALPS sizes for.
	headroom = 0.25
	// ds2Interval is a twentieth of that in DS2's sample configuration, to suit a load that changes in seconds.
	ds2Interval = 500 * time.Millisecond
)

// contestant is one policy with its own run of the pipeline.
type contestant struct {
	spec   *pipeline.Spec
	policy controller.Policy
	// first is the plan that it starts on.
	first  pipeline.Plan
	score  score
	output bytes.Buffer
}

// newContestants returns ALPS, then its rivals.
func newContestants(stream *stream) ([]*contestant, error) {
	var all []*contestant
	for _, name := range []string{"ALPS", "fixed", "DS2"} {
		spec, err := stream.spec(name)
		if err != nil {
			return nil, err
		}
		c := &contestant{spec: spec, first: pipeline.Plan{Epoch: 1, Stages: scaler.FirstStages(spec, 1)}}
		c.score.duration = stream.duration
		all = append(all, c)
	}
	alps, fixed, ds2 := all[0], all[1], all[2]
	alps.policy, fixed.policy, ds2.policy = scaler.New(alps.spec), policy.Fixed{}, policy.NewDS2(ds2.spec, ds2Interval, headroom)
	// On hashing no size would carry the peak, so the fixed size is given TSA too.
	cost := fixed.spec.Stages[keyedStage].Steps[0].Cost
	fixed.first = withTSA(fixed.first, int(math.Ceil(peakRate*cost.Seconds()*(1+headroom))))
	return all, nil
}

// withTSA returns the plan after plan, in which the keyed stage has so many tasks and splits hot keys.
func withTSA(plan pipeline.Plan, tasks int) pipeline.Plan {
	stages := slices.Clone(plan.Stages)
	stages[keyedStage] = pipeline.StagePlan{Name: stages[keyedStage].Name, Parallelism: tasks, Partitioning: pipeline.TSA}
	return pipeline.Plan{Epoch: plan.Epoch + 1, Stages: stages}
}

// run plays the whole stream under the contestant's policy.
func (c *contestant) run(ctx context.Context, store *raftstore.Store) error {
	job, err := dataplane.Start(ctx, c.spec, c.first, dataplane.Options{Stdout: &c.output})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { job.Abort(context.Cause(ctx)) })()

	// Whatever is not done one latency goal after the last arrival is late for certain.
	managed, stop := context.WithTimeout(ctx, c.score.duration+c.spec.Goals.Latency)
	defer stop()
	ended := make(chan error, 1)
	go func() {
		ended <- job.Wait()
		stop()
	}()
	loop := controller.New(store, controller.Options{
		Policy:        func(*pipeline.Spec) controller.Policy { return c.policy },
		OnObservation: func(_ *pipeline.Spec, _ pipeline.Plan, observation *pipeline.Observation) { c.score.add(observation) },
		OnDecision:    func(_ *pipeline.Spec, decision scaler.Decision) { c.score.note(decision) },
	})
	err = loop.Manage(managed, c.spec, c.first, job)
	overdue := errors.Is(managed.Err(), context.DeadlineExceeded)
	if err == nil && overdue {
		err = c.rescue(ctx, store, job)
	}
	if err != nil {
		job.Abort(err)
	}
	if err := <-ended; err != nil {
		return err
	}
	last, err := job.Observe(ctx)
	c.score.finish(&last, overdue)
	return err
}

// rescue finishes an overdue run with every task there is, so that the demo ends on time with rows to compare.
func (c *contestant) rescue(ctx context.Context, store *raftstore.Store, job controller.Engine) error {
	observation, err := job.Observe(ctx)
	if err != nil {
		return err
	}
	c.score.add(&observation)
	history, err := store.History(ctx, c.spec.Name)
	if err != nil {
		return err
	}
	return job.Apply(ctx, withTSA(history.Plan, pipeline.MaxParallelism))
}

// rows returns the last row that was written for each subreddit.
func (c *contestant) rows() (map[string]string, error) {
	rows := map[string]string{}
	for line := range bytes.Lines(c.output.Bytes()) {
		var row struct{ Subreddit string }
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, fmt.Errorf("the run under %s wrote %q: %w", c.spec.Name, line, err)
		}
		rows[row.Subreddit] = string(line)
	}
	return rows, nil
}
