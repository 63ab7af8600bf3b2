package dataplane

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// Apply changes the plan while records flow, and returns once senders follow it.
// That is safe at any moment, because any task may accumulate any key. State
// then moves to its new owners in the background. Applying the plan in force
// again does nothing; an older one is refused.
func (j *Job) Apply(ctx context.Context, plan pipeline.Plan) error {
	return j.ApplyAcross(ctx, plan, nil)
}

// ApplyAcross is Apply for a plan that names workers, with their addresses. The lead must stay the same.
func (j *Job) ApplyAcross(ctx context.Context, plan pipeline.Plan, addresses map[string]string) error {
	if j.host != nil {
		j.threads.Go(func() { j.restartIfStuck(plan.Epoch) })
	}
	c, giveBack, err := j.borrow(ctx)
	if c == nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer giveBack()
		done <- c.replan(plan, addresses)
	}()
	select {
	case err := <-done:
		return err
	case <-j.running.Done():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// replan answers a request. A plan that does not fit changes nothing; a worker that is lost on the way ends the job.
func (c *coordinator) replan(plan pipeline.Plan, addresses map[string]string) error {
	err := c.checkPlan(plan, addresses)
	switch {
	case err != nil || plan.Epoch == c.epoch:
	case plan.Epoch < c.epoch:
		err = fmt.Errorf("the plan of epoch %d is stale: epoch %d is in force", plan.Epoch, c.epoch)
	default:
		err = c.adopt(plan, addresses)
		c.check(err)
		c.nextMove = time.Now()
	}
	return err
}

func (j *Job) checkPlan(plan pipeline.Plan, addresses map[string]string) error {
	if len(plan.Stages) != len(j.spec.Stages) {
		return fmt.Errorf("the plan has %d stages and the pipeline has %d", len(plan.Stages), len(j.spec.Stages))
	}
	if plan.Lead() != j.worker {
		return fmt.Errorf("the plan is led by %q, and this job by %q", plan.Lead(), j.worker)
	}
	for i, planned := range plan.Stages {
		stage := j.stages[i]
		keyed := planned.Partitioning == pipeline.Hash || planned.Partitioning == pipeline.TSA
		switch {
		case planned.Name != stage.Name:
			return fmt.Errorf("the plan has stage %s where the pipeline has %s", planned.Name, stage.Name)
		case planned.Parallelism < 1 || planned.Parallelism > pipeline.MaxParallelism:
			return fmt.Errorf("stage %s cannot have %d tasks", stage.Name, planned.Parallelism)
		case keyed != (stage.keyed != nil):
			return fmt.Errorf("stage %s cannot have the partitioning %q", stage.Name, planned.Partitioning)
		case len(planned.Owners) > 0 &&
			(len(planned.Owners) != pipeline.KeyGroups || int(slices.Max(planned.Owners)) >= planned.Parallelism):
			return fmt.Errorf("the plan does not give each key group of stage %s to one of its tasks", stage.Name)
		case j.host != nil && (len(planned.Workers) != planned.Parallelism ||
			slices.ContainsFunc(planned.Workers, func(worker string) bool { return addresses[worker] == "" })):
			return fmt.Errorf("the plan does not give each task of stage %s a worker with an address", stage.Name)
		}
	}
	return nil
}

// adopt puts a plan in force. It runs between barriers.
func (c *coordinator) adopt(plan pipeline.Plan, addresses map[string]string) error {
	next := &roster.Roster{Lead: c.worker, Round: c.round, Stages: make([]roster.Seating, len(c.stages))}
	next.Settings = c.spec.Settings.Or(plan.Settings)
	for i, progress := range c.progress {
		planned := pipeline.StagePlan{Parallelism: 1}
		if i < len(plan.Stages) {
			planned = plan.Stages[i]
		}
		next.Stages[i] = c.reseat(progress, planned)
	}
	var err error
	if next.Workers, err = c.invite(next, addresses); err != nil {
		return err
	}
	if err := c.enrol(next); err != nil {
		return err
	}
	if _, err := prepareOrder().toAll(c.running, c.part, next.Workers, next); err != nil {
		return err
	}
	c.setInterval(next.Settings.Checkpoint)
	return c.enforce(next, plan.Epoch)
}

// reseat returns a stage's seating under a plan. Tasks that are given no worker are the lead's.
func (c *coordinator) reseat(stage *progress, plan pipeline.StagePlan) roster.Seating {
	var before roster.Seating
	if c.roster != nil {
		before = c.roster.Stages[stage.index]
	}
	if c.host == nil || plan.Workers == nil {
		plan.Workers = slices.Repeat([]string{c.worker}, plan.Parallelism)
	}
	next := before.Next(plan, stage.holding, func() roster.TaskID {
		c.lastTask++
		return c.lastTask
	})
	if next.Version != before.Version {
		stage.moved = 0
	}
	return next
}

// invite returns the workers that a roster seats, having asked the new ones to join.
func (c *coordinator) invite(next *roster.Roster, addresses map[string]string) (map[string]transport.Worker, error) {
	workers := map[string]transport.Worker{c.worker: {Name: c.worker}}
	if c.host != nil {
		workers[c.worker] = c.host.self
	}
	if c.roster != nil {
		maps.Copy(workers, c.roster.Workers)
	}
	newcomers := slices.DeleteFunc(next.Seated(), func(name string) bool { _, known := workers[name]; return known })
	joined := make([]transport.Worker, len(newcomers))
	err := c.threads.Each(c.running, len(newcomers), len(newcomers), func(ctx context.Context, i int) (err error) {
		name := newcomers[i]
		if joined[i], err = c.host.network.invite(ctx, addresses[name], c.invitation); err == nil && joined[i].Name != name {
			err = fmt.Errorf("its address now belongs to %s", joined[i].Name)
		}
		if joined[i].Address = addresses[name]; err != nil {
			return &transport.Interruption{Worker: name, Cause: err}
		}
		return nil
	})
	for _, worker := range joined {
		workers[worker.Name] = worker
	}
	return workers, err
}

// enforce engages a roster. The lead goes last, since closing its link to a worker ends that worker's part.
func (c *coordinator) enforce(next *roster.Roster, epoch uint64) error {
	c.observing.Lock()
	defer c.observing.Unlock()
	others := maps.Clone(next.Workers)
	delete(others, c.worker)
	if _, err := engageOrder().toAll(c.running, c.part, others, next); err != nil {
		return err
	}
	c.epoch = epoch
	_, err := c.engage(c.running, next)
	return err
}
