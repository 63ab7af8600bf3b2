package statemgr

import (
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// custom is the accumulator of a user's aggregate. A partial has its value column if it is
// one record's arguments, and its state column, the next, if it is an encoded state.
type custom struct {
	column int
	use    *code.Use
	states code.States
	// arena serves fold.
	arena record.Arena
}

func newCustom(a aggregate) accumulator {
	return &custom{column: a.value, use: a.Code, states: a.Code.Code.(code.Aggregate).NewStates()}
}

func (c *custom) resize(groups int) { c.states.Resize(groups) }

func (c *custom) textSize() (size textSize) {
	size.total, size.widest = c.states.Size()
	return size
}

func (c *custom) bytes() int { return c.textSize().total }

func (c *custom) merge(groups []uint32, partials []record.Column, arena *record.Arena) {
	call, arguments := code.NewCall(arena), record.Batch{Rows: len(groups)}
	defer c.use.Guard(call, func(at code.Progress) string { return c.use.NameArguments(&arguments, int(at.Row)) })
	if states := &partials[c.column+1]; states.Type != 0 {
		c.states.Merge(call, groups, states)
		return
	}
	if arguments.Columns = partials[c.column:][:min(len(c.use.Input), 1)]; len(c.use.Input) > 1 {
		arguments.Columns = code.Unpack(code.Schema(c.use.Input), &partials[c.column], arena)
	}
	c.states.Add(call, groups, &arguments)
}

func (c *custom) fold(into, from []uint32) {
	call := code.NewCall(&c.arena)
	defer c.use.Guard(call, noRecord)
	c.states.Fold(call, into, from)
	c.arena = record.Arena{}
}

func (c *custom) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	call := code.NewCall(arena)
	defer c.use.Guard(call, noRecord)
	partials[c.column+1] = c.states.Export(call, groups)
}

func noRecord(code.Progress) string { return "" }

// emptyStates returns so many states that have seen nothing.
func emptyStates(rows int, arena *record.Arena) record.Column {
	states := record.NewColumn(record.String, rows, arena)
	clear(states.Spans)
	states.Text = arena.Text(0)
	return states
}

func (a *aggregate) customResults(partials *record.Batch, arena *record.Arena) (record.Column, []record.Failure) {
	call, states := code.NewCall(arena), &partials.Columns[a.value+1]
	defer a.Code.Guard(call, noRecord)
	results, failed := a.Code.Code.(code.Aggregate).Results(call, states)
	failures := code.Vet(a.Name, &results)
	for _, failure := range failed {
		failures = append(failures, failure.Failure)
	}
	return results, failures
}
