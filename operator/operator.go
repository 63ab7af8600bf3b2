// Package operator is how your own Go code becomes part of a pipeline: a [Function] or a [ListFunction] of expressions,
// an [Aggregate], or a [Keyed] operator with state and timers. Each gives a [Unit]. Pass those to package tsalps to
// build them into a program, or to [Export], with GOOS=wasip1, for a WebAssembly module.
//
// # Records
//
// Records and arguments are your own structs. An exported field stands for the pipeline's field of the same name in
// snake_case, or for the one that its tag names, as in `tsalps:"created_utc"`; the tag "-" leaves it out.
//
//	string           string
//	int, int64       int
//	float64          float, and int on the way in
//	bool             bool
//	time.Time        time; the zero time is written as null
//	[]string         a list
//	json.RawMessage  json, as it is
//	any other slice, array, map or struct: json, through encoding/json
//
// A pointer to one of the first five may be null. A null list or json value is read as the zero value.
//
// # State
//
// State is any type made of numbers, strings, times, structs, slices, arrays, maps and pointers, with its unexported
// fields. It is stored by the names of the fields, so a later version of your code may add, drop and reorder them, and
// keep a renamed one by giving the old name as its tag. A field that has changed its type fails the pipeline.
// The state of one key is at most 64 MiB.
//
// Between any two calls it may be stored and read back. Two pointers or slices that shared
// memory then no longer do, and a time keeps its offset from UTC but not the rules of its zone.
//
// # Rules
//
// Your code runs on many goroutines and machines at once, and sees a record again after a crash. So it should keep
// nothing outside its state. An error rejects the record, and a panic fails the pipeline.
package operator

import (
	"errors"
	"strings"
	"unicode"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Unit is a function, an aggregate or an operator, under the name by which pipelines call it.
// If its types cannot be used, that is reported where it is registered.
type Unit = code.Unit

// newUnit joins the faults that were found in the unit's types.
func newUnit(signature code.Signature, implementation any, faults ...error) Unit {
	foreign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name := signature.Name; name == "" {
		faults = append(faults, errors.New("it needs a name"))
	} else if signature.Kind == code.FunctionKind || signature.Kind == code.AggregateKind {
		if strings.ContainsFunc(name, foreign) || unicode.IsDigit(rune(name[0])) {
			faults = append(faults, errors.New(`expressions can only call a name of letters, digits and "_" that starts with no digit`))
		}
	}
	return Unit{Signature: signature, Code: implementation, Err: errors.Join(faults...)}
}

func failure(row int, err error) code.Failure {
	return code.Failure{Failure: record.Failure{Row: row, Reason: err.Error()}}
}
