package operator

import (
	"errors"
	"reflect"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Broadcaster is an operator whose work is split into parts, each of which is given every record. The engine
// deals the parts to as many tasks as it likes, so results do not depend on how many that is. Its exported
// fields are settings, and it may have a Prepare method, both as for a [Processor].
type Broadcaster[In, State, Answer any] interface {
	// Process takes the records in order, and must not change what they refer to, since parts share that.
	// An error rejects the record and drops all answers to it; what was done to state stays.
	Process(part *Part[State, Answer], in In) error
}

// Part is one share of a [Broadcaster]'s work.
type Part[State, Answer any] struct {
	// State lasts from one record to the next, through rescales and crashes. It starts as the zero value.
	State State

	number, parts int
	operator      *broadcastCodecs[State, Answer]
	// answers is where those to the record in row go.
	answers *[]code.Answer
	row     int
}

// Number tells the part from the others. It is from 0 to Parts less 1.
func (p *Part[State, Answer]) Number() int { return p.number }

// Parts returns how many there are.
func (p *Part[State, Answer]) Parts() int { return p.parts }

// Answer adds an answer to the record or the feedback at hand.
func (p *Part[State, Answer]) Answer(answer Answer) {
	*p.answers = append(*p.answers, code.Answer{Row: p.row, Part: p.number, Data: p.operator.answer.encode(nil, &answer)})
}

// storedPart implements code.Part, which users need not see.
type storedPart[State, Answer any] struct{ Part[State, Answer] }

func (p *storedPart[State, Answer]) Encode() []byte { return p.operator.state.encode(nil, &p.State) }

type broadcastCodecs[State, Answer any] struct {
	state  *stateCodec[State]
	answer *stateCodec[Answer]
}

// Broadcast makes an operator for the step `process: {operator: name, broadcast: auto}`. Its rows are
// the answers, in the order of their records and then of their parts. To combine those, see [Gathered].
func Broadcast[In, State, Answer any](name string, broadcaster Broadcaster[In, State, Answer]) Unit {
	return newBroadcast(name, broadcaster, func(any) gatherer[In, Answer, struct{}, Answer] { return passOn[In, Answer]{} })
}

type passOn[In, Answer any] struct{}

func (passOn[In, Answer]) Gather(g *Gathering[struct{}, Answer], _ In, answers []Answer) error {
	for _, answer := range answers {
		g.Emit(answer)
	}
	return nil
}

// broadcasting implements code.Configurable and then code.Broadcaster.
type broadcasting[In, State, Answer, Feedback, Out any] struct {
	broadcastCodecs[State, Answer]
	in         *reader[In]
	out        layout
	feedback   *stateCodec[Feedback]
	settings   settings
	gathererOf func(configured any) gatherer[In, Answer, Feedback, Out]

	broadcaster Broadcaster[In, State, Answer]
	gatherer    gatherer[In, Answer, Feedback, Out]
	// fed is nil if the operator has no OnFeedback.
	fed fed[State, Answer, Feedback]
}

func newBroadcast[In, State, Answer, Feedback, Out any](
	name string, broadcaster Broadcaster[In, State, Answer], gathererOf func(any) gatherer[In, Answer, Feedback, Out],
) Unit {
	o := broadcasting[In, State, Answer, Feedback, Out]{gathererOf: gathererOf}
	signature := code.Signature{Kind: code.BroadcastKind, Name: name}
	var err error
	if o.settings, err = newSettings(broadcaster); err != nil {
		return newUnit(signature, nil, err)
	}
	in, badIn := rowLayout(reflect.TypeFor[In]())
	var badOut, badState, badAnswer, badFeedback error
	o.out, badOut = rowLayout(reflect.TypeFor[Out]())
	o.state, badState = newStateCodec[State]()
	o.answer, badAnswer = newStateCodec[Answer]()
	o.feedback, badFeedback = newStateCodec[Feedback]()
	o.in = &reader[In]{layout: in}
	signature.Input, signature.Output, signature.Settings = in.fields(), o.out.fields(), o.settings.layout.fields()
	return newUnit(signature, o, errors.Join(badIn, badOut, badState, badAnswer, badFeedback))
}

func (o broadcasting[In, State, Answer, Feedback, Out]) Configure(settings string) (any, error) {
	configured, err := o.settings.apply(settings)
	if err != nil {
		return nil, err
	}
	o.broadcaster, o.gatherer = configured.(Broadcaster[In, State, Answer]), o.gathererOf(configured)
	o.fed, _ = configured.(fed[State, Answer, Feedback])
	return &o, nil
}

func (o *broadcasting[In, State, Answer, Feedback, Out]) NewPart(number, parts int, state []byte) code.Part {
	part := &storedPart[State, Answer]{Part[State, Answer]{number: number, parts: parts, operator: &o.broadcastCodecs}}
	o.state.decode(state, &part.State)
	return part
}

func (o *broadcasting[In, State, Answer, Feedback, Out]) Process(
	call *code.Call, parts []code.Part, records *record.Batch,
) (answers []code.Answer) {
	in := o.in.read(records)
	defer o.in.release(in)
	for _, each := range parts {
		part := &each.(*storedPart[State, Answer]).Part
		for row := range records.Rows {
			call.At, part.answers, part.row = code.Progress{Row: int32(row), Key: int32(part.number)}, &answers, row
			err := in.fault(row)
			if err == nil {
				err = o.broadcaster.Process(part, in.values[row])
			}
			if err != nil {
				answers = append(answers, code.Answer{Row: row, Part: part.number, Failed: true, Data: []byte(err.Error())})
			}
		}
	}
	return answers
}
