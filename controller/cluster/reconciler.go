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
	"github.com/tsalps/tsalps/transport"
)

// suspendTimeout is how long a job has for its last checkpoint. The next attempt then starts from the one before.
const suspendTimeout = 30 * time.Second

// mostRefusals is how often in a row a lead may fail to take a plan.
const mostRefusals = 5

// reconciler keeps one pipeline as the log wants it. Only its own goroutine uses the fields after seen.
type reconciler struct {
	*leader
	name, id   string
	wake       chan struct{}
	prediction prediction[time.Duration]
	rejects    lastRejects
	pace       pace
	// idle is that of the record at the last turn.
	idle atomic.Bool
	// table is the latest revision of a group's members that has been in force. ailing says that some of them are sick.
	table  atomic.Uint64
	ailing atomic.Bool
	// parting is what a deleted pipeline may have left behind on Flink.
	parting atomic.Pointer[string]
	seen    observed

	// situation is the latest. It lies here so that a turn need not allocate one.
	situation situation
	attempt   attempt
	// joins is that of the fleet on which the pipeline was last placed.
	joins   uint64
	backoff backoff
	// failedAt is when the last attempt broke, until the next has been observed.
	failedAt time.Time
	// admitted is when it took a place among those that are starting, if it has one.
	admitted time.Time
	heat     grouping.HotMembers
	tuner    tuner
	// flink is nil until a pipeline on Flink has had a turn.
	flink *flink.Reconciler
}

// attempt is what this leader has seen of the live attempt.
type attempt struct {
	number           uint64
	started, advised bool
	retiringSince    time.Time
	chase            grouping.CatchUp
	refusals         int
	activity         activity
	// heardAt is when it last reported its work, and doubtedAt when the first look after that began.
	heardAt, doubtedAt time.Time
}

// hear takes a report of the attempt's lead.
func (a *attempt) hear(report *transport.Report) {
	if a.activity.observe(&report.Observation); report.State == transport.Running && len(report.Observation.Stages) > 0 {
		a.heardAt, a.doubtedAt = time.Now(), time.Time{}
	}
}

// brokeAt estimates when an attempt that had been heard from broke. A worker's death wakes the reconciler at once.
func (a *attempt) brokeAt() time.Time { return cmp.Or(a.doubtedAt, a.heardAt) }

func newReconciler(l *leader, record raftstore.Pipeline) *reconciler {
	return &reconciler{leader: l, name: record.Definition.Name, id: record.ID, wake: make(chan struct{}, 1)}
}

// run returns when the pipeline is gone or the term has ended.
func (r *reconciler) run() {
	defer r.forget()
	defer r.leaveQueue()
	defer r.endTuner()

	for r.term.Err() == nil {
		record, _ := r.store.Pipeline(r.name)
		if record.ID != r.id {
			return
		}
		r.idle.Store(record.Idle)
		r.reconcileTuner(record)
		err := cmp.Or(r.queuedTurn(record), r.save(record))

		if err != nil && !errors.Is(err, raftstore.ErrStale) && !lostLeadership(err) && r.term.Err() == nil {
			r.seen.complain(err.Error())
		}
		untilTick, cancel := context.WithTimeout(r.term, controller.UntilTick(r.intervalFor(&record)))
		r.threads.Receive(untilTick, r.wake)
		cancel()
	}
}

// save stores what ALPS has learnt, if that is due.
func (r *reconciler) save(record raftstore.Pipeline) error {
	advisor := r.seen.knownAdvisor()
	if advisor == nil || record.Wanted == raftstore.WantDeleted || record.Idle && r.attempt.activity.silent {
		return nil
	}
	return advisor.Save(r.term, record.Phase == raftstore.Stopped || record.Phase == raftstore.Failed)
}

// forget removes the pipeline's metrics, and lets go of any job on Flink.
func (r *reconciler) forget() {
	if r.flink != nil {
		r.flink.Close()
	}
	if advisor := r.seen.knownAdvisor(); advisor != nil {
		advisor.Forget()
	}
}

// turn takes one step. A step that commits wakes the reconciler for the next.
func (r *reconciler) turn(record raftstore.Pipeline) error {
	if spec, advisor, err := r.advisorOf(record); err == nil && spec.Flink != nil {
		return r.reconcileOnFlink(record, spec, advisor)
	}
	if record.Group {
		if changed, err := r.followMembers(record); changed {
			return err
		}
	}
	calls, cancel := r.forCalls()
	defer cancel()
	s := r.look(calls, record)
	return cmp.Or(r.take(calls, s), r.reconcileMembers(calls, s))
}

// forCalls returns the context for calls to workers. None may keep the reconciler waiting on one that is known to be lost.
func (r *reconciler) forCalls() (context.Context, context.CancelFunc) {
	return context.WithTimeout(r.roster.losses.next(r.term), callTimeout)
}

// look asks the lead, unless the attempt is known to be broken.
func (r *reconciler) look(ctx context.Context, record raftstore.Pipeline) *situation {
	if r.attempt.number != record.Attempt || !record.Live() {
		r.attempt = attempt{number: record.Attempt}
	}
	if record.Wanted != raftstore.WantRunning || record.Phase == raftstore.Failed {
		r.failedAt = time.Time{}
	}
	r.attempt.doubtedAt = cmp.Or(r.attempt.doubtedAt, time.Now())
	if record.Retiring && r.attempt.retiringSince.IsZero() {
		r.attempt.retiringSince = time.Now()
	}
	s := &r.situation
	*s = situation{record: record, fleet: r.roster.fleet(), joins: r.joins, expired: record.ExpiredPin(r.store.Now())}
	spec, unparsed := r.parse(record)
	s.handsOff = unparsed == nil && r.handsOff(spec)
	if record.Live() && s.fleet.Missing(record.Crew) == "" {
		lead, _ := s.fleet.Find(record.Lead)
		var err error
		if s.report, err = r.calls.observe(ctx, lead.Address, record.Job()); err != nil {
			r.seen.miss(record.Attempt, fmt.Sprintf("its lead %s does not report: %v", record.Lead, err))
			r.roster.probe(r.term, record.Lead)
			r.attempt.activity.silent = false
		} else {
			r.seen.note(record, &s.report)
			r.attempt.hear(&s.report)
		}
		s.idle = unparsed == nil && mayIdle(spec, &record) && r.attempt.activity.idle(record.Idle)
		s.fleet = r.roster.fleet()
	}
	s.started, s.outdated = r.attempt.started, record.Group && s.report.Table < r.store.Census(r.name).Revision
	r.attempt.started = s.started || cmp.Or(s.report.State, transport.Unknown) != transport.Unknown
	s.overdue = record.Retiring && time.Since(r.attempt.retiringSince) > suspendTimeout
	if s.joins != s.fleet.Joins && unparsed == nil && r.seen.knownAdvisor().Recovering() {
		s.joins = s.fleet.Joins // Moving tasks to a new worker can wait until it has caught up.
	}
	if record.Phase == raftstore.Pending && !record.Live() {
		r.backoff.retryAt = time.Time{} // An edit or a start may have removed the cause.
	}
	s.resting = time.Now().Before(r.backoff.retryAt)
	return s
}
