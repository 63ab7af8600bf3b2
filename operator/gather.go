package operator

import (
	"cmp"
	"errors"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Gatherer is a [Broadcaster] that makes its rows from the answers of all parts to a record. It may also have:
//
//	OnFeedback(part *Part[State, Answer], feedback Feedback)
//
// which each part is called with after [Gathering.Feed], and before the next record. If any part answers
// that, Gather is called again, with those answers. Such an operator is always gathered in sync.
// One that feeds nothing back can name struct{} as its Feedback.
type Gatherer[In, State, Answer, Feedback, Out any] interface {
	Broadcaster[In, State, Answer]
	// Gather takes the answers to a record in the order of their parts. It runs in one
	// place for the whole step, so it should be quick. An error rejects the record.
	Gather(g *Gathering[Feedback, Out], in In, answers []Answer) error
}

type gatherer[In, Answer, Feedback, Out any] interface {
	Gather(g *Gathering[Feedback, Out], in In, answers []Answer) error
}

type fed[State, Answer, Feedback any] interface {
	OnFeedback(*Part[State, Answer], Feedback)
}

// Gathered is [Broadcast] for an operator that combines its answers. Those and its feedback may be of any type that state may be.
func Gathered[In, State, Answer, Feedback, Out any](name string, operator Gatherer[In, State, Answer, Feedback, Out]) Unit {
	return newBroadcast(name, operator, func(configured any) gatherer[In, Answer, Feedback, Out] {
		return configured.(gatherer[In, Answer, Feedback, Out])
	})
}

// Gathering takes what a [Gatherer] makes of the answers to one record.
type Gathering[Feedback, Out any] struct {
	out       *writer[Out]
	unwritten error
	feedback  *Feedback
}

// Emit writes a row, which has the event time of the record.
func (g *Gathering[Feedback, Out]) Emit(out Out) { g.unwritten = cmp.Or(g.unwritten, g.out.write(out)) }

// Feed has every part given feedback once Gather returns. Of several calls, the last counts.
func (g *Gathering[Feedback, Out]) Feed(feedback Feedback) { g.feedback = &feedback }

func (o *broadcasting[In, State, Answer, Feedback, Out]) Gather(
	call *code.Call, records *record.Batch, answers []code.Answer,
) (gathered code.Gathered) {
	in := o.in.read(records)
	defer o.in.release(in)
	g := &Gathering[Feedback, Out]{out: newWriter[Out](o.out, len(answers), call.Arena)}
	for row := range records.Rows {
		call.At.Row = int32(row)
		count := 0
		for count < len(answers) && answers[count].Row == row {
			count++
		}
		before := g.out.rows
		if err := o.gatherOne(g, in.values[row], answers[:count]); err != nil {
			g.out.truncate(before)
			gathered.Failures, g.unwritten, g.feedback = append(gathered.Failures, failure(row, err)), nil, nil
		}
		answers = answers[count:]
		for range g.out.rows - before {
			gathered.Causes = append(gathered.Causes, uint32(row))
		}
	}
	if gathered.Rows = g.out.batch(call.Arena); g.feedback != nil {
		if o.fed == nil {
			panic(code.Crash("calls Feed, but has no OnFeedback method that takes its Part and its Feedback"))
		}
		gathered.Feedback = o.feedback.encode([]byte{}, g.feedback)
	}
	return gathered
}

func (o *broadcasting[In, State, Answer, Feedback, Out]) gatherOne(
	g *Gathering[Feedback, Out], in In, encoded []code.Answer,
) error {
	answers := make([]Answer, len(encoded))
	for i, answer := range encoded {
		if answer.Failed {
			return errors.New(string(answer.Data))
		}
		o.answer.decode(answer.Data, &answers[i])
	}
	err := o.gatherer.Gather(g, in, answers)
	return cmp.Or(err, g.unwritten)
}

func (o *broadcasting[In, State, Answer, Feedback, Out]) FeedsBack() bool { return o.fed != nil }

func (o *broadcasting[In, State, Answer, Feedback, Out]) Feed(
	call *code.Call, parts []code.Part, encoded []byte,
) (answers []code.Answer) {
	for _, each := range parts {
		// Each gets a copy of its own, since a part may well make some of it its state.
		var feedback Feedback
		o.feedback.decode(encoded, &feedback)
		part := &each.(*storedPart[State, Answer]).Part
		call.At.Key, part.answers, part.row = int32(part.number), &answers, 0
		o.fed.OnFeedback(part, feedback)
	}
	return answers
}
