package wasm

import (
	"context"
	"errors"
	"unsafe"

	"github.com/tsalps/tsalps/operator/abi"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// session is one pipeline's use of a module.
type session struct {
	module *Module
	wanted context.Context
	// places bounds the instances that it has at work, so that its endless loops leave some to the others.
	places chan struct{}
}

func (m *Module) session(wanted context.Context) *session {
	return &session{module: m, wanted: wanted, places: make(chan struct{}, share())}
}

// try has an instance answer a request. Its error says what became of the code.
func (s *session) try(call *code.Call, request *abi.Message) (answer abi.Message, err error) {
	for _, places := range [...]chan struct{}{s.places, s.module.places} {
		select {
		case places <- struct{}{}:
			defer func() { <-places }()
		case <-s.wanted.Done():
			return answer, errors.New("was stopped")
		}
	}
	worker := s.module.borrow()
	if worker == nil {
		if worker, err = s.module.instantiate(s.wanted); err != nil {
			return answer, err
		}
	}
	if answer, err = worker.exchange(s, call, request); err != nil {
		worker.close()
	} else {
		s.module.giveBack(worker)
	}
	return answer, err
}

// unit is what the remote forms of all kinds of unit have in common. They trust nothing that a module answers.
type unit struct {
	*session
	abi.Description
	number uint32
}

func (unit) inModule() {}

// Runs reports whether the code of a unit is in a module.
func Runs(unitCode any) bool {
	_, remote := unitCode.(interface{ inModule() })
	return remote
}

// ask returns the answer to a request about so many rows and keys, with as many batches as it should have.
func (u *unit) ask(call *code.Call, request *abi.Message, most code.Progress, batches int) ([]record.Batch, []code.Failure) {
	request.Unit = u.number
	answer, err := u.try(call, request)
	if !within(call.At, most) {
		call.At = code.Progress{Row: -1, Key: -1}
	}
	if err != nil {
		panic(code.Crash(err.Error()))
	}
	var failures []code.Failure
	if answer.Note != nil {
		failures = answer.Note.Failures
	}
	for i, failure := range failures {
		require(failure.Row >= 0 && failure.Row < int(most.Row) && (i == 0 || failure.Row > failures[i-1].Row))
	}
	require(len(answer.Batches) == batches)
	return answer.Batches, failures
}

func within(at, most code.Progress) bool {
	return at.Row >= -1 && at.Row < most.Row && at.Key >= -1 && at.Key < most.Key
}

func require(kept bool) {
	if !kept {
		panic(code.Crash(errProtocol.Error()))
	}
}

// columnsOf returns those of a batch that must have so many rows, and columns of these types.
func columnsOf(batch *record.Batch, rows int, types ...record.Type) []record.Column {
	require(batch.Rows == rows && len(batch.Columns) == len(types))
	for i, wanted := range types {
		given := &batch.Columns[i]
		require(given.Type == wanted && areFlags(given.Nulls))
		// Only what its type uses is kept, since only that has been checked.
		kept := record.Column{Type: wanted, Nulls: given.Nulls}
		switch wanted {
		case record.Int, record.Time:
			kept.Ints = given.Ints
		case record.Float:
			kept.Floats = given.Floats
		case record.Bool:
			require(areFlags(given.Bools))
			kept.Bools = given.Bools
		default:
			require(holdsLittle(given))
			kept.Spans, kept.Items, kept.Text = given.Spans, given.Items, given.Text
		}
		*given = kept
	}
	return batch.Columns
}

// areFlags reports whether each is 0 or 1 in memory, as the kernels rely on.
func areFlags(flags []bool) bool {
	var all byte
	for _, flag := range unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags)) {
		all |= flag
	}
	return all <= 1
}

// holdsLittle reports whether a copy of a column's strings would fit in an instance. Spans that overlap could make any amount.
func holdsLittle(column *record.Column) bool {
	room := mostMemory
	for _, span := range column.Spans {
		if room -= span.Len(); column.Type == record.List {
			for _, item := range column.Items[span.Start:span.End] {
				room -= item.Len() + int(unsafe.Sizeof(item))
			}
		}
		if room < 0 {
			return false
		}
	}
	return true
}

// ownText returns a batch that has no text but that of its rows.
func ownText(batch *record.Batch, arena *record.Arena) record.Batch {
	return (&record.Batch{Rows: batch.Rows, Columns: batch.Columns, Times: batch.Times}).Clone(arena)
}
