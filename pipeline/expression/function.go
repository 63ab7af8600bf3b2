package expression

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/text"
)

// function is one signature of a function. It gives null for null.
type function struct {
	name             string
	argument, result record.Type
	kernel           func(record.Column, *record.Arena) record.Column
	help             string
	// magnitude bounds a numeric result; 0 means that only its type does.
	magnitude float64
}

// functions is the one place where a function is defined.
func functions() []function {
	return []function{
		{
			name: "len", argument: record.String, result: record.Int, magnitude: math.MaxUint32,
			help: "the number of characters",
			kernel: func(s record.Column, arena *record.Arena) record.Column {
				return record.Column{Type: record.Int, Ints: text.Lengths(&s, arena)}
			},
		},
		{
			name: "len", argument: record.List, result: record.Int, magnitude: math.MaxUint32,
			help:   "the number of items",
			kernel: countItems,
		},
		{
			name: "lower", argument: record.String, result: record.String,
			help:   "the string in lower case",
			kernel: func(s record.Column, arena *record.Arena) record.Column { return text.Lower(&s, arena) },
		},
		{
			name: "words", argument: record.String, result: record.List,
			help:   "the maximal runs of Unicode letters and combining marks",
			kernel: func(s record.Column, arena *record.Arena) record.Column { return text.Words(&s, arena) },
		},
	}
}

func countItems(lists record.Column, arena *record.Arena) record.Column {
	counts := record.NewColumn(record.Int, len(lists.Spans), arena)
	for row, list := range lists.Spans {
		counts.Ints[row] = int64(list.Len())
	}
	return counts
}

func (fn function) signature() string { return fn.name + "(" + fn.argument.String() + ")" }

func (c *compiler) call(node ast.Node, name string, arguments []ast.Node) (*term, error) {
	overloads := slices.DeleteFunc(functions(), func(fn function) bool { return fn.name != name })
	if len(overloads) == 0 {
		return nil, unknownFunction(node, name)
	}
	var usage strings.Builder
	for _, fn := range overloads {
		fmt.Fprintf(&usage, "; %s gives %s", fn.signature(), fn.help)
	}
	if len(arguments) != 1 {
		return nil, errorAt(node, "%s takes one argument%s", name, usage.String())
	}
	argument, err := c.compile(arguments[0])
	if err != nil {
		return nil, err
	}
	for _, fn := range overloads {
		if fn.argument == argument.result {
			return fn.apply(argument), nil
		}
	}
	return nil, errorAt(node, "%s does not take %s%s", name, a(argument.result), usage.String())
}

func (fn function) apply(argument *term) *term {
	t := newTerm(fn.result, func(f frame) value {
		input := argument.eval(f)
		output := value{Column: fn.kernel(input.Column, f.arena), faults: input.faults}
		output.Nulls = input.Nulls
		return output
	}, argument)
	if fn.magnitude > 0 {
		t.atMost(fn.magnitude)
	}
	return t
}

func unknownFunction(node ast.Node, name string) error {
	if slices.Contains(aggregateNames(), name) {
		return errorAt(node, `%s is an aggregate, so it must be the whole of a value under "compute"`, name)
	}
	var names []string
	for _, fn := range functions() {
		names = append(names, fn.name)
	}
	return errorAt(node, "%s", suggest.Unknown("function", name, slices.Compact(names)))
}
