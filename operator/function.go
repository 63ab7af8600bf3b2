package operator

import (
	"errors"
	"reflect"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Function makes a function that expressions can call. In is the type of its one argument, or a struct with a field
// for each, in order. A null argument gives a null result without a call, unless its type is a pointer.
// An error rejects the record. The function may be called for a record whose expression does not need it.
func Function[In, Out any](name string, compute func(In) (Out, error)) Unit {
	return newFunction(name, func(out *writer[Out]) func(In) error {
		return func(in In) error {
			result, err := compute(in)
			if err != nil {
				return err
			}
			return out.write(result)
		}
	})
}

// ListFunction is [Function] for a list of strings, as flatmap takes. split appends to items and returns that, so it
// need not allocate. Items that are parts of the first string argument are not copied either.
func ListFunction[In any](name string, split func(items []string, in In) ([]string, error)) Unit {
	return newFunction(name, func(out *writer[[]string]) func(In) error {
		// A list that split returns may be its own, and is not for appending to.
		const roomyList = 256
		room := make([]string, 0, roomyList)
		return func(in In) error {
			items, err := split(room, in)
			if err == nil {
				out.columns[0].writeList(items)
				out.rows++
			}
			if len(items) > cap(room) {
				room = make([]string, 0, 2*len(items))
			}
			return err
		}
	})
}

// function implements code.Function.
type function[In, Out any] struct {
	arguments reader[In]
	result    layout
	// begin returns a function that writes the result of one record, or nothing if it fails.
	begin func(*writer[Out]) func(In) error
}

func newFunction[In, Out any](name string, begin func(*writer[Out]) func(In) error) Unit {
	arguments, badArguments := argumentLayout(reflect.TypeFor[In]())
	result, badResult := valueLayout(name, reflect.TypeFor[Out]())
	signature := code.Signature{Kind: code.FunctionKind, Name: name, Input: arguments.fields(), Output: result.fields()}
	return newUnit(signature, &function[In, Out]{reader[In]{layout: arguments}, result, begin}, badArguments, badResult)
}

func (f *function[In, Out]) Apply(call *code.Call, arguments *record.Batch, skip []bool) (record.Column, []code.Failure) {
	a := application[In, Out]{
		call: call, skip: skip, in: f.arguments.read(arguments), out: newWriter[Out](f.result, arguments.Rows, call.Arena),
	}
	defer f.arguments.release(a.in)
	if result := &a.out.columns[0]; result.Spans != nil {
		if result.source, result.Text = a.in.text, a.in.text; result.Type == record.List {
			const bytesPerItem = 4 // Shorter items come from the heap.
			result.Items = call.Arena.Spans(arguments.Rows + len(a.in.text)/bytesPerItem)[:0]
		}
	}
	for a.compute = f.begin(a.out); a.out.rows < arguments.Rows; {
		a.resume()
	}
	return a.out.batch(call.Arena).Columns[0], a.failures
}

// application is a function at work on one batch.
type application[In, Out any] struct {
	call     *code.Call
	compute  func(In) error
	skip     []bool
	in       *rows[In]
	out      *writer[Out]
	failures []code.Failure
}

// resume goes on to the end of the batch, or to just after the next panic.
func (a *application[In, Out]) resume() {
	defer func() {
		if panicked := recover(); panicked != nil {
			failure := record.Failure{Row: a.out.rows, Reason: code.Explain(panicked)}
			a.failures = append(a.failures, code.Failure{Failure: failure, Panicked: true})
			a.out.truncate(a.out.rows)
			a.out.writeNulls()
		}
	}()
	for row := a.out.rows; row < len(a.in.values); row++ {
		err := a.in.fault(row)
		if a.skip != nil && a.skip[row] {
			err = errNull
		}
		if err == nil {
			a.call.At.Row = int32(row)
			err = a.compute(a.in.values[row])
		}
		if err != nil {
			if !errors.Is(err, errNull) {
				a.failures = append(a.failures, failure(row, err))
			}
			a.out.writeNulls()
		}
	}
}
