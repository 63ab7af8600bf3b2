package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// suspendTimeout is how long a job has for its last checkpoint. The next attempt then starts from the one before.
const suspendTimeout = 30 * time.Second

// mostRefusals is how often in a row a lead may fail to take a plan.
const mostRefusals = 5

// tender keeps one pipeline as the log wants it. Only its own goroutine uses the fields after seen.
type tender struct {
	*leader
	name, id string
	wake     chan struct{}
	outlook  outlook[time.Duration]
	rejects  lastRejects
	tempo    tempo
	// idle is that of the record at the last turn.
	idle atomic.Bool
	// table is the latest revision of a group's members that has been in force. ailing says that some of them are sick.
	table  atomic.Uint64
	ailing atomic.Bool
	// parting is what a deleted pipeline may have left behind on Flink.
	parting atomic.Pointer[string]
	seen    sightings

	// situation is the latest. It lies here so that a turn need not allocate one.
	situation situation
	attempt   attempt
	// joins is that of the fleet on which the pipeline was last placed.
	joins    uint64
	setbacks setbacks
	// failedAt is when the last attempt broke, until the next has been observed.
	failedAt time.Time
	// admitted is when it took a place among those that are starting, if it has one.
	admitted time.Time
	heat     grouping.Heat
	tuner    tuner
	// flink is nil until a pipeline on Flink has had a turn.
	flink *flink.Tender
}

// attempt is what this leader has seen of the live attempt.
type attempt struct {
	number           uint64
	started, advised bool
	retiringSince    time.Time
	chase            grouping.Chase
	refusals         int
	activity         activity
	// heardAt is when it last reported its work, and doubtedAt when the first look after that began.
	heardAt, doubtedAt time.Time
}

func newTender(l *leader, record raftstore.Pipeline) *tender {
	return &tender{leader: l, name: record.Definition.Name, id: record.ID, wake: make(chan struct{}, 1)}
}

// run returns when the pipeline is gone or the term has ended.
func (t *tender) run() {
	defer t.forget()
	defer t.leaveQueue()
	defer t.endTuner()
	next := time.NewTimer(0)
	defer next.Stop()
	for t.term.Err() == nil {
		record, _ := t.store.Pipeline(t.name)
		if record.ID != t.id {
			return
		}
		t.idle.Store(record.Idle)
		t.tendTuner(record)
		err := cmp.Or(t.queuedTurn(record), t.save(record))
		next.Reset(controller.UntilTick(t.intervalFor(&record)))
		if err != nil && !errors.Is(err, raftstore.ErrStale) && !lostLeadership(err) && t.term.Err() == nil {
			t.seen.complain(err.Error())
		}
		select {
		case <-t.term.Done():
		case <-t.wake:
		case <-next.C:
		}
	}
}

// save stores what ALPS has learnt, if that is due.
func (t *tender) save(record raftstore.Pipeline) error {
	advisor := t.seen.knownAdvisor()
	if advisor == nil || record.Wanted == raftstore.WantDeleted || record.Idle && t.attempt.activity.silent {
		return nil
	}
	return advisor.Save(t.term, record.Phase == raftstore.Stopped || record.Phase == raftstore.Failed)
}

// forget removes the pipeline's metrics, and lets go of any job on Flink.
func (t *tender) forget() {
	if t.flink != nil {
		t.flink.Close()
	}
	if advisor := t.seen.knownAdvisor(); advisor != nil {
		advisor.Forget()
	}
}

// turn takes one step. A step that commits wakes the tender for the next.
func (t *tender) turn(record raftstore.Pipeline) error {
	if spec, advisor, err := t.advisorOf(record); err == nil && spec.Flink != nil {
		return t.tendOnFlink(record, spec, advisor)
	}
	if record.Group {
		if changed, err := t.followMembers(record); changed {
			return err
		}
	}
	calls, cancel := t.calls()
	defer cancel()
	s := t.look(calls, record)
	return cmp.Or(t.take(calls, s), t.tendMembers(calls, s))
}

// take takes the step that a situation calls for.
func (t *tender) take(calls context.Context, s *situation) error {
	record, job := s.record, jobOf(&s.record)
	var err error
	switch s.gap() {
	case stepWait:
	case stepPurge:
		return t.purge(record)
	case stepUnpin:
		return t.unpin(record, s.expired)
	case stepLaunch:
		return t.launch(record, record, "")
	case stepStart:
		return t.start(s, job, s.fleet.addresses(record.Crew))
	case stepApply:
		replan := transport.Replan{Job: job, Plan: record.Plan, Addresses: s.fleet.addresses(record.Crew)}
		return cmp.Or(t.send(calls, s, replan), t.advise(s, false))
	case stepSuspend:
		_, err = transport.Suspend.Do(calls, t.node, s.fleet.addresses(record.Crew)[record.Lead], job)
	case stepSettle:
		return t.advise(s, true)
	case stepRetire:
		return t.launch(record, record.Ended(raftstore.Pending, ""), "")
	case stepRecover:
		return t.restart(s)
	case stepFinish:
		return t.conclude(record.Ended(raftstore.Finished, ""), "finish", "all input is read and all output is written")
	case stepFail:
		return t.conclude(record.Ended(raftstore.Failed, s.report.Problem), "fail", s.report.Problem)
	case stepToggleIdle:
		return cmp.Or(t.advise(s, false), t.toggleIdle(record))
	case stepPlace:
		return t.rebalance(s)
	case stepAdvise:
		return t.advise(s, false)
	}
	return err
}

