package wasm

import (
	"errors"

	"github.com/tsalps/tsalps/operator/abi"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// remoteFunction implements code.Function.
type remoteFunction struct{ unit }

func (f *remoteFunction) Apply(call *code.Call, arguments *record.Batch, skip []bool) (record.Column, []code.Failure) {
	rows := arguments.Rows
	request := abi.Message{
		Verb: abi.Apply, Batches: []record.Batch{ownText(arguments, call.Arena), abi.Of(rows, record.Column{Nulls: skip})},
	}
	answer, failures := f.ask(call, &request, code.Progress{Row: int32(rows)}, 1)
	return columnsOf(&answer[0], rows, f.Output[0].Type)[0], failures
}

// remoteOperator implements code.Configurable and then code.Operator.
type remoteOperator struct {
	unit
	// settings is nil if there are none.
	settings *abi.Note
}

func (o remoteOperator) Configure(settings string) (any, error) {
	if settings != "" {
		o.settings = &abi.Note{Settings: settings}
	}
	answer, err := o.try(code.NewCall(new(record.Arena)), &abi.Message{Verb: abi.Configure, Unit: o.number, Note: o.settings})
	if err == nil && answer.Note != nil {
		err = errors.New(answer.Note.Refusal)
	}
	return &o, err
}

func (o *remoteOperator) Process(call *code.Call, turn *code.Turn) code.Outcome {
	keys := len(turn.Ends)
	nows, ended := record.Column{Type: record.Time, Ints: turn.Nows}, record.Column{Type: record.Bool, Bools: turn.Ended}
	request := abi.Message{Verb: abi.Process, Note: o.settings, Batches: []record.Batch{
		abi.Of(keys, turn.States, nows, ended), ownText(&turn.Records, call.Arena), abi.OfValues(turn.Ends),
	}}
	most := code.Progress{Row: int32(turn.Records.Rows), Key: int32(keys)}
	answer, failures := o.ask(call, &request, most, 3)

	var types []record.Type
	for _, field := range o.Output {
		types = append(types, field.Type)
	}
	kept, causes := columnsOf(&answer[0], keys, record.String, record.Time), columnsOf(&answer[2], 1, record.String)
	outcome := code.Outcome{
		States: kept[0], Wakes: kept[1].Ints, Causes: abi.Values[code.Progress](causes[0].Text), Failures: failures,
	}
	rows := len(outcome.Causes)
	outcome.Rows = record.Batch{Rows: rows, Columns: columnsOf(&answer[1], rows, types...), Times: answer[1].Times}
	require(len(outcome.Rows.Times) == rows)
	for _, cause := range outcome.Causes {
		require(within(cause, most) && cause.Key >= 0)
	}
	return outcome
}
