package step

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// An ordered step has two sides of partials: the records that wait for the frontier, and each key's state.
const waiting, standing = 0, 1

// ordered is a keyed step that hands each key's records to a Logic, in order, with a state and a timer.
//
// A state is a partial like a record, so the engine moves, saves and spills both alike. Each new
// state is journalled, and a restore only picks the latest, so a Logic need not be deterministic.
type ordered struct {
	*pipeline.Ordering
	logic Logic
	step  *pipeline.Step
	form  *statemgr.Form
	// values is how many travel with a record, after those that order it.
	values int
	// lenient takes a late record at the watermark that it met, in place of rejecting it.
	lenient bool
	// lag is that of its Schedule, and stamp what it marks its states with.
	lag   time.Duration
	stamp int
}

// newOrdered returns an ordered step whose Logic prepares values of these types.
func newOrdered(step *pipeline.Step, ordering *pipeline.Ordering, values []record.Type, logic Logic) *Keyed {
	return (&ordered{Ordering: ordering, logic: logic, step: step}).keyed(values)
}

func (o *ordered) keyed(values []record.Type) *Keyed {
	step := o.step
	keyed := &Keyed{Operator: o, Schedule: Schedule{Trigger: ByPosition, Eager: true}}
	if !o.ByInput {
		keyed.Schedule = byWatermark(step, Schedule{})
	}
	var keys []record.Type
	for _, column := range o.By {
		keys, keyed.Keys = append(keys, step.Input[column].Type), append(keyed.Keys, step.Input[column])
	}
	order := []record.Type{timeValue: record.Time, recordValue: record.Int, partValue: record.Int}
	sides := [][]record.Type{waiting: slices.Concat(order, values), standing: {record.String}}
	o.values, o.form = len(values), statemgr.NewRecordForm(keys, sides, statemgr.SeriesLayout{}, !step.Endless)
	o.stamp, keyed.Form, keyed.Rewrites, keyed.Listens = stampOf(o.Ordering), o.form, true, !o.ByInput
	keyed.Lag, keyed.ordered = o.lag, o
	return keyed
}

// orderedNeeds returns what every ordered step needs of its input. The Logic's fields are yet to be added.
func orderedNeeds(step *pipeline.Step, ordering *pipeline.Ordering) Needs {
	input := Needs{Columns: make([]bool, len(step.Input)), Times: true, Positions: true, Lines: true}
	input.use(ordering.By)
	return input
}

func (o *ordered) Lift(_ int, input *record.Batch, task Context) record.Batch {
	arena := task.Arena()
	order := input.Order(arena)
	order[timeValue].Type = record.Time
	places, sorted := order[recordValue].Ints, verdict{}
	if !o.ByInput {
		times := input.Times
		if o.lenient {
			times, sorted = notLate(input, arena), judgeLeniently(input, 0)
		} else {
			sorted = judgeStrictly(input, 0)
		}
		order[timeValue].Ints, places = times, placesInTime(times, input.Watermarks, arena)
	}
	prepared, failures := o.logic.Prepare(input, arena)
	sorted.failed = append(sorted.failed, failures...)

	values := arena.Columns(firstField + o.values)
	copy(values[copy(values, order):], prepared)
	keys := o.keysAt(Arrange(input.Columns, o.By, arena), places, arena)
	partials := record.Batch{Rows: input.Rows, Columns: o.form.LiftRecords(waiting, keys, values, arena), Arrival: input.Arrival}
	return sorted.enforce(o.step, 0, input, &partials, task)
}

func (o *ordered) keysAt(keys []record.Column, places []int64, arena *record.Arena) []record.Column {
	return append(append(arena.Columns(len(o.form.Keys))[:0], keys...), record.Column{Type: record.Time, Ints: places})
}

// placesInTime returns what the frontier has to pass for each record to be due. One that came before the watermark
// reached its time is ahead of all that come after, so it need not wait for the watermark to move once more.
func placesInTime(times, watermarks []int64, arena *record.Arena) []int64 {
	if watermarks == nil {
		return times
	}
	places := arena.Ints(len(times))
	for row, instant := range times {
		if places[row] = instant; watermarks[row] < instant {
			places[row]--
		}
	}
	return places
}

func (o *ordered) Emit(held *statemgr.Store, turn Turn) {
	w := &round{ordered: o, turn: turn, frontier: turn.To, now: turn.To}
	w.visit = Visit{Task: turn.Task, Write: turn.Write, Heard: turn.Heard}
	if !o.ByInput {
		w.visit.Write = w.writeInTime
	}
	switch {
	case o.ByInput:
		w.now = record.NoTime
	case turn.Heard.Known:
		if w.now = turn.Heard.Until; turn.To != statemgr.End {
			w.frontier = w.now
		}
	case turn.To == statemgr.End:
		w.now = turn.From
	}
	for series, keys := range held.Due(w.frontier, turn.Task.Arena()) {
		w.attend(series, keys)
	}
}
