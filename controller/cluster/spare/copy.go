package spare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster/admission"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/transport"
	"github.com/tsalps/tsalps/transport/roll"
)

// trialCopy is a trial.Copy on workers, to whom it is a job like any other.
type trialCopy struct {
	*Trials
	admission.Trial
	// life ends with the request for the trial, or with its room. It stands for the contexts of the methods.
	life          context.Context
	configuration trial.Configuration
	definition    pipeline.Definition
	plan          pipeline.Plan
	usage         trial.Usage
	// job is the latest attempt, and lead the address of the worker that leads it.
	job  transport.Job
	lead string
}

// launch starts the next attempt from the last checkpoint.
func (c *trialCopy) launch() error {
	c.job = transport.Job{Pipeline: c.ID, Attempt: c.job.Attempt + 1}
	index, from, err := c.enlistAttempt(c.job.Attempt)
	if err != nil {
		return err
	}
	workers := c.leader.Fleet()
	crew := workers.CrewOf(c.plan.Stages)
	addresses := workers.Addresses(crew)
	c.lead = addresses[c.plan.Lead()]
	ctx, cancel := context.WithTimeout(c.life, callTimeout)
	defer cancel()
	_, err = transport.Start.Do(ctx, c.node, c.lead, transport.Assignment{
		Job: c.job, Index: index, Incarnation: crew[c.plan.Lead()], Definition: c.definition, Plan: c.plan,
		Addresses: addresses, Store: c.store.Settings().Store, From: from,
	})
	return err
}

// enlistAttempt makes an attempt, or with 0 none, the one that workers run and that may commit checkpoints.
// It returns the index of that roll, and the last checkpoint.
func (c *trialCopy) enlistAttempt(attempt uint64) (index uint64, from pipeline.Checkpoint, err error) {
	from = c.Fence(&c.Trial, attempt)
	index, err = c.leader.Enlist(roll.Entry{Job: transport.Job{Pipeline: c.ID, Attempt: attempt}, Gone: attempt == 0})
	return index, from, err
}

// Observe implements trial.Copy.
func (c *trialCopy) Observe(context.Context) (none pipeline.Observation, err error) {
	ctx, cancel := context.WithTimeout(c.life, callTimeout)
	defer cancel()
	report, err := transport.Observe.Do(ctx, c.node, c.lead, c.job)
	switch {
	case err != nil:
		return none, c.blame(fmt.Errorf("%w: worker %s does not report: %w", trial.ErrYielded, c.plan.Lead(), err))
	case report.State == transport.Starting:
		return none, nil
	case report.State == transport.Running:
		c.usage.Note(&report.Observation)
		return report.Observation, nil
	case report.State == transport.Failed:
		return none, view.Conflict("the copy has failed: %s", report.Problem)
	default:
		return none, c.blame(fmt.Errorf("%w: %s", trial.ErrYielded, cmp.Or(report.Problem, "its lead no longer runs it")))
	}
}

// Fail implements trial.Copy. It takes as long to notice as a reconciler would.
func (c *trialCopy) Fail(context.Context) error {
	ctx, cancel := context.WithTimeout(c.life, callTimeout)
	defer cancel()
	_, err := transport.Interrupt.Do(ctx, c.node, c.lead, c.job)
	if err == nil {
		_ = sleep.For(c.life, controller.Interval)
		err = c.launch()
	}
	return c.blame(err)
}

// blame returns what ended the trial, if anything has, since that explains any error.
func (c *trialCopy) blame(err error) error {
	if errors.Is(err, transport.ErrUnreachable) && !errors.Is(err, trial.ErrYielded) {
		err = fmt.Errorf("%w: %w", trial.ErrYielded, err)
	}
	return cmp.Or(context.Cause(c.life), err)
}

// Footprint implements trial.Copy.
func (c *trialCopy) Footprint() (cores float64, memory int64) {
	return c.usage.Footprint(c.configuration, len(c.Seats))
}

// Close implements trial.Copy. The blobs go a moment later.
func (c *trialCopy) Close() error {
	defer func() {
		c.Leave(&c.Trial)
		threads.Wake(c.wake)
		threads.Wake(c.ended)
	}()
	if c.Dismiss(nil); c.job.Attempt == 0 {
		return nil
	}
	_, _, err := c.enlistAttempt(0)
	c.leader.Ping(slices.Collect(maps.Keys(c.Seats))...) // The workers need not wait for their next heartbeat.
	return err
}
