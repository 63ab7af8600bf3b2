package expression

import (
	"math"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
)

// conditional takes the second branch where the condition is null, as SQL's CASE does.
func (c *compiler) conditional(node *ast.ConditionalNode) (*term, error) {
	condition, err := c.compile(node.Cond)
	if err != nil {
		return nil, err
	}
	if condition.result != record.Bool {
		return nil, errorAt(node.Cond, "a condition must be a bool, not %s; to replace a null, use ??", a(condition.result))
	}
	first, second, err := c.alternatives(node.Exp1, node.Exp2)
	if err != nil {
		return nil, err
	}
	return newTerm(first.result, func(f frame) value {
		test, x, y := condition.eval(f), first.eval(f), second.eval(f)
		takeFirst := f.known(test, true)
		chosen := f.firstFaults(f.neededFaults(x.faults, takeFirst, true), f.neededFaults(y.faults, takeFirst, false))
		return value{Column: f.choose(takeFirst, x, y), faults: f.firstFaults(test.faults, chosen)}
	}, condition, first, second).atMost(max(first.magnitude, second.magnitude)), nil
}

func (c *compiler) coalesce(node *ast.BinaryNode) (*term, error) {
	first, fallback, err := c.alternatives(node.Left, node.Right)
	if err != nil {
		return nil, err
	}
	return orElse(first, fallback), nil
}

func orElse(first, fallback *term) *term {
	return newTerm(first.result, func(f frame) value {
		x := first.eval(f)
		if x.Nulls == nil {
			return x
		}
		y, missing := fallback.eval(f), x.Nulls
		x.Nulls = nil
		return value{Column: f.choose(missing, y, x), faults: f.firstFaults(x.faults, f.neededFaults(y.faults, missing, true))}
	}, first, fallback).atMost(max(first.magnitude, fallback.magnitude))
}

// alternatives compiles two operands to one type. Either may be nil.
func (c *compiler) alternatives(firstNode, secondNode ast.Node) (first, second *term, err error) {
	if isNull(firstNode) && !isNull(secondNode) {
		second, first, err = c.alternatives(secondNode, firstNode)
		return first, second, err
	}
	if isNull(secondNode) {
		if first, err = c.compile(firstNode); err != nil {
			return nil, nil, err
		}
		return first, null(first.result), nil
	}
	first, second, err = c.pair(firstNode, secondNode)
	switch {
	case err != nil || first.result == second.result:
		return first, second, err
	case first.isNumber() && second.isNumber():
		return toFloat(first), toFloat(second), nil
	default:
		return nil, nil, errorAt(secondNode, "both alternatives must have one type, not %s and %s", a(first.result), a(second.result))
	}
}

// choose takes each row from x where its flag is set, and from y elsewhere.
func (f frame) choose(flags []bool, x, y value) record.Column {
	out := record.NewColumn(x.Type, f.rows, f.arena)
	if x.Nulls != nil || y.Nulls != nil {
		out.Nulls = f.arena.Bools(f.rows)
		pick(out.Nulls, flags, f.nulls(x), f.nulls(y))
	}
	switch x.Type {
	case record.Int, record.Time:
		pick(out.Ints, flags, x.Ints, y.Ints)
	case record.Float:
		pick(out.Floats, flags, x.Floats, y.Floats)
	case record.Bool:
		pick(out.Bools, flags, x.Bools, y.Bools)
	case record.String, record.JSON:
		var spans []record.Span
		spans, out.Text = f.adjoinText(x.Spans, y.Spans, x.Text, y.Text)
		pick(out.Spans, flags, spans[:f.rows], spans[f.rows:])
	case record.List:
		spans, xItems, yItems := f.adjoin(x.Spans, y.Spans)
		out.Items, out.Text = f.adjoinText(x.Items[xItems.Start:xItems.End], y.Items[yItems.Start:yItems.End], x.Text, y.Text)
		pick(out.Spans, flags, spans[:f.rows], spans[f.rows:])
	}
	return out
}

func pick[T any](out []T, flags []bool, x, y []T) {
	flags, x, y = flags[:len(out)], x[:len(out)], y[:len(out)]
	for row := range out {
		options := [2]T{y[row], x[row]}
		out[row] = options[bit(flags[row])&1]
	}
}

// adjoinText moves two sets of strings into one text. It copies the stretch that
// holds each set, not each string, so strings that repeat cannot make it grow.
func (f frame) adjoinText(x, y []record.Span, xText, yText []byte) ([]record.Span, []byte) {
	spans, xHull, yHull := f.adjoin(x, y)
	text := f.arena.Text(xHull.Len() + yHull.Len())
	copy(text, xText[xHull.Start:xHull.End])
	copy(text[xHull.Len():], yText[yHull.Start:yHull.End])
	return spans, text
}

// adjoin returns x and then y as they would be if their hulls were laid end to end.
func (f frame) adjoin(x, y []record.Span) (spans []record.Span, xHull, yHull record.Span) {
	spans, xHull, yHull = f.arena.Spans(len(x)+len(y)), hull(x), hull(y)
	shift(spans[:len(x)], x, -xHull.Start)
	shift(spans[len(x):], y, uint32(xHull.Len())-yHull.Start)
	return spans, xHull, yHull
}

func shift(out, spans []record.Span, by uint32) {
	for i, span := range spans {
		out[i] = record.Span{Start: span.Start + by, End: span.End + by}
	}
}

// hull returns the shortest span that holds all of spans.
func hull(spans []record.Span) record.Span {
	start, end := uint32(math.MaxUint32), uint32(0)
	for _, span := range spans {
		start, end = min(start, span.Start), max(end, span.End)
	}
	return record.Span{Start: min(start, end), End: end}
}
