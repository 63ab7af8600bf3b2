// Package expression compiles expr-lang expressions to loops over columns.
//
// expr-lang only parses. The compiler checks the types of its tree and picks a
// kernel for each operator; a kernel makes one pass over whole columns and takes
// its memory from the arena. Both sides of &&, ||, ?? and ?: are computed for
// every row, so a row that has no value carries a fault instead of stopping the
// loop, and those operators drop the faults of a side that they did not need.
//
// The operator_ files hold the operators, and the literal_ files their quick ways with a literal. Each function_
// file is a table of functions, which families lists: a new function is one entry there, built by one of the
// builders in function_builder.go. The sql files spell an expression for Flink, and the group_ files let the
// members of a group share one expression with literals of their own.
package expression

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/regex"
)

// Expression is a checked expression. It has no state, so tasks share it.
type Expression struct {
	tree    ast.Node
	root    *term
	fields  []int
	reasons [faultKinds]string

	// source and compiler are kept for Open, which sets the other two.
	source     string
	compiler   compiler
	parameters *Parameters
	guard      Guard
}

// Error is a fault in the text of an expression.
type Error struct {
	// Offset counts the characters before the fault.
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(node ast.Node, format string, arguments ...any) error {
	return &Error{Offset: node.Location().From, Message: fmt.Sprintf(format, arguments...)}
}

// Compile checks source against the fields that it may use, and the users' functions of a scope, if it is given one.
// Its error is an *Error.
func Compile(source string, schema record.Schema, scope ...*code.Scope) (*Expression, error) {
	tree, err := parse(source)
	if err != nil {
		return nil, err
	}
	return compileTree(tree, source, schema, scope...)
}

func compileTree(tree ast.Node, source string, schema record.Schema, scope ...*code.Scope) (*Expression, error) {
	c := compiler{schema: schema, used: map[int]bool{}, scope: cmp.Or(scope...)}
	root, err := c.compile(tree)
	if err != nil {
		return nil, cmp.Or(c.slip, err) // A slip is the likelier cause.
	}
	return c.expression(tree, root, source), nil
}

func (c *compiler) expression(tree ast.Node, root *term, source string) *Expression {
	return &Expression{
		tree: tree, root: root, fields: slices.Sorted(maps.Keys(c.used)), reasons: reasons(source), source: source, compiler: *c,
	}
}

// String spells the expression in one way, however it was spaced and quoted.
func (e *Expression) String() string { return e.tree.String() }

// Type returns the type of the result.
func (e *Expression) Type() record.Type { return e.root.result }

// Fields returns the positions of the columns that Eval reads, in ascending order.
func (e *Expression) Fields() []int { return e.fields }

// Repeats returns those of its patterns.
func (e *Expression) Repeats() regex.Repeats { return e.compiler.repeats }

// CanFail reports whether Eval may return failures.
func (e *Expression) CanFail() bool { return e.root.canFail }

// Eval computes one value for each row. Rows that have none, as through overflow
// or division by zero, are listed once each, in order.
func (e *Expression) Eval(batch *record.Batch, arena *record.Arena) (record.Column, []record.Failure) {
	f := frame{rows: batch.Rows, columns: batch.Columns, arena: arena, literals: batch.Literals}
	if e.compiler.custom {
		f.calls = &calls{batch: *batch}
	}
	result := e.root.eval(f)
	var failures []record.Failure
	for row, cause := range result.faults {
		if cause != noFault {
			failures = append(failures, record.Failure{Row: row, Reason: e.reason(cause, f)})
		}
	}
	if e.parameters != nil && failures != nil {
		e.parameters.quote(failures, result.faults, f)
	}
	return result.Column, failures
}
