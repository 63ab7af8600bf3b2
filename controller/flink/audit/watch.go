package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// A job is asked for news pollsARefresh times between two of Flink's refreshes, within these limits.
	pollsARefresh             = 20
	quickestPoll, slowestPoll = 25 * time.Millisecond, 500 * time.Millisecond
	// leastShare is the part of the period that must have been measured for advice to rest on it.
	leastShare = 1.0 / 3
)

// watched is all that was learnt of one job.
type watched struct {
	facts    rest.Facts
	failures []rest.Failure
	// described says that the facts are whole. Otherwise they hold only what the list of jobs says.
	described bool
	// work is the sum of the measurements since the job last changed its shape.
	work    rest.Work
	monitor *flink.RecoveryMonitor
	// doubt is why the job was not measured, or nil if it was.
	doubt error
}

// watch measures a job until it has covered the period, or ctx ends.
func watch(ctx context.Context, client *rest.Client, job rest.JobSummary, period time.Duration) *watched {
	w, meter := &watched{facts: rest.Facts{Job: rest.Job{JobSummary: job}}}, rest.NewMeter(client)
	for w.work.Interval < period && ctx.Err() == nil && !w.facts.Job.State.Ended() && !w.facts.Job.Batch {
		// The end of the audit is no news about the job, and neither is the wait for a refresh after some other trouble.
		err := w.step(ctx, client, meter)
		if err == nil || w.doubt == nil || ctx.Err() == nil && (routine(w.doubt) || !routine(err)) {
			w.doubt = err
		}
		pause := min(max(w.facts.Settings.Delays().Refresh/pollsARefresh, quickestPoll), slowestPoll)
		_ = sleep.For(ctx, pause) // The loop ends with ctx.
	}
	switch refresh := w.facts.Settings.Delays().Refresh; {
	case w.facts.Job.Batch:
		w.doubt = errors.New("a batch job has no rate to keep up with")
	case w.facts.Job.State.Ended():
		w.doubt = errors.New("the job has ended")
	case w.work.Interval.Seconds() >= leastShare*period.Seconds():
		w.doubt = nil
	case refresh > Grace && routine(w.doubt):
		w.doubt = fmt.Errorf("metrics.fetcher.update-interval is %v, so watch for at least twice that", refresh)
	case w.doubt == nil:
		w.doubt = errors.New("its metrics came too late; try again")
	}
	return w
}

// routine reports whether an error only says that Flink's next refresh is yet to come.
func routine(err error) bool {
	why, ok := errors.AsType[*rest.UnknownError](err)
	return ok && (why.Reason == rest.Stale || why.Reason == rest.First)
}

func (w *watched) step(ctx context.Context, client *rest.Client, meter *rest.Meter) error {
	if !w.described {
		facts, err := client.Facts(ctx, w.facts.Job.ID)
		if err != nil {
			return err
		}
		if w.failures, err = client.Failures(ctx, facts.Job.ID); err != nil {
			return err
		}
		w.facts, w.described, w.monitor = facts, true, flink.NewRecoveryMonitor(client, facts)
	}
	work, err := meter.Measure(ctx, w.facts.Job)
	if err == nil {
		w.add(work)
		w.monitor.Follow(ctx, w.facts.Job)
	} else if !routine(err) {
		w.follow(ctx, client)
	}
	return err
}

// follow looks whether the job has changed. If Flink does not say, the next measurement fails too, and tells why.
func (w *watched) follow(ctx context.Context, client *rest.Client) {
	job, err := client.Job(ctx, w.facts.Job.ID)
	if err != nil {
		return
	}
	if !slices.Equal(job.Sizes(), w.facts.Job.Sizes()) {
		w.work = rest.Work{}
	}
	job.Now = w.facts.Job.Now // The other facts are still those of that moment.
	w.facts.Job = job
}

func (w *watched) add(later rest.Work) {
	// Arrivals add up only over intervals that all tell them.
	alike := func(a, b rest.VertexWork) bool { return (a.Backlog == nil) == (b.Backlog == nil) }
	if slices.EqualFunc(w.work.Vertices, later.Vertices, alike) {
		later.Interval += w.work.Interval
		for i, earlier := range w.work.Vertices {
			sum := later.Vertices[i]
			for s, done := range earlier.Subtasks {
				sum.Subtasks[s].Add(done)
			}
			if sum.Backlog != nil {
				sum.Backlog.Arrived += earlier.Backlog.Arrived
			}
		}
	}
	w.work = later
}
