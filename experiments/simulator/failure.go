package simulator

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// margin is the seconds before a checkpoint counts at which a failure is worst.
const margin = 1e-4

// Recovery is a failure, and the time from it until the backlog was gone.
type Recovery struct {
	At time.Time
	// Took is the time so far if that has yet to happen.
	Took time.Duration
}

// failure is the state of the latest.
type failure struct {
	// at is in seconds since the start. The job is down until it runs again, and the failure open until it has caught up.
	at         float64
	down, open bool
	// replay is the records that have yet to be read a second time.
	replay  float64
	restore pipeline.Restore
	past    []Recovery
}

// serve returns the records that are read again within so many seconds, and the time that takes.
func (f *failure) serve(seconds, capacity float64) (records, took float64) {
	if f.replay == 0 || capacity == 0 {
		return 0, 0
	}
	records = min(f.replay, seconds*capacity)
	f.replay -= records
	return records, records / capacity
}

// UntilWorst returns the seconds until just before a checkpoint counts or, if none is under way, until just after one is cut.
func (e *Engine) UntilWorst() float64 {
	if s := &e.saver; s.countsAt > 0 {
		return max(s.countsAt-margin/2-e.now, 0)
	}
	return max(e.saver.cutAt-e.now, 0) + margin/2
}

// Fail loses a worker of a job that takes checkpoints. It goes on from the last, under plan.
func (e *Engine) Fail(plan pipeline.Plan) {
	f, s, truth := &e.failure, &e.saver, e.world.Checkpoints
	f.past = append(e.Recoveries(), Recovery{At: e.start.Add(duration(e.now))})
	f.at, f.down, f.open, f.replay = e.now, true, true, f.replay+s.uncovered
	// No two restores take quite the same time.
	took := duration(truth.Keys*truth.RowRestore) + time.Duration(len(f.past))
	f.restore = pipeline.Restore{Rows: int64(truth.Keys), Bytes: int64(truth.Keys * truth.RowBytes), Took: took}
	s.uncovered, s.stalledUntil, s.savingUntil, s.countsAt = 0, 0, 0, 0
	e.next, e.paid, e.pauseAt, e.resumeAt = &plan, e.world.paidFor(plan), e.now, e.now+(truth.Start+took).Seconds()
}

// Down reports whether the job stands still after a failure, and so cannot be observed.
func (e *Engine) Down() bool { return e.failure.down }

// SinceFailure returns the time since the latest.
func (e *Engine) SinceFailure() time.Duration { return duration(e.now - e.failure.at) }

// Recoveries returns those of all failures so far.
func (e *Engine) Recoveries() []Recovery {
	f := &e.failure
	if f.open {
		f.past[len(f.past)-1].Took = e.SinceFailure()
	}
	return f.past
}

// resume is told that a plan has come into force. A new attempt reports nothing of the time before it.
func (e *Engine) resume() {
	if e.failure.down {
		e.failure.down, e.interval, e.report.at, e.saver.lastCut = false, interval{}, e.now, e.now
	}
	e.scheduleCheckpoint()
}

// caughtUp ends the recovery, and has a checkpoint cover it.
func (e *Engine) caughtUp(at float64) {
	f := &e.failure
	f.open, f.past[len(f.past)-1].Took, e.saver.cutAt = false, duration(at-f.at), at
}
