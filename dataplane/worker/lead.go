package worker

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

const (
	// observeWithin bounds the wait for the measurements of a frozen worker.
	observeWithin = time.Second
	// handoverWithin is how long a spool goes on accepting for a pipeline whose next attempt has not come here.
	handoverWithin = 10 * time.Second
	// orphanedAfter is how long the copy of a trial outlasts the last word from a leader.
	orphanedAfter = 10 * time.Second
)

// ledJob is a job that this worker leads, from its assignment until the leader has moved on.
type ledJob struct {
	id    transport.Job
	index uint64
	// abandon aborts it, and suspend stops it, even while it starts.
	abandon, suspend context.CancelFunc
	// edit is the revision that it is suspended for, if this worker is to lead that too.
	edit atomic.Pointer[pipeline.Definition]
	// running is set once it has started.
	running  atomic.Pointer[dataplane.Job]
	warnings warnings
	// stirred says that something has happened since the last observation, and silent that nothing had before that one.
	stirred, silent atomic.Bool
	// table is the revision of a group's members that is in force, and refresh asks for a later one.
	table   atomic.Uint64
	refresh chan chan<- struct{}
	// merging says that it is being merged into an older group, or waits its turn for that.
	merging atomic.Bool
	// outcome and endedAt are set before done is closed.
	done    chan struct{}
	outcome transport.Report
	endedAt time.Time
}

// Dismiss implements roll.Job.
func (l *ledJob) Dismiss() {
	if l.abandon(); l.Ended() {
		l.stirred.Store(false)
	}
}

// Ended implements roll.Job.
func (l *ledJob) Ended() bool {
	select {
	case <-l.done:
		return true
	default:
		return false
	}
}

// mayGoOn reports whether the pipeline runs here or, after an interruption or an edit, is likely to again.
func (l *ledJob) mayGoOn(wantedAttempt, index uint64) bool {
	if !l.Ended() || index < l.index {
		return true
	}
	expected := l.outcome.State == transport.Interrupted || l.edit.Load() != nil
	return expected && (wantedAttempt == l.id.Attempt || time.Since(l.endedAt) < handoverWithin)
}

// successor returns the edit, or nil.
func (l *ledJob) successor() (spec *pipeline.Spec) {
	if edit := l.edit.Load(); edit != nil {
		spec, _ = edit.Parse() // Its own attempt tells why it does not parse.
	}
	return spec
}

func (w *Worker) start(_ context.Context, assignment transport.Assignment) (transport.Empty, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	earlier := w.roll.Latest(assignment.Pipeline)
	job := &ledJob{id: assignment.Job, index: assignment.Index, refresh: make(chan chan<- struct{}), done: make(chan struct{})}
	if w.open.Err() != nil || !w.roll.Assign(&assignment, job) {
		return transport.Empty{}, w.open.Err()
	}
	wanted, abandon := context.WithCancel(w.open)
	reading, suspend := context.WithCancel(context.Background())
	job.abandon, job.suspend = abandon, suspend
	w.unsettle(job)
	if assignment.Definition.Rehearsal != nil {
		w.busy.Go(func() { w.endWithoutLeader(job) })
	}
	w.busy.Go(func() {
		// The job's memory is let go only once it is known to have ended.
		defer job.running.Store(nil)
		defer close(job.done)
		defer w.unsettle(job)
		if earlier != nil {
			// It has to let go of its sources and sinks first.
			earlier.abandon()
			<-earlier.done
			earlier.stirred.Store(false)
		}
		err := w.lead(wanted, reading, job, &assignment)
		job.outcome, job.endedAt = outcome(job.running.Load(), err, wanted.Err() != nil), time.Now()
		job.outcome.Table = job.table.Load()
		w.log.Info("job ended", "pipeline", assignment.Definition.Name, "attempt", assignment.Attempt,
			"state", job.outcome.State, "problem", job.outcome.Problem)
	})
	return transport.Empty{}, nil
}

// endWithoutLeader watches over the copy of a trial. With no leader, nobody would make it yield to a pipeline.
func (w *Worker) endWithoutLeader(job *ledJob) {
	for {
		select {
		case <-job.done:
			return
		case <-time.After(orphanedAfter / 2):
			if !recently(w.pinged.Load(), orphanedAfter) {
				job.abandon()
			}
		}
	}
}

// unsettle is told when a job starts, and when it ends.
func (w *Worker) unsettle(job *ledJob) {
	w.unsettled.Store(time.Now().UnixNano())
	w.watcher.stir(job)
}

// lead runs a job for as long as it is wanted, and has it read for as long as reading lasts.
func (w *Worker) lead(wanted, reading context.Context, led *ledJob, assignment *transport.Assignment) error {
	store, err := w.store(assignment.Store)
	if err != nil {
		return err
	}
	commit := func(ctx context.Context, commitment transport.Commitment) (stale bool, err error) {
		commitment.Job, commitment.Table = led.id, led.table.Load()
		verdict, err := ask(ctx, w.servers, transport.Commit, commitment)
		return verdict.Stale, err
	}
	options := dataplane.Options{
		Stdout: os.Stdout, Active: func() { w.watcher.stir(led) },
		Checkpoints: &dataplane.Checkpoints{
			Job: led.id, Store: store, From: assignment.From, Interval: dataplane.CommitInterval, Spools: w.spools, CommitGroup: commit,
			Commit: func(ctx context.Context, checkpoint pipeline.Checkpoint) (stale bool, err error) {
				return commit(ctx, transport.Commitment{Checkpoint: checkpoint})
			},
		},
	}
	if assignment.Group {
		table, err := w.readTable(wanted, led.id, 0)
		if err != nil {
			return err
		}
		options.Members = &table
		led.table.Store(table.Revision)
	}
	job, err := w.host.Lead(wanted, assignment, options)
	if err != nil {
		return err
	}
	w.log.Info("leading a job", "pipeline", assignment.Definition.Name, "attempt", led.id.Attempt,
		"checkpoint", assignment.From.Number)
	led.running.Store(job)
	defer context.AfterFunc(wanted, func() { job.Abort(wanted.Err()) })()
	defer context.AfterFunc(reading, func() { job.StopFor(led.successor()) })()
	if assignment.Group {
		following, stop := context.WithCancel(wanted)
		defer stop()
		w.busy.Go(func() { w.followTable(following, led, job) })
	}
	return job.Wait()
}

// outcome reports on a job that has ended. job is nil if it never started.
func outcome(job *dataplane.Job, err error, abandoned bool) transport.Report {
	var report transport.Report
	if job != nil {
		report.Observation.Records, report.Warnings = job.Records(), job.Warnings()
	}
	interruption, interrupted := errors.AsType[*transport.Interruption](err)
	switch {
	case err == nil && job.Finished():
		report.State = transport.Finished
	case err == nil:
		report.State = transport.Suspended
	case interrupted:
		report.State, report.Problem, report.Unreachable = transport.Interrupted, err.Error(), interruption.Worker
	case abandoned || errors.Is(err, dataplane.ErrSuperseded):
		report.State, report.Problem = transport.Interrupted, dataplane.ErrSuperseded.Error()
	case connector.MayPass(err):
		report.State, report.Problem = transport.Interrupted, err.Error()
	default:
		report.State, report.Problem = transport.Failed, err.Error()
	}
	return report
}
