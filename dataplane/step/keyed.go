package step

import (
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// Keyed is a step that keeps state by key. The state is partials, which any task may
// gather and the engine moves and saves, so an operator has only the two ends to supply.
type Keyed struct {
	Operator
	Form *statemgr.Form
	// Keys are the first columns of a partial, as the user knows them.
	Keys record.Schema
	Schedule
	// InCode adds up the nanoseconds that this worker's tasks spend in a user's operator. It is nil for other steps.
	InCode *atomic.Int64
	// ordered is nil unless the step takes its records in order.
	ordered *ordered
}

// Operator is the two ends of a keyed step. It never changes, and all tasks share it.
type Operator interface {
	// Lift returns a partial for each record of one side that it does not reject. It
	// runs before the exchange, while it is still known where each came from.
	Lift(side int, input *record.Batch, task Context) record.Batch
	// Emit writes the rows that are due, and forgets what no later row needs. held has all that lies before the frontier.
	// What it leaves may depend on the partials and the frontier, but not on the turns that led there.
	Emit(held *statemgr.Store, turn Turn)
}

// Turn is one move of a step's frontier, which ends at statemgr.End.
type Turn struct {
	From, To int64
	Task     Context
	// Write is nil after a restore, when the rows up to the frontier have been written before and are only to be forgotten.
	Write Consumer
	// Journal takes the partials that the turn has added to the store, if the step Rewrites. It is nil without checkpoints.
	Journal Consumer
	// Heard is what the sources have shown of their activity, if the step Listens.
	Heard Heard
}

// Trigger is what gives a keyed step a turn before its input ends.
type Trigger uint8

// The triggers. The frontier follows the watermark or the position in the input, and else stands still.
const (
	AtEnd Trigger = iota
	ByInterval
	ByWatermark
	ByPosition
)

// Schedule says when a keyed step has rows to write.
type Schedule struct {
	Trigger  Trigger
	Interval time.Duration
	// Boundary returns the last end of a window that a watermark has reached. It is nil if rows can fall due at any instant.
	Boundary func(watermark int64) int64
	// Eager is set if a record may make rows due as soon as it comes.
	Eager bool
	// Lag is how far behind the watermark the event time of a row that is yet to be written can be.
	Lag time.Duration
	// Rewrites is set if a turn adds partials of its own, which a checkpoint after the turn has to save.
	Rewrites bool
	// Listens is set if the step has to know when its sources have had records, whatever became of those. See Pulse.
	Listens bool
	// Patience is how long the sources of a step that listens may be silent before they are down, or 0 if that is of no matter.
	Patience time.Duration
}

// Frontier returns how far a step can go at a watermark, if the rows that come to it can be so far behind that.
func (s *Schedule) Frontier(watermark int64, behind time.Duration) int64 {
	if watermark = Shift(watermark, -behind); s.Boundary != nil {
		return s.Boundary(watermark)
	}
	return watermark
}

// NewKeyed prepares a step, and returns nil if it is not keyed.
func NewKeyed(step *pipeline.Step) *Keyed {
	if kind, ok := kindOf(step).(keyedKind); ok {
		return kind.keyed(step)
	}
	return nil
}

// byWatermark is the schedule of a step that goes by event time. Input that ends has no watermark.
func byWatermark(step *pipeline.Step, schedule Schedule) Schedule {
	if !step.Endless {
		return Schedule{}
	}
	schedule.Trigger = ByWatermark
	return schedule
}

// verdict lists the rows of a batch that a keyed step cannot take.
type verdict struct{ failed, late []record.Failure }

// enforce rejects those rows of input, and returns the partials of the others.
func (v verdict) enforce(step *pipeline.Step, side int, input, partials *record.Batch, task Context) record.Batch {
	if len(v.failed) == 0 && len(v.late) == 0 {
		return *partials
	}
	failed, schema := record.InOrder(v.failed), step.Inputs()[side]
	task.Reject(step, schema, input, failed)
	task.RejectLate(step, schema, input, except(v.late, failed))
	return without(partials, record.InOrder(append(failed, v.late...)), task.Arena())
}

// except returns the failures of the rows that are not among others. Both are in order.
func except(failures, others []record.Failure) []record.Failure {
	var kept []record.Failure
	for _, failure := range failures {
		for len(others) > 0 && others[0].Row < failure.Row {
			others = others[1:]
		}
		if len(others) == 0 || others[0].Row != failure.Row {
			kept = append(kept, failure)
		}
	}
	return kept
}
