package simulator

import (
	"cmp"
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// usualInterval is the time between two checkpoints where the plan sets none.
	usualInterval = time.Second
	// behindInterval is the most seconds between two while a recovery catches up.
	behindInterval = 5.0
	// savingCores is what a checkpoint takes from the stages that compute while it is saved.
	savingCores = 0.5
)

// Checkpoints is what a checkpoint costs, and what going back to one does.
type Checkpoints struct {
	// Records fall evenly on Keys rows of state, of RowBytes each. A checkpoint saves the rows that have changed.
	Keys, RowBytes float64
	// Each holds all records up for Stall, then takes Work of a core, and counts after a further Store.
	Stall, Work, Store time.Duration
	// RowStall and RowWork are the seconds that each changed row adds.
	RowStall, RowWork float64
	// After a failure the job stands still for Start, and for RowRestore seconds for each row.
	Start      time.Duration
	RowRestore float64
}

// saver takes the checkpoints. Its times are in seconds since the start.
type saver struct {
	// cutAt is when the next begins, and lastCut when the last did.
	cutAt, lastCut float64
	// The one under way, if countsAt is not 0, covers so many records and costs that.
	stalledUntil, savingUntil, countsAt float64
	covers                              float64
	cost                                pipeline.CheckpointObservation
	// uncovered is the records that have been read since coveredAt, the cut of the last that counts.
	uncovered, coveredAt float64

	count       int
	work, bytes float64
}

func (e *Engine) checkpointInterval() float64 {
	interval := cmp.Or(e.plan.Settings.Checkpoint, usualInterval)
	if flink := e.world.Flink; flink != nil && flink.Checkpoint > 0 {
		interval = min(cmp.Or(e.plan.Settings.Checkpoint, flink.Checkpoint), flink.Checkpoint)
	}
	if e.failure.open {
		return min(interval.Seconds(), behindInterval)
	}
	return interval.Seconds()
}

func (e *Engine) scheduleCheckpoint() {
	e.saver.cutAt = max(e.saver.lastCut+e.checkpointInterval(), e.now)
}

func (e *Engine) nextCheckpointEvent() float64 {
	switch s := &e.saver; {
	case e.world.Checkpoints == nil || e.paused():
		return math.Inf(1)
	case s.countsAt == 0:
		return max(s.cutAt, e.now)
	case e.now < s.stalledUntil-instant:
		return s.stalledUntil
	case e.now < s.savingUntil-instant:
		return s.savingUntil
	default:
		return max(s.countsAt, e.now)
	}
}

// checkpoint ends the one under way, and begins the next, if it is time. A job that has read nothing new takes none.
func (e *Engine) checkpoint() {
	s, truth := &e.saver, e.world.Checkpoints
	if truth == nil || e.paused() {
		return
	}
	if seen := &e.interval.checkpoints; s.countsAt > 0 && e.now >= s.countsAt-instant {
		seen.Count, seen.Written = seen.Count+1, seen.Written+s.cost.Written
		seen.Stall, seen.Work, seen.Took = seen.Stall+s.cost.Stall, seen.Work+s.cost.Work, seen.Took+s.cost.Took
		s.uncovered, s.coveredAt, s.countsAt = s.uncovered-s.covers, s.lastCut, 0
	}
	if s.countsAt > 0 || e.now < s.cutAt-instant {
		return
	}
	s.lastCut = e.now
	if e.scheduleCheckpoint(); s.uncovered < crumb {
		return
	}
	changed := 0.0
	if truth.Keys > 0 {
		changed = -truth.Keys * math.Expm1(-s.uncovered/truth.Keys)
	}
	stall, work := truth.Stall.Seconds()+changed*truth.RowStall, truth.Work.Seconds()+changed*truth.RowWork
	took := stall + work + max(truth.Store.Seconds(), margin)
	s.covers, s.stalledUntil, s.savingUntil, s.countsAt = s.uncovered, e.now+stall, e.now+stall+work, e.now+took
	s.cost = pipeline.CheckpointObservation{
		Written: int64(changed * truth.RowBytes), Stall: duration(stall), Work: duration(work), Took: duration(took),
	}
	s.count, s.work, s.bytes = s.count+1, s.work+work, s.bytes+changed*truth.RowBytes
}

func (e *Engine) observeCheckpoints() {
	r, s, truth := &e.report, &e.saver, e.world.Checkpoints
	if r.Checkpoints = nil; truth == nil {
		return
	}
	seen := &r.checkpoints
	*seen, r.Checkpoints, r.Restore = e.interval.checkpoints, seen, e.failure.restore
	seen.Age, seen.Replay = duration(e.now-s.coveredAt), int64(s.uncovered)
	seen.Rows, seen.Bytes = int64(truth.Keys), int64(truth.Keys*truth.RowBytes)
	if flink := e.world.Flink; flink != nil {
		seen.Longest = flink.Checkpoint
		r.Failover = &pipeline.Failover{Start: truth.Start, Slots: pipeline.MaxFlinkParallelism}
		if count := len(e.failure.past); count > 0 {
			r.Failover.Last = pipeline.Outage{At: e.failure.past[count-1].At, Start: truth.Start, Lost: true}
		}
	}
}
