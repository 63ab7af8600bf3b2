package code

import (
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Call is what a task lends to users' code for one batch. Code that cannot go on panics.
type Call struct {
	// Arena holds the results.
	Arena *record.Arena
	// At is kept up to date by the code, so that a crash can be blamed on a record.
	At Progress
}

// Progress is the row at hand, or -1 between rows, and the key at hand if the code is an operator.
type Progress struct{ Row, Key int32 }

// NewCall returns a call that has not come to any row.
func NewCall(arena *record.Arena) *Call { return &Call{Arena: arena, At: Progress{Row: -1, Key: -1}} }

// Failure says why a function or an operator had no result for a row.
type Failure struct {
	record.Failure
	// Panicked is set for a function only. It is fatal unless the expression turns out not to need the row's value.
	Panicked bool
}

// Function is a function of expressions. It is safe for concurrent use.
type Function interface {
	// Apply returns a value for each row of arguments, and a null for those that skip, unless it is nil, marks.
	Apply(call *Call, arguments *record.Batch, skip []bool) (record.Column, []Failure)
}

// Aggregate is an aggregate whose states merge. It is safe for concurrent use.
// Outside States, states are a String column of their encodings, which are empty before the first value.
type Aggregate interface {
	NewStates() States
	// Results returns that of each state.
	Results(call *Call, states *record.Column) (record.Column, []Failure)
}

// States holds an aggregate's state for each of some numbered groups. It serves one goroutine.
type States interface {
	// Resize adds empty groups up to so many, or drops them all if that is 0.
	Resize(groups int)
	// Add folds each row of arguments, and Merge each of states, into the group at the same position.
	Add(call *Call, groups []uint32, arguments *record.Batch)
	Merge(call *Call, groups []uint32, states *record.Column)
	// Fold merges each group of from into the one at the same position, one pair after another.
	Fold(call *Call, into, from []uint32)
	Export(call *Call, groups []uint32) record.Column
	// Size estimates the bytes of all states, and of the largest.
	Size() (total, widest int)
}

// Operator is a keyed operator with its settings. It is safe for concurrent use.
type Operator interface {
	Process(call *Call, turn *Turn) Outcome
}

// Never is the wake time of a key with no timer.
const Never int64 = math.MaxInt64

// Turn is what is due for some keys.
type Turn struct {
	// States has the encoded state and timers of each key, and is empty for a key that has neither.
	States record.Column
	// Records has the columns of the signature's Input, and Times. Each key's are in order, and end at its entry of Ends.
	Records record.Batch
	Ends    []uint32
	// Nows is how far time has come for each key, and Ended marks those whose input has ended.
	Nows  []int64
	Ended []bool
}

// Outcome is what became of a Turn.
type Outcome struct {
	// States is the new state of each key, and Wakes the time of its first timer.
	States record.Column
	Wakes  []int64
	// Rows has the columns of the signature's Output, and Times. Causes has the key and the record that each row came of.
	Rows   record.Batch
	Causes []Progress
	// Failures lists the records to reject, in order.
	Failures []Failure
}
