package abi

import (
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Guest is the module's end. It trusts the requests that it is given.
type Guest struct {
	Units code.Library
	// Call stays where it is, so that the worker can read its progress.
	Call code.Call

	arena           record.Arena
	request, answer []byte
	// states and operators spare a call what the last one of its unit has made.
	states    map[uint32]code.States
	operators map[configuration]code.Operator
}

type configuration struct {
	unit     uint32
	settings string
}

// Reserve returns room for a request.
func (g *Guest) Reserve(bytes int) []byte {
	g.request = slices.Grow(g.request[:0], bytes)[:bytes]
	return g.request
}

// Serve returns the answer to the request, which lasts until the next.
func (g *Guest) Serve() (encoded []byte) {
	defer func() {
		if panicked := recover(); panicked != nil {
			encoded = (&Message{Note: &Note{Crash: code.Explain(panicked)}}).Encode(nil)
		}
	}()
	g.arena.Reset()
	g.Call = *code.NewCall(&g.arena)
	request, err := Decode(g.request, &g.arena)
	if err != nil {
		panic(err)
	}
	answer := g.serve(&request)
	g.answer = answer.Encode(g.answer[:0])
	return g.answer
}

func (g *Guest) serve(request *Message) Message {
	switch given := request.Batches; request.Verb {
	case Describe:
		return Message{Note: g.describe()}
	case Configure:
		if _, err := g.operator(request); err != nil {
			return Message{Note: &Note{Refusal: err.Error()}}
		}
		return Message{}
	case Apply:
		result, failures := g.Units[request.Unit].Code.(code.Function).Apply(&g.Call, &given[0], given[1].Columns[0].Nulls)
		return answer(failures, Of(given[0].Rows, result))
	case Results:
		result, failures := g.Units[request.Unit].Code.(code.Aggregate).Results(&g.Call, &given[0].Columns[0])
		return answer(failures, Of(given[0].Rows, result))
	case Process:
		return g.process(request)
	default:
		return answer(nil, g.accumulate(request))
	}
}

func answer(failures []code.Failure, batches ...record.Batch) Message {
	if len(failures) == 0 {
		return Message{Batches: batches}
	}
	return Message{Note: &Note{Failures: failures}, Batches: batches}
}

func (g *Guest) describe() *Note {
	if err := g.Units.Check(); err != nil {
		return &Note{Refusal: err.Error()}
	}
	note := &Note{}
	for _, unit := range g.Units {
		described := Description{Signature: unit.Signature}
		switch unit.Kind {
		case code.AggregateKind:
			states := unit.Code.(code.Aggregate).NewStates()
			states.Resize(1)
			described.Width = len(states.(Imaged).Image())
		case code.FunctionKind, code.OperatorKind:
		default:
			return &Note{Refusal: fmt.Sprintf("%s cannot run in WebAssembly; build it into a program", unit.Title())}
		}
		note.Units = append(note.Units, described)
	}
	return note
}

func (g *Guest) operator(request *Message) (code.Operator, error) {
	const mostKept = 1024
	wanted := configuration{unit: request.Unit}
	if request.Note != nil {
		wanted.settings = request.Note.Settings
	}
	if g.operators[wanted] == nil {
		configured, err := g.Units[request.Unit].Code.(code.Configurable).Configure(wanted.settings)
		if err != nil {
			return nil, err
		}
		if g.operators == nil || len(g.operators) == mostKept {
			g.operators = map[configuration]code.Operator{}
		}
		g.operators[wanted] = configured.(code.Operator)
	}
	return g.operators[wanted], nil
}

func (g *Guest) process(request *Message) Message {
	operator, err := g.operator(request)
	if err != nil {
		panic(err)
	}
	keys := &request.Batches[0]
	outcome := operator.Process(&g.Call, &code.Turn{
		States: keys.Columns[0], Nows: keys.Columns[1].Ints, Ended: keys.Columns[2].Bools,
		Records: request.Batches[1], Ends: Values[uint32](request.Batches[2].Columns[0].Text),
	})
	wakes := record.Column{Type: record.Time, Ints: outcome.Wakes}
	return answer(outcome.Failures, Of(keys.Rows, outcome.States, wakes), outcome.Rows, OfValues(outcome.Causes))
}

// accumulate loads the working states, changes them, and returns them.
func (g *Guest) accumulate(request *Message) record.Batch {
	if g.states == nil {
		g.states = map[uint32]code.States{}
	}
	if g.states[request.Unit] == nil {
		g.states[request.Unit] = g.Units[request.Unit].Code.(code.Aggregate).NewStates()
	}
	states, given := g.states[request.Unit], request.Batches
	states.Resize(0)
	states.Resize(int(request.Groups))
	image := states.(Imaged).Image()
	var all []uint32
	if copy(image, given[0].Columns[0].Text); len(image) == 0 || request.Verb == Export {
		all = g.arena.Indexes(int(request.Groups))
		for group := range all {
			all[group] = uint32(group)
		}
	}
	if len(image) == 0 {
		states.Merge(&g.Call, all, &given[0].Columns[0])
	}
	switch request.Verb {
	case Add:
		states.Add(&g.Call, Values[uint32](given[1].Columns[0].Text), &given[2])
	case Merge:
		states.Merge(&g.Call, Values[uint32](given[1].Columns[0].Text), &given[2].Columns[0])
	case Fold:
		states.Fold(&g.Call, Values[uint32](given[1].Columns[0].Text), Values[uint32](given[2].Columns[0].Text))
	default:
	}
	if all == nil {
		return OfBytes(image)
	}
	return Of(len(all), states.Export(&g.Call, all))
}