// calls returns the context for calls to workers. None may keep the tender waiting on one that is known to be lost.
func (t *tender) calls() (context.Context, context.CancelFunc) {
	calls, cancel := context.WithTimeout(t.term, callTimeout)
	release := context.AfterFunc(t.roster.losses.next(), cancel)
	return calls, func() {
		release()
		cancel()
	}
}

// look asks the lead, unless the attempt is known to be broken.
func (t *tender) look(ctx context.Context, record raftstore.Pipeline) *situation {
	if t.attempt.number != record.Attempt || !record.Live() {
		t.attempt = attempt{number: record.Attempt}
	}
	if record.Wanted != raftstore.WantRunning || record.Phase == raftstore.Failed {
		t.failedAt = time.Time{}
	}
	t.attempt.doubtedAt = cmp.Or(t.attempt.doubtedAt, time.Now())
	if record.Retiring && t.attempt.retiringSince.IsZero() {
		t.attempt.retiringSince = time.Now()
	}
	s := &t.situation
	*s = situation{record: record, fleet: t.roster.fleet(), joins: t.joins, expired: expiredPin(&record, time.Now())}
	spec, unparsed := t.parse(record)
	s.handsOff = unparsed == nil && t.handsOff(spec)
	if record.Live() && s.fleet.missing(record.Crew) == "" {
		lead, _ := s.fleet.find(record.Lead)
		var err error
		if s.report, err = transport.Observe.Do(ctx, t.node, lead.Address, jobOf(&record)); err != nil {
			t.seen.miss(record.Attempt, fmt.Sprintf("its lead %s does not report: %v", record.Lead, err))
			t.roster.probe(t.term, record.Lead)
			t.attempt.activity.silent = false
		} else {
			t.seen.note(record, &s.report)
			t.attempt.hear(&s.report)
		}
		s.idle = unparsed == nil && mayIdle(spec, &record) && t.attempt.activity.idle(record.Idle)
		s.fleet = t.roster.fleet()
	}
	s.started, s.outdated = t.attempt.started, record.Group && s.report.Table < t.store.Census(t.name).Revision
	t.attempt.started = s.started || cmp.Or(s.report.State, transport.Unknown) != transport.Unknown
	s.overdue = record.Retiring && time.Since(t.attempt.retiringSince) > suspendTimeout
	if s.joins != s.fleet.joins && unparsed == nil && t.seen.knownAdvisor().Recovering() {
		s.joins = s.fleet.joins // Moving tasks to a new worker can wait until it has caught up.
	}
	s.resting = time.Now().Before(t.setbacks.retryAt)
	return s
}

func (t *tender) start(s *situation, job transport.Job, addresses map[string]string) error {
	t.changing.Lock() // Whoever committed the attempt has then put it on the roll.
	index := t.roster.roll.latest()
	t.changing.Unlock()
	ctx, cancel := t.calls()
	defer cancel()
	_, err := transport.Start.Do(ctx, t.node, addresses[s.record.Lead], transport.Assignment{
		Job: job, Index: index, Definition: s.record.Definition, Plan: s.record.Plan, Group: s.record.Group,
		Addresses: addresses, Store: t.store.Settings().Store, From: s.record.Checkpoint,
	})
	if err != nil && !errors.Is(err, transport.ErrUnreachable) {
		s.report.Problem = fmt.Sprintf("%s would not start it: %v", s.record.Lead, err)
		return t.restart(s)
	}
	t.attempt.started = err == nil
	return err
}

// send gives the lead its plan. If it keeps refusing, a new attempt takes the plan from the start.
func (t *tender) send(ctx context.Context, s *situation, replan transport.Replan) error {
	_, err := transport.Apply.Do(ctx, t.node, replan.Addresses[s.record.Lead], replan)
	if err == nil {
		t.attempt.refusals = 0
	} else if t.attempt.refusals++; t.attempt.refusals >= mostRefusals {
		s.report.Problem = fmt.Sprintf("%s would not take plan %d: %v", s.record.Lead, replan.Plan.Epoch, err)
		return t.restart(s)
	}
	return err
}

func (t *tender) conclude(record raftstore.Pipeline, action, reason string) error {
	return t.exclusively(func() error { return t.put(t.term, record, raftstore.Decision{Action: action, Reason: reason}) })
}

// purge deletes a pipeline's blobs, once the workers have been told to write no more.
func (t *tender) purge(record raftstore.Pipeline) error {
	t.roster.probe(t.term)
	blobs, err := t.blobs()
	if err == nil && record.Group {
		err = t.bequeath(blobs)
	}
	if err == nil {
		err = blob.DeleteAll(t.term, blobs, t.id+"/")
	}
	if err != nil {
		return fmt.Errorf("cannot delete its checkpoints: %w", err)
	}
	if t.forget(); record.Definition.Code.ModuleHash() != "" {
		defer t.sweepModules(t.term)
	}
	return t.exclusively(func() error {
		if record.Wanted != raftstore.WantDeleted {
			record.ID, record.Discarded = raftstore.NewID(), false // The name of a deleted blob cannot be used again.
			record.Stays, record.AsMember = nil, nil
			return t.put(t.term, record)
		}
		defer t.changed.raise()
		return t.store.Delete(t.term, t.id)
	})
}
