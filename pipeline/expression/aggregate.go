package expression

import (
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

// AggregateFunction names a way to reduce many values to one.
type AggregateFunction string

// The aggregate functions. All skip nulls, and all but Count give null when nothing is left.
const (
	Count AggregateFunction = "count"
	Sum   AggregateFunction = "sum"
	Min   AggregateFunction = "min"
	Max   AggregateFunction = "max"
	Avg   AggregateFunction = "avg"
)

// Aggregate is a checked call of an aggregate function.
type Aggregate struct {
	Function AggregateFunction
	// Argument is nil for count(). It is an int or a float for Sum and Avg,
	// and may also be a time or a string for Min and Max. Count takes any type.
	Argument *Expression
	// Type is that of the result.
	Type record.Type
}

func aggregateNames() []string {
	return []string{string(Count), string(Sum), string(Min), string(Max), string(Avg)}
}

// CompileAggregate is Compile for a call of an aggregate function.
func CompileAggregate(source string, schema record.Schema) (Aggregate, error) {
	if strings.Join(strings.Fields(source), "") == "count(*)" {
		return Aggregate{}, &Error{Message: "write count() to count records"}
	}
	tree, err := parse(source)
	if err != nil {
		return Aggregate{}, err
	}
	name, arguments := asCall(tree)
	function := AggregateFunction(name)
	switch {
	case name == "":
		return Aggregate{}, &Error{
			Message: "expected one call of an aggregate, such as count() or sum(score); compute with its result in a later map step",
		}
	case slices.Contains([]string{"first", "last", "distinct", "quantile", "top"}, name):
		return Aggregate{}, errorAt(tree, "this version does not have the aggregate %q; it has %s",
			name, suggest.List(aggregateNames()))
	case !slices.Contains(aggregateNames(), name):
		return Aggregate{}, errorAt(tree, "%s", suggest.Unknown("aggregate", name, aggregateNames()))
	case function == Count && len(arguments) == 0:
		return Aggregate{Function: Count, Type: record.Int}, nil
	case len(arguments) != 1:
		return Aggregate{}, errorAt(tree, "%s takes one argument", name)
	}
	argument, err := compileTree(arguments[0], source, schema)
	if err != nil {
		return Aggregate{}, err
	}
	result, err := function.result(tree, argument.root)
	if err != nil {
		return Aggregate{}, err
	}
	return Aggregate{Function: function, Argument: argument, Type: result}, nil
}

func (function AggregateFunction) result(call ast.Node, argument *term) (record.Type, error) {
	switch {
	case function == Count:
		return record.Int, nil
	case function == Avg && argument.isNumber():
		return record.Float, nil
	case argument.isNumber():
		return argument.result, nil
	case function == Sum || function == Avg:
		return 0, errorAt(call, "%s needs a number, not %s", function, a(argument.result))
	case argument.result == record.Time || argument.result == record.String:
		return argument.result, nil
	default:
		return 0, errorAt(call, "%s needs a number, a time or a string, not %s", function, a(argument.result))
	}
}
