package operator

import (
	"errors"
	"reflect"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Accumulator is a pointer to the state of an aggregate, whose zero value has seen nothing. The engine adds a group's
// records to many states, on any task, and merges those in any order, so the result must not depend on either.
type Accumulator[State, In, Out any] interface {
	*State
	// Add takes the arguments of one record: a value, a struct with a field for each, or struct{} if there are none.
	// A record with a null argument is skipped, unless the argument's type is a pointer.
	Add(In)
	// Merge adds all that another state has seen.
	Merge(*State)
	Result() Out
}

// Aggregate makes an aggregate of a type that has the methods of [Accumulator], as in Aggregate[Variance]("variance").
// It works in every kind of window, and a hot key is split over tasks as it is for a built-in one.
func Aggregate[State, In, Out any, A Accumulator[State, In, Out]](name string) Unit {
	arguments, badArguments := argumentLayout(reflect.TypeFor[In]())
	result, badResult := valueLayout(name, reflect.TypeFor[Out]())
	codec, badState := newStateCodec[State]()
	signature := code.Signature{Kind: code.AggregateKind, Name: name, Input: arguments.fields(), Output: result.fields()}
	return newUnit(signature, &aggregate[State, In, Out, A]{reader[In]{layout: arguments}, result, codec},
		badArguments, badResult, badState)
}

// aggregate implements code.Aggregate.
type aggregate[State, In, Out any, A Accumulator[State, In, Out]] struct {
	arguments reader[In]
	result    layout
	codec     *stateCodec[State]
}

func (a *aggregate[State, In, Out, A]) NewStates() code.States {
	return &states[State, In, Out, A]{aggregate: a}
}

func (a *aggregate[State, In, Out, A]) Results(call *code.Call, states *record.Column) (record.Column, []code.Failure) {
	out, state := newWriter[Out](a.result, len(states.Spans), call.Arena), new(State)
	var failures []code.Failure
	for row := range states.Spans {
		call.At.Row = int32(row)
		a.codec.decode(states.Bytes(row), state)
		if err := out.write(A(state).Result()); err != nil {
			failures = append(failures, failure(row, err))
			out.writeNulls()
		}
	}
	return out.batch(call.Arena).Columns[0], failures
}

// leastUnmeasured is how much a table's states take in before they are first measured.
const leastUnmeasured = 16 << 10

// states implements code.States. They stay as the user's own values, and are encoded only when they leave.
type states[State, In, Out any, A Accumulator[State, In, Out]] struct {
	*aggregate[State, In, Out, A]
	values []State
	other  State
	// total and widest are encoded sizes, as last measured, and unmeasured is the bytes that were taken in since.
	total, widest, unmeasured int
}

func (s *states[State, In, Out, A]) Resize(groups int) {
	if groups >= len(s.values) {
		s.values = append(s.values, make([]State, groups-len(s.values))...)
		return
	}
	clear(s.values[groups:])
	s.values, s.total, s.widest, s.unmeasured = s.values[:groups], 0, 0, 0
}

func (s *states[State, In, Out, A]) Add(call *code.Call, groups []uint32, arguments *record.Batch) {
	in := s.arguments.read(arguments)
	defer s.arguments.release(in)
	values, taken, faults := s.values, in.values[:len(groups)], in.faults
	for row, group := range groups {
		call.At.Row = int32(row)
		if faults == nil || faults[row] == nil {
			A(&values[group]).Add(taken[row])
		} else if !errors.Is(faults[row], errNull) {
			panic(code.Crash("cannot read its argument " + faults[row].Error()))
		}
	}
	if call.At.Row = -1; !s.codec.flat {
		s.took(arguments.Rows + arguments.Size())
	}
}

func (s *states[State, In, Out, A]) Merge(call *code.Call, groups []uint32, states *record.Column) {
	size := 0
	for row, group := range groups {
		if encoded := states.Bytes(row); len(encoded) > 0 {
			call.At.Key, size = int32(row), size+len(encoded)
			s.codec.decode(encoded, &s.other)
			A(&s.values[group]).Merge(&s.other)
		}
	}
	if !s.codec.flat {
		s.took(size)
	}
}

// Fold hands Merge a copy, since a sliding window goes on using the state that it is given.
func (s *states[State, In, Out, A]) Fold(_ *code.Call, into, from []uint32) {
	var encoded []byte
	for i, source := range from {
		if s.other = s.values[source]; !s.codec.flat {
			encoded = s.codec.encode(encoded[:0], &s.other)
			s.codec.decode(encoded, &s.other)
			s.unmeasured += len(encoded)
		}
		A(&s.values[into[i]]).Merge(&s.other)
	}
}

func (s *states[State, In, Out, A]) Export(call *code.Call, groups []uint32) record.Column {
	out := newStateColumn(len(groups), call.Arena)
	for _, group := range groups {
		out.end(s.codec.encode(out.Text, &s.values[group]))
	}
	return out.column()
}

func (s *states[State, In, Out, A]) Size() (total, widest int) {
	size := int(unsafe.Sizeof(s.other))
	return len(s.values)*size + s.total + s.unmeasured/2, size + s.widest + s.unmeasured/max(len(s.values), 1)
}

// took notes input, and renews the states once there has been twice as much as they hold. That measures them,
// and frees the batches of which they have kept a string or two, at a cost that follows the input.
func (s *states[State, In, Out, A]) took(bytes int) {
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
