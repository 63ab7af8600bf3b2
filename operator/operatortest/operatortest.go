// Package operatortest runs an operator with no engine: a keyed one by a clock that moves only when it is
// told to, or a broadcast one.
// State is stored and read back around every call, as it may be on a cluster.
package operatortest

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Harness is an operator with its keys and its clock. A panic of the operator is that of the method that called it.
type Harness[In, Out any] struct {
	operator code.Operator
	outputs  []code.Field
	in       *operator.Binding[In]
	out      *operator.Binding[Out]
	now      time.Time
	states   map[string][]byte
}

// Row is what an operator has emitted for a key.
type Row[Out any] struct {
	Key   string
	Time  time.Time
	Value Out
}

// New returns a harness whose clock stands at start. The processor's fields are its settings.
func New[In, State, Out any](processor operator.Processor[In, State, Out], start time.Time) (*Harness[In, Out], error) {
	unit := operator.Keyed("under test", processor)
	if unit.Err != nil {
		return nil, unit.Err
	}
	configured, err := unit.Code.(code.Configurable).Configure("")
	if err != nil {
		return nil, err
	}
	h := &Harness[In, Out]{operator: configured.(code.Operator), outputs: unit.Output, now: start, states: map[string][]byte{}}
	h.in, _ = operator.Bind[In](false) // The unit has both types.
	h.out, _ = operator.Bind[Out](false)
	return h, nil
}

// Send gives the operator a record of the present time. The error is why the record would be rejected.
func (h *Harness[In, Out]) Send(key string, in In) ([]Row[Out], error) {
	return h.visit(key, []In{in}, false)
}

// Advance moves the clock on, and returns the rows of the timers that fall due, by time and then by key.
func (h *Harness[In, Out]) Advance(by time.Duration) ([]Row[Out], error) {
	h.now = h.now.Add(by)
	return h.visitAll(false)
}

// End ends the input, which fires the timers that are set and forgets every key.
func (h *Harness[In, Out]) End() ([]Row[Out], error) {
	defer clear(h.states)
	return h.visitAll(true)
}

// Keys returns those that have state or timers, in order.
func (h *Harness[In, Out]) Keys() []string { return slices.Sorted(maps.Keys(h.states)) }

func (h *Harness[In, Out]) visitAll(ended bool) (all []Row[Out], err error) {
	for _, key := range h.Keys() {
		rows, fault := h.visit(key, nil, ended)
		all, err = append(all, rows...), errors.Join(err, fault)
	}
	slices.SortStableFunc(all, func(a, b Row[Out]) int { return a.Time.Compare(b.Time) })
	return all, err
}

func (h *Harness[In, Out]) visit(key string, in []In, ended bool) (rows []Row[Out], err error) {
	call, now, state := code.NewCall(new(record.Arena)), h.now.UnixNano(), h.states[key]
	turn := code.Turn{
		States: record.Column{Type: record.String, Spans: []record.Span{{End: uint32(len(state))}}, Text: state},
		Ends:   []uint32{uint32(len(in))}, Nows: []int64{now}, Ended: []bool{ended},
	}
	if turn.Records, err = h.in.Batch(in, call.Arena); err != nil {
		return nil, err
	}
	turn.Records.Times = turn.Nows[:len(in)]
	outcome := h.operator.Process(call, &turn)
	if h.states[key] = outcome.States.Bytes(0); len(h.states[key]) == 0 {
		delete(h.states, key)
	}
	if len(outcome.Failures) > 0 {
		return nil, errors.New(outcome.Failures[0].Reason)
	}
	if err := code.VetAll(h.outputs, &outcome.Rows); err != nil {
		return nil, err
	}
	values, err := h.out.Values(&outcome.Rows)
	for row, value := range values {
		rows = append(rows, Row[Out]{key, time.Unix(0, outcome.Rows.Times[row]).UTC(), value})
	}
	return rows, err
}
