package operatortest

import (
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Broadcast is a broadcast operator with its parts. A panic of the operator is that of Send.
type Broadcast[In, Out any] struct {
	operator code.Broadcaster
	outputs  []code.Field
	in       *operator.Binding[In]
	out      *operator.Binding[Out]
	states   [][]byte
}

// NewBroadcast is for what [operator.Broadcast] takes. The broadcaster's fields are its settings.
func NewBroadcast[In, State, Answer any](
	broadcaster operator.Broadcaster[In, State, Answer], parts int,
) (*Broadcast[In, Answer], error) {
	return newBroadcast[In, Answer](operator.Broadcast("under test", broadcaster), parts)
}

// NewGathered is for what [operator.Gathered] takes.
func NewGathered[In, State, Answer, Feedback, Out any](
	gatherer operator.Gatherer[In, State, Answer, Feedback, Out], parts int,
) (*Broadcast[In, Out], error) {
	return newBroadcast[In, Out](operator.Gathered("under test", gatherer), parts)
}

func newBroadcast[In, Out any](unit operator.Unit, parts int) (*Broadcast[In, Out], error) {
	if unit.Err != nil {
		return nil, unit.Err
	}
	if parts < 1 {
		return nil, errors.New("a broadcast operator has at least one part")
	}
	configured, err := unit.Code.(code.Configurable).Configure("")
	if err != nil {
		return nil, err
	}
	b := &Broadcast[In, Out]{operator: configured.(code.Broadcaster), outputs: unit.Output, states: make([][]byte, parts)}
	b.in, _ = operator.Bind[In](false) // The unit has both types.
	b.out, _ = operator.Bind[Out](false)
	return b, nil
}

// Send gives all parts a record, and returns the rows of all its rounds of feedback. The error is why it would be rejected.
func (b *Broadcast[In, Out]) Send(in In) (rows []Out, err error) {
	call := code.NewCall(new(record.Arena))
	records, err := b.in.Batch([]In{in}, call.Arena)
	if err != nil {
		return nil, err
	}
	answers := b.visit(func(parts []code.Part) []code.Answer { return b.operator.Process(call, parts, &records) })
	for range code.MaxFeedbacks + 1 {
		gathered := b.operator.Gather(call, &records, answers)
		if len(gathered.Failures) > 0 {
			return nil, errors.New(gathered.Failures[0].Reason)
		}
		if err := code.VetAll(b.outputs, &gathered.Rows); err != nil {
			return nil, err
		}
		values, err := b.out.Values(&gathered.Rows)
		if rows = append(rows, values...); err != nil || gathered.Feedback == nil {
			return rows, err
		}
		answers = b.visit(func(parts []code.Part) []code.Answer { return b.operator.Feed(call, parts, gathered.Feedback) })
		if len(answers) == 0 {
			return rows, nil
		}
	}
	return nil, fmt.Errorf("the operator has fed back %d times", code.MaxFeedbacks)
}

// visit has the parts work on their stored states, and stores them again.
func (b *Broadcast[In, Out]) visit(work func([]code.Part) []code.Answer) []code.Answer {
	parts := make([]code.Part, len(b.states))
	for number, state := range b.states {
		parts[number] = b.operator.NewPart(number, len(parts), state)
	}
	answers := work(parts)
	for number, part := range parts {
		b.states[number] = part.Encode()
	}
	return answers
}
