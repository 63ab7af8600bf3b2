package expression

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// AggregateFunction names a way to reduce many values to one.
type AggregateFunction string

// The aggregate functions. All skip nulls, and all but Count and Distinct give null when nothing is left.
const (
	Count    AggregateFunction = "count"
	Sum      AggregateFunction = "sum"
	Min      AggregateFunction = "min"
	Max      AggregateFunction = "max"
	Avg      AggregateFunction = "avg"
	First    AggregateFunction = "first"
	Last     AggregateFunction = "last"
	Distinct AggregateFunction = "distinct"
	Quantile AggregateFunction = "quantile"
	Top      AggregateFunction = "top"
	// Custom is any aggregate of a user's.
	Custom AggregateFunction = "custom"
)

// maxTop is the most values that top can list.
const maxTop = 10_000

// Ordered reports whether the result depends on each record's event time and place in the input.
func (function AggregateFunction) Ordered() bool { return function == First || function == Last }

// Aggregate is a checked call of an aggregate function.
type Aggregate struct {
	Function AggregateFunction
	// Argument is nil for count(). It is an int or a float for Sum, Avg and Quantile, and may also be
	// a time or a string for Min and Max. Count takes any type, and the others any but a list.
	Argument *Expression
	// Parameter is the fraction of Quantile, or the number of values of Top.
	Parameter float64
	// Type is that of the result.
	Type record.Type
	// Code is set for Custom, whose Argument is nil if it takes none, and has them packed if it takes several.
	Code *code.Use
}

// String spells what the call's state depends on. Checkpoints are named by it.
func (call Aggregate) String() string {
	if call.Code != nil {
		return call.spellCustom()
	}
	if call.Argument == nil {
		return string(call.Function)
	}
	return fmt.Sprintf("%s(%s: %s)", call.Function, call.Argument, call.Argument.Type())
}

func aggregateNames(scope *code.Scope) []string {
	names := scope.Names(code.AggregateKind)
	for _, function := range []AggregateFunction{Count, Sum, Min, Max, Avg, First, Last, Distinct, Quantile, Top} {
		names = append(names, string(function))
	}
	return names
}

// aggregateCounterpart says what to write in place of an aggregate that other tools have, or nothing.
func aggregateCounterpart(name string) string {
	switch strings.ToLower(name) {
	case "mean", "average":
		return "avg(x)"
	case "median":
		return "quantile(x, 0.5)"
	case "percentile":
		return "quantile(x, 0.99)"
	case "nunique", "uniq", "count_distinct":
		return "distinct(x)"
	case "std", "stddev", "variance":
		return "avg(x) and avg(x * x), and compute it from those in a map step"
	}
	return ""
}

// CompileAggregate is Compile for a call of an aggregate function.
func CompileAggregate(source string, schema record.Schema, scopes ...*code.Scope) (Aggregate, error) {
	switch packed := strings.ToLower(strings.Join(strings.Fields(source), " ")); {
	case strings.ReplaceAll(packed, " ", "") == "count(*)":
		return Aggregate{}, &Error{Message: "write count() to count records"}
	case strings.HasPrefix(packed, "count(distinct ") && schema.Index("distinct") < 0:
		return Aggregate{}, &Error{Message: "write distinct(x) to count the different values of x"}
	}
	tree, err := parse(source)
	if err != nil {
		return Aggregate{}, err
	}
	name, arguments := asCall(tree)
	scope := cmp.Or(scopes...)
	if use := scope.Use(code.AggregateKind, name); use != nil {
		return customAggregate(use, tree, arguments, source, schema, scope)
	}
	call := Aggregate{Function: AggregateFunction(name), Type: record.Int}
	switch {
	case name == "":
		return Aggregate{}, &Error{
			Message: "expected one call of an aggregate, such as count() or sum(score); compute with its result in a later map step",
		}
	case aggregateCounterpart(name) != "":
		return Aggregate{}, errorAt(tree, "unknown aggregate %q; write %s", name, aggregateCounterpart(name))
	case !slices.Contains(aggregateNames(scope), name):
		return Aggregate{}, errorAt(tree, "%s", suggest.Unknown("aggregate", name, aggregateNames(scope)))
	case call.Function == Count && len(arguments) == 0:
		return call, nil
	}
	if call.Parameter, err = call.Function.parameter(tree, arguments); err != nil {
		return Aggregate{}, err
	}
	if call.Argument, err = compileTree(arguments[0], source, schema, scope); err != nil {
		return Aggregate{}, err
	}
	call.Type, err = call.Function.result(tree, call.Argument.root)
	return call, err
}

// parameter checks the number of arguments, and returns the second.
func (function AggregateFunction) parameter(call ast.Node, arguments []ast.Node) (float64, error) {
	number, whole := -1.0, false
	if len(arguments) == 2 {
		switch literal := arguments[1].(type) {
		case *ast.IntegerNode:
			number, whole = float64(literal.Value), true
		case *ast.FloatNode:
			number = literal.Value
		}
	}
	switch {
	case function == Quantile && (number < 0 || number > 1):
		return 0, errorAt(call, "quantile takes a number and a fraction from 0 to 1, as in quantile(x, 0.99)")
	case function == Top && (!whole || number < 1 || number > maxTop):
		return 0, errorAt(call, "top takes a value and how many to list, from 1 to %d, as in top(x, 10)", maxTop)
	case function == Quantile || function == Top:
		return number, nil
	case len(arguments) != 1:
		return 0, errorAt(call, "%s takes one argument", function)
	default:
		return 0, nil
	}
}

func (function AggregateFunction) result(call ast.Node, argument *term) (record.Type, error) {
	switch kind := argument.result; {
	case function == Count:
		return record.Int, nil
	case (function == Sum || function == Avg || function == Quantile) && !argument.isNumber():
		return 0, errorAt(call, "%s needs a number, not %s", function, a(kind))
	case function == Avg || function == Quantile:
		return record.Float, nil
	case (function == Min || function == Max) && !argument.isNumber() && kind != record.Time && kind != record.String:
		return 0, errorAt(call, "%s needs a number, a time or a string, not %s", function, a(kind))
	case kind == record.List:
		return 0, errorAt(call, "%s does not take a list; flatmap it first", function)
	case function == Distinct:
		return record.Int, nil
	case function == Top && kind == record.String:
		return record.List, nil
	case function == Top:
		return record.JSON, nil
	default:
		return kind, nil
	}
}
