package step

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// Aggregation is the two stateless ends of an aggregate step. Lift runs before
// the exchange and turns records into partials, while it is still known where
// each came from. Finish runs at the keys' owner and turns partials into rows.
// The key of a partial is the step's key, then the start of its window.
type Aggregation struct {
	*pipeline.Aggregate
	Form *statemgr.Form
	step *pipeline.Step
}

// NewAggregation prepares a step whose operation is an aggregate.
func NewAggregation(step *pipeline.Step, aggregate *pipeline.Aggregate) *Aggregation {
	var keys []record.Type
	for _, column := range aggregate.By {
		keys = append(keys, step.Input[column].Type)
	}
	if aggregate.Tumble > 0 {
		keys = append(keys, record.Time)
	}
	results := step.Output[len(step.Output)-len(aggregate.Compute):]
	aggregates := make([]statemgr.Aggregate, len(results))
	for i, call := range aggregate.Compute {
		aggregates[i] = statemgr.Aggregate{Name: results[i].Name, Function: call.Function}
		if call.Argument != nil {
			aggregates[i].Argument = call.Argument.Type()
		}
	}
	aggregation := &Aggregation{Aggregate: aggregate, step: step}
	layout := statemgr.Layout{
		Keys: keys, Routed: len(aggregate.By), Aggregates: aggregates, TracksChanges: aggregation.EmitsChanges(),
	}
	if !step.Endless {
		// All windows stay open to the end, so those of one key have to spread like keys.
		layout.Routed, layout.Coarse = len(keys), true
	}
	aggregation.Form = statemgr.NewForm(layout)
	return aggregation
}

// EmitsChanges reports whether the step writes the rows that changed, every Emit.
func (a *Aggregation) EmitsChanges() bool { return a.step.Endless && a.Tumble == 0 }

// windowStarts returns the start of each partial's window.
func (a *Aggregation) windowStarts(partials *record.Batch) []int64 {
	return partials.Columns[len(a.By)].Ints
}

// Lift returns a partial for each record that it does not reject.
func (a *Aggregation) Lift(input *record.Batch, task Context) record.Batch {
	arena := task.Arena()
	keys := arena.Columns(len(a.By) + 1)[:0]
	for _, column := range a.By {
		keys = append(keys, input.Columns[column])
	}
	var failures, late []record.Failure
	arguments := arena.Columns(len(a.Compute))
	for i, call := range a.Compute {
		if call.Argument != nil {
			column, failed := call.Argument.Eval(input, arena)
			arguments[i], failures = column, append(failures, failed...)
		}
	}
	if a.Tumble > 0 {
		starts, timeless := tumble(input.Times, a.Tumble, arena)
		keys, failures = append(keys, starts), record.InOrder(append(failures, timeless...))
		late = lateRows(input, starts.Ints, a.Tumble, failures)
	}
	partials := record.Batch{Rows: input.Rows, Columns: a.Form.Lift(keys, arguments, arena), Arrival: input.Arrival}
	if len(failures) == 0 && len(late) == 0 {
		return partials
	}
	failures = record.InOrder(failures)
	task.Reject(a.step, a.step.Input, input, failures)
	task.RejectLate(a.step, input, late)
	return without(&partials, record.InOrder(append(failures, late...)), arena)
}

// Finish returns the step's output for partials that are complete.
func (a *Aggregation) Finish(partials *record.Batch, task Context) record.Batch {
	arena := task.Arena()
	output := record.Batch{Rows: partials.Rows, Columns: arena.Columns(len(a.step.Output))[:0]}
	output.Columns = append(output.Columns, partials.Columns[:len(a.Form.Keys)]...)
	if a.Tumble > 0 {
		ends := record.NewColumn(record.Time, partials.Rows, arena)
		// A row's event time is the last instant of its window, so it falls in any window that holds that one.
		output.Times = arena.Ints(partials.Rows)
		for row, start := range a.windowStarts(partials) {
			ends.Ints[row], output.Times[row] = start+int64(a.Tumble), start+int64(a.Tumble)-1
		}
		output.Columns = append(output.Columns, ends)
	}
	results, failures := a.Form.Results(partials, arena)
	output.Columns = append(output.Columns, results...)
	if len(failures) == 0 {
		return output
	}
	task.Reject(a.step, a.step.Output, &output, failures)
	return without(&output, failures, arena)
}

// SplitClosed parts the partials whose windows have ended by the watermark from those still open.
func (a *Aggregation) SplitClosed(partials *record.Batch, watermark int64, arena *record.Arena) (closed, open record.Batch) {
	closedRows, openRows := arena.Indexes(partials.Rows)[:0], arena.Indexes(partials.Rows)[:0]
	for row, start := range a.windowStarts(partials) {
		if start+int64(a.Tumble) <= watermark {
			closedRows = append(closedRows, uint32(row))
		} else {
			openRows = append(openRows, uint32(row))
		}
	}
	return partials.Take(closedRows, arena), partials.Take(openRows, arena)
}
