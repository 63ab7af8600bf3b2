package expression

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// firstCustomFault is the fault of the first of calls.failures.
const firstCustomFault = absent + 1

// calls is what users' functions share while one batch is evaluated.
type calls struct {
	batch    record.Batch
	failures []customFailure
}

// customFailure rejects a row for a reason, or else ends the pipeline, if the row needs its value.
type customFailure struct {
	reason string
	fatal  *code.Fault
}

// CallsCode reports whether the expression calls a user's function, or is the argument of a user's aggregate.
func (e *Expression) CallsCode() bool { return e.compiler.custom }

// reason returns why a row has no value.
func (e *Expression) reason(cause fault, f frame) string {
	if cause < firstCustomFault {
		return e.reasons[cause]
	}
	failure := f.calls.failures[cause-firstCustomFault]
	if failure.fatal != nil {
		panic(failure.fatal)
	}
	return failure.reason
}

// signatureOf returns a user's function or aggregate as an entry of the table, to check its calls by.
func signatureOf(use *code.Use, build builder) overloads {
	fn := function{name: use.Name, result: use.Output[0].Type, help: a(use.Output[0].Type), build: build}
	for _, field := range use.Input {
		fn.parameters = append(fn.parameters, param(field.Name, field.Type))
	}
	return overloads{fn}
}

// evalAll returns the columns of some terms, and the first fault of each row.
func evalAll(terms []*term, f frame) (record.Batch, []fault) {
	arguments, faults := record.Batch{Rows: f.rows, Columns: f.arena.Columns(len(terms))}, []fault(nil)
	for i, argument := range terms {
		v := argument.eval(f)
		arguments.Columns[i], faults = v.Column, f.firstFaults(faults, v.faults)
	}
	return arguments, faults
}

// customFunction is never folded into a constant, since the process that compiles it may not have the code.
func customFunction(use *code.Use) overloads {
	return signatureOf(use, func(s site) (*term, error) {
		eval := func(f frame) value {
			arguments, inherited := evalAll(s.terms, f)
			var skip []bool
			if inherited != nil {
				skip = f.arena.Bools(f.rows)
				for row, cause := range inherited {
					skip[row] = cause != noFault
				}
			}
			result := f.apply(use, &arguments, skip)
			result.faults = f.firstFaults(inherited, result.faults)
			return result
		}
		return &term{result: s.result, eval: eval, canFail: true, magnitude: largest(s.result)}, nil
	})
}

func (f frame) apply(use *code.Use, arguments *record.Batch, skip []bool) value {
	name := func(at code.Progress) string {
		return cmp.Or(code.NameLine(&f.calls.batch, int(at.Row)), use.NameArguments(arguments, int(at.Row)))
	}
	call := code.NewCall(f.arena)
	defer use.Guard(call, name)
	column, failures := use.Code.(code.Function).Apply(call, arguments, skip)
	log := faultLog{frame: f}
	note := func(row int, failure customFailure) {
		log.add(row, firstCustomFault+fault(len(f.calls.failures)))
		f.calls.failures = append(f.calls.failures, failure)
	}
	for _, failure := range failures {
		if failure.Panicked {
			at := code.Progress{Row: int32(failure.Row)}
			note(failure.Row, customFailure{fatal: &code.Fault{Unit: use.Title(), What: failure.Reason, Record: name(at)}})
		} else {
			note(failure.Row, customFailure{reason: fmt.Sprintf("%s: %s", use.Name, failure.Reason)})
		}
	}
	for _, failure := range code.Vet(use.Name, &column) {
		note(failure.Row, customFailure{reason: failure.Reason})
	}
	return value{Column: column, faults: log.faults}
}

// customAggregate checks a call of a user's aggregate. Several arguments are packed into its one Argument.
func customAggregate(
	use *code.Use, tree ast.Node, nodes []ast.Node, source string, schema record.Schema, scope *code.Scope,
) (Aggregate, error) {
	c := compiler{schema: schema, used: map[int]bool{}, scope: scope, custom: true}
	terms, err := c.compileAll(nodes)
	if err != nil {
		return Aggregate{}, err
	}
	root, err := signatureOf(use, func(s site) (*term, error) {
		if len(s.terms) == 1 {
			return s.terms[0], nil
		}
		fields := code.Schema(use.Input)
		return newTerm(record.String, func(f frame) value {
			arguments, faults := evalAll(s.terms, f)
			return value{Column: code.Pack(fields, arguments.Columns, f.rows, f.arena), faults: faults}
		}, s.terms...), nil
	}).apply(site{call: tree, nodes: nodes, terms: terms})
	call := Aggregate{Function: Custom, Code: use, Type: use.Output[0].Type}
	if err == nil && len(nodes) > 0 {
		call.Argument = c.expression(tree, root, source)
	}
	return call, err
}

// spellCustom is String for a user's aggregate.
func (call Aggregate) spellCustom() string {
	var types []string
	for _, field := range call.Code.Input {
		types = append(types, field.Type.String())
	}
	if call.Argument == nil {
		return fmt.Sprintf("%s %s()", Custom, call.Code.Name)
	}
	return fmt.Sprintf("%s %s: %s", Custom, call.Argument, strings.Join(types, ", "))
}
