package operator

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/tsalps/tsalps/operator/abi"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Aggregate makes an aggregate for "compute", from a State whose zero value has seen nothing.
//
// add takes the arguments of one record: a value, a struct with a field for each, or struct{} if there are none. A record
// with a null argument is skipped, unless the argument's type is a pointer. merge adds all that its second state has seen
// to its first. The engine adds a group's records to many states, on any task, and merges those in any order, which is how
// it combines before an exchange, splits a hot key and slides a window. So the result must not depend on either.
func Aggregate[State, In, Out any](name string, add func(*State, In), merge func(_, _ *State), result func(*State) Out) Unit {
	arguments, badArguments := argumentLayout(reflect.TypeFor[In]())
	results, badResult := valueLayout(name, reflect.TypeFor[Out]())
	codec, badState := newStateCodec[State]()
	signature := code.Signature{Kind: code.AggregateKind, Name: name, Input: arguments.fields(), Output: results.fields()}
	return newUnit(signature, &aggregate[State, In, Out]{reader[In]{layout: arguments}, results, codec, add, merge, result},
		badArguments, badResult, badState)
}

// aggregate implements code.Aggregate.
type aggregate[State, In, Out any] struct {
	arguments reader[In]
	results   layout
	codec     *stateCodec[State]
	add       func(*State, In)
	merge     func(_, _ *State)
	result    func(*State) Out
}

func (a *aggregate[State, In, Out]) NewStates() code.States {
	return &states[State, In, Out]{aggregate: a}
}

func (a *aggregate[State, In, Out]) Results(call *code.Call, states *record.Column) (record.Column, []code.Failure) {
	out, state := newWriter[Out](a.results, len(states.Spans), call.Arena), new(State)
	var failures []code.Failure
	for row := range states.Spans {
		call.At.Row = int32(row)
		a.codec.decode(states.Bytes(row), state)
		if err := out.write(a.result(state)); err != nil {
			failures = append(failures, failure(row, err))
			out.writeNulls()
		}
	}
	return out.batch(call.Arena).Columns[0], failures
}

// leastUnmeasured is how much a table's states take in before they are first measured.
const leastUnmeasured = 16 << 10

// states implements code.States. They stay as the user's own values, and are encoded only when they leave.
type states[State, In, Out any] struct {
	*aggregate[State, In, Out]
	values []State
	other  State
	// total and widest are encoded sizes, as last measured, and unmeasured is the bytes that were taken in since.
	total, widest, unmeasured int
}

func (s *states[State, In, Out]) Resize(groups int) {
	if groups >= len(s.values) {
		s.values = append(s.values, make([]State, groups-len(s.values))...)
		return
	}
	clear(s.values[groups:])
	s.values, s.total, s.widest, s.unmeasured = s.values[:groups], 0, 0, 0
}

func (s *states[State, In, Out]) Add(call *code.Call, groups []uint32, arguments *record.Batch) {
	in := s.arguments.read(arguments)
	defer s.arguments.release(in)
	from := 0
	for row, fault := range in.faults {
		if fault == nil {
			continue
		}
		s.addRows(&call.At, groups[:row], in.values, from)
		if call.At.Row, from = int32(row), row+1; !errors.Is(fault, errNull) {
			panic(code.Crash("cannot read its argument " + fault.Error()))
		}
	}
	s.addRows(&call.At, groups, in.values, from)
	if call.At.Row = -1; !s.codec.flat {
		s.took(arguments.Rows + arguments.Size())
	}
}

// addRows adds the rows from one on. Its loop is bare, since in WebAssembly each variable is loaded again after each call.
func (s *states[State, In, Out]) addRows(at *code.Progress, groups []uint32, arguments []In, from int) {
	add, values, arguments := s.add, s.values, arguments[:len(groups)]
	for row := uint(from); row < uint(len(groups)); row++ {
		at.Row = int32(row)
		add(&values[groups[row]], arguments[row])
	}
}

func (s *states[State, In, Out]) Merge(call *code.Call, groups []uint32, states *record.Column) {
	size := 0
	for row, group := range groups {
		if encoded := states.Bytes(row); len(encoded) > 0 {
			call.At.Key, size = int32(row), size+len(encoded)
			s.codec.decode(encoded, &s.other)
			s.merge(&s.values[group], &s.other)
		}
	}
	if !s.codec.flat {
		s.took(size)
	}
}

// Fold hands merge a copy, since a sliding window goes on using the state that it is given.
func (s *states[State, In, Out]) Fold(_ *code.Call, into, from []uint32) {
	var encoded []byte
	for i, source := range from {
		if s.other = s.values[source]; !s.codec.flat {
			encoded = s.codec.encode(encoded[:0], &s.other)
			s.codec.decode(encoded, &s.other)
			s.unmeasured += len(encoded)
		}
		s.merge(&s.values[into[i]], &s.other)
	}
}

func (s *states[State, In, Out]) Export(call *code.Call, groups []uint32) record.Column {
	out := newStateColumn(len(groups), call.Arena)
	for _, group := range groups {
		out.end(s.codec.encode(out.Text, &s.values[group]))
	}
	return out.column()
}

// Image implements abi.Imaged.
func (s *states[State, In, Out]) Image() []byte {
	if !s.codec.flat || unsafe.Sizeof(s.other) > abi.MaxWidth {
		return nil
	}
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s.values))), len(s.values)*int(unsafe.Sizeof(s.other)))
}

func (s *states[State, In, Out]) Size() (total, widest int) {
	size := int(unsafe.Sizeof(s.other))
	return len(s.values)*size + s.total + s.unmeasured/2, size + s.widest + s.unmeasured/max(len(s.values), 1)
}

// took notes input, and renews the states once there has been twice as much as they hold. That measures them,
// and frees the batches of which they have kept a string or two, at a cost that follows the input.
func (s *states[State, In, Out]) took(bytes int) {
	if s.unmeasured += bytes; s.unmeasured < 2*(s.total+len(s.values))+leastUnmeasured {
		return
	}
	s.total, s.widest, s.unmeasured = 0, 0, 0
	var encoded []byte
	for group := range s.values {
		encoded = s.codec.encode(encoded[:0], &s.values[group])
		s.codec.decode(encoded, &s.values[group])
		s.total, s.widest = s.total+len(encoded), max(s.widest, len(encoded))
	}
}
