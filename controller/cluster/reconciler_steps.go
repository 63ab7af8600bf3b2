package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/controller/cluster/rejects"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// take takes the step that a situation calls for.
func (r *reconciler) take(calls context.Context, s *situation) error {
	record, job := s.record, s.record.Job()
	var err error
	switch s.gap() {
	case stepWait:
	case stepPurge:
		return r.purge(record)
	case stepUnpin:
		return r.unpin(record, s.expired)
	case stepLaunch:
		return r.launch(record, record, "")
	case stepStart:
		return r.start(s, job, s.fleet.Addresses(record.Crew))
	case stepApply:
		replan := transport.Replan{Job: job, Plan: record.Plan, Addresses: s.fleet.Addresses(record.Crew)}
		return cmp.Or(r.send(calls, s, replan), r.advise(s, false))
	case stepSuspend:
		_, err = r.calls.suspend(calls, s.fleet.Addresses(record.Crew)[record.Lead], s.suspension())
	case stepSettle:
		return r.advise(s, true)
	case stepRetire:
		return r.launch(record, record.Ended(raftstore.Pending, ""), "")
	case stepRecover:
		return r.restart(s)
	case stepFinish:
		return r.conclude(record.Ended(raftstore.Finished, ""), "finish", "all input is read and all output is written")
	case stepFail:
		return r.conclude(record.Ended(raftstore.Failed, s.report.Problem), "fail", s.report.Problem)
	case stepToggleIdle:
		return cmp.Or(r.advise(s, false), r.toggleIdle(record))
	case stepPlace:
		return r.rebalance(s)
	case stepAdvise:
		return r.advise(s, false)
	}
	return err
}

func (r *reconciler) start(s *situation, job transport.Job, addresses map[string]string) error {
	r.changing.Lock() // Whoever committed the attempt has then put it on the roll.
	index, listed := r.roster.roll.Lists(job)
	r.changing.Unlock()
	if !listed {
		return raftstore.ErrStale // It is over, or this leader is deposed and has only learnt of it as a follower.
	}
	ctx, cancel := r.forCalls()
	defer cancel()
	_, err := r.calls.start(ctx, addresses[s.record.Lead], transport.Assignment{
		Job: job, Index: index, Incarnation: s.record.Crew[s.record.Lead],
		Definition: s.record.Definition, Plan: s.record.Plan, Group: s.record.Group,
		Addresses: addresses, Store: r.store.Settings().Store, From: s.record.Checkpoint,
	})
	if err != nil && !errors.Is(err, transport.ErrUnreachable) {
		s.report.Problem = fmt.Sprintf("%s would not start it: %v", s.record.Lead, err)
		return r.restart(s)
	}
	r.attempt.started = err == nil
	return err
}

// send gives the lead its plan. If it keeps refusing, a new attempt takes the plan from the start.
func (r *reconciler) send(ctx context.Context, s *situation, replan transport.Replan) error {
	_, err := r.calls.apply(ctx, replan.Addresses[s.record.Lead], replan)
	if err == nil {
		r.attempt.refusals = 0
	} else if r.attempt.refusals++; r.attempt.refusals >= mostRefusals {
		s.report.Problem = fmt.Sprintf("%s would not take plan %d: %v", s.record.Lead, replan.Plan.Epoch, err)
		return r.restart(s)
	}
	return err
}

func (r *reconciler) conclude(record raftstore.Pipeline, action, reason string) error {
	return r.exclusively(func() error { return r.put(r.term, record, raftstore.Decision{Action: action, Reason: reason}) })
}

// purge deletes a pipeline's blobs, once the workers have been told to write no more.
func (r *reconciler) purge(record raftstore.Pipeline) error {
	r.roster.probe(r.term)
	blobs, err := r.blobs()
	if err == nil && record.Group {
		err = rejects.HandDown(r.term, r.store, blobs, r.id)
	}
	if err == nil {
		err = blob.DeleteAll(r.term, blobs, r.id+"/")
	}
	if err != nil {
		return fmt.Errorf("cannot delete its checkpoints: %w", err)
	}
	if r.forget(); record.Definition.Code.ModuleHash() != "" {
		defer r.sweepModules(r.term)
	}
	return r.exclusively(func() error {
		if record.Wanted != raftstore.WantDeleted {
			record.ID, record.Discarded = raftstore.NewID(), false // The name of a deleted blob cannot be used again.
			record.Stays, record.AsMember = nil, nil
			return r.put(r.term, record)
		}
		defer r.changed.raise()
		return r.store.Delete(r.term, r.id)
	})
}
