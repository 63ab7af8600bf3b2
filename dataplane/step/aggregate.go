package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// aggregation is what all kinds of aggregate share. The key of a partial is the step's
// key and then, with a window, the partial's place: its pane, or its position in the input.
type aggregation struct {
	*pipeline.Aggregate
	step *pipeline.Step
	form *statemgr.Form
}

func (a *aggregation) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	timed := a.Window.Timed() || a.TTL > 0
	ordered := slices.ContainsFunc(a.Compute, func(call expression.Aggregate) bool { return call.Function.Ordered() })
	input.Times, input.Positions, input.Lines = timed || ordered, a.Window.Count > 0 || ordered, timed
	input.use(a.By)
	for _, call := range a.Compute {
		if call.Argument != nil {
			input.evaluate(call.Argument)
		}
	}
	return []Needs{input}
}

func (a *aggregation) keyed(step *pipeline.Step) *Keyed {
	a.step = step
	keyed := &Keyed{Keys: step.Output[:len(a.By)]}
	layout := statemgr.Layout{Routed: len(a.By), Coarse: !step.Endless}
	for _, field := range keyed.Keys {
		layout.Keys = append(layout.Keys, field.Type)
	}
	switch window := a.Window; {
	case window.Count > 0:
		keyed.Operator, keyed.Schedule = newCounting(a, &layout)
	case window.Gap > 0:
		keyed.Operator, keyed.Schedule = newSessions(a, &layout)
	case window.Slide < window.Size:
		keyed.Operator, keyed.Schedule = newSliding(a, &layout)
	case window.Size > 0:
		keyed.Operator, keyed.Schedule = newTumbling(a, &layout)
	case a.TTL > 0:
		keyed.Operator, keyed.Schedule = newExpiring(a, &layout)
	default:
		keyed.Operator, layout.TracksChanges = totals{a}, step.Endless
		if step.Endless {
			keyed.Schedule = Schedule{Trigger: ByInterval, Interval: a.Emit}
		}
	}
	results := step.Output[len(step.Output)-len(a.Compute):]
	for i, call := range a.Compute {
		declared := statemgr.Aggregate{Name: results[i].Name, Function: call.Function, Parameter: call.Parameter, Code: call.Code}
		if call.Argument != nil {
			declared.Argument = call.Argument.Type()
		}
		// In a group, two arguments that are spelled alike may have other literals for each member.
		if call.Argument != nil && !step.Input.HasMember() {
			declared.Expression = call.Argument.String()
		}
		layout.Aggregates = append(layout.Aggregates, declared)
	}
	a.form = statemgr.NewForm(layout)
	keyed.Form = a.form
	return keyed
}

// lift makes the partials. extra holds the keys that a window adds, and then the arguments of the window's own aggregates.
func (a *aggregation) lift(input *record.Batch, task Context, sorted verdict, extra ...record.Column) record.Batch {
	arena := task.Arena()
	keys, arguments := arena.Columns(len(a.form.Keys)), arena.Columns(len(a.form.Aggregates))
	for i, column := range a.By {
		keys[i] = input.Columns[column]
	}
	own := copy(arguments, extra[copy(keys[len(a.By):], extra):])
	var (
		order  []record.Column
		failed []record.Failure
	)
	for i, call := range a.Compute {
		if call.Argument != nil {
			column, failures := call.Argument.Eval(input, arena)
			arguments[own+i], failed = column, append(failed, failures...)
		}
		if call.Function.Ordered() && order == nil {
			order = input.Order(arena)
		}
	}
	sorted.failed = append(failed, sorted.failed...)
	partials := record.Batch{Rows: input.Rows, Columns: a.form.Lift(keys, arguments, order, arena), Arrival: input.Arrival}
	return sorted.enforce(a.step, 0, input, &partials, task)
}

// bounds are the windows of some rows. All are nil for rows that have no event time.
type bounds struct{ starts, ends, times []int64 }

// write turns concluded partials into rows.
func (a *aggregation) write(partials *record.Batch, windows bounds, turn Turn) {
	if turn.Write == nil {
		return
	}
	arena := turn.Task.Arena()
	output := record.Batch{Rows: partials.Rows, Columns: arena.Columns(len(a.step.Output))[:0], Times: windows.times}
	output.Columns = append(output.Columns, partials.Columns[:len(a.By)]...)
	if windows.starts != nil {
		output.Columns = append(output.Columns,
			record.Column{Type: record.Time, Ints: windows.starts}, record.Column{Type: record.Time, Ints: windows.ends})
	}
	results, failures := a.form.Results(partials, arena)
	output.Columns = append(output.Columns, results[len(results)-len(a.Compute):]...)
	if len(failures) > 0 {
		turn.Task.Reject(a.step, a.step.Output, &output, failures)
		output = without(&output, failures, arena)
	}
	turn.Write(&output)
}

// totals is an aggregate with no window.
type totals struct{ *aggregation }

func (t totals) Lift(_ int, input *record.Batch, task Context) record.Batch {
	return t.lift(input, task, verdict{})
}

func (t totals) Emit(held *statemgr.Store, turn Turn) {
	due := held.Conclude
	if t.form.TracksChanges {
		due = held.Changes
	}
	for partials := range due(turn.Task.Arena()) {
		t.write(partials, bounds{}, turn)
	}
}
