package expression

import (
	"math"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
)

// constant returns a term that repeats the only row of a column.
func constant(only record.Column) *term {
	t := &term{result: only.Type, constant: &only}
	switch only.Type {
	case record.Int:
		t.magnitude = math.Abs(float64(only.Ints[0]))
	case record.Float:
		t.magnitude = math.Abs(only.Floats[0])
	default:
	}
	t.eval = func(f frame) value {
		column := record.NewColumn(only.Type, f.rows, f.arena)
		column.Items, column.Text = only.Items, only.Text
		switch only.Type {
		case record.Int, record.Time:
			filled(column.Ints, only.Ints[0])
		case record.Float:
			filled(column.Floats, only.Floats[0])
		case record.Bool:
			filled(column.Bools, only.Bools[0])
		default:
			filled(column.Spans, only.Spans[0])
		}
		return value{Column: column}
	}
	return t
}

func intConstant(n int64) *term { return constant(record.Column{Type: record.Int, Ints: []int64{n}}) }

func stringConstant(s string) *term {
	text := append(make([]byte, 0, len(s)+record.Padding), s...)
	return constant(record.Column{Type: record.String, Spans: []record.Span{{End: uint32(len(s))}}, Text: text})
}

// null returns a term of the given type that is null in every row.
func null(result record.Type) *term {
	zero := stringConstant("").constant
	zero.Type, zero.Ints, zero.Floats, zero.Bools = result, []int64{0}, []float64{0}, []bool{false}
	zeros := constant(*zero)
	return newTerm(result, func(f frame) value {
		nothing := zeros.eval(f)
		nothing.Nulls = filled(f.arena.Bools(f.rows), true)
		return nothing
	}).atMost(0)
}

// asTime reads a constant string as a time if it stands beside one, and leaves any other term alone.
func asTime(node ast.Node, t *term, beside record.Type) (*term, error) {
	if beside == record.Time && t.result == record.String && t.open != nil {
		return t.open.term(record.Time), nil
	}
	if beside != record.Time || t.result != record.String || t.constant == nil {
		return t, nil
	}
	spelled := string(t.constant.Bytes(0))
	switch instant, cause := readTime(spelled); cause {
	case noFault:
		return constant(record.Column{Type: record.Time, Ints: []int64{instant}}), nil
	case timeRange:
		return nil, errorAt(node, "the time %q is out of range; use one from the years 1678 to 2261", spelled)
	default:
		return nil, errorAt(node,
			`%q is not a time; write it like "2024-05-17T09:30:00Z", "2024-05-17 09:30:00" or "2024-05-17"`, spelled)
	}
}
