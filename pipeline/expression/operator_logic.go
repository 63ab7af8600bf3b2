package expression

import (
	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
)

func not(operand *term) *term {
	return predicate(operand, func(out []bool, in record.Column, _ *record.Arena) { negate(out, in.Bools) })
}

// logic is three-valued: a side equal to decisive (true for ||, false for &&)
// settles the result even if the other is null.
func logic(decisive bool, left, right *term) *term {
	return newTerm(record.Bool, func(f frame) value {
		l, r := left.eval(f), right.eval(f)
		out := value{Column: record.NewColumn(record.Bool, f.rows, f.arena), faults: l.faults}
		if decisive {
			either(out.Bools, l.Bools, r.Bools)
		} else {
			both(out.Bools, l.Bools, r.Bools)
		}
		if l.Nulls != nil || r.Nulls != nil {
			out.Nulls = f.arena.Bools(f.rows)
			leftNulls, rightNulls := f.nulls(l), f.nulls(r)
			for row := range out.Nulls {
				leftOpen, rightOpen := bit(l.Bools[row] != decisive), bit(r.Bools[row] != decisive)
				leftNull, rightNull := bit(leftNulls[row]), bit(rightNulls[row])
				out.Nulls[row] = leftNull&(rightNull|rightOpen)|rightNull&leftOpen != 0
			}
		}
		if r.faults != nil {
			out.faults = f.firstFaults(l.faults, f.neededFaults(r.faults, f.known(l, decisive), false))
		}
		return out
	}, left, right)
}

// known flags the rows of a bool that are not null and equal truth.
func (f frame) known(v value, truth bool) []bool {
	if truth && v.Nulls == nil {
		return v.Bools
	}
	flags := f.arena.Bools(f.rows)
	for row, isNull := range f.nulls(v) {
		flags[row] = bit(v.Bools[row] == truth)&^bit(isNull) != 0
	}
	return flags
}

func (c *compiler) nullTest(node *ast.BinaryNode) (*term, error) {
	tested := node.Left
	if isNull(tested) {
		tested = node.Right
	}
	operand, err := c.compile(tested)
	if err != nil {
		return nil, err
	}
	test := newTerm(record.Bool, func(f frame) value {
		in := operand.eval(f)
		return value{Column: record.Column{Type: record.Bool, Bools: f.nulls(in)}, faults: in.faults}
	}, operand)
	if node.Operator == "!=" {
		return not(test), nil
	}
	return test, nil
}

func negate(out, in []bool) {
	out = out[:len(in)]
	for row, x := range in {
		out[row] = !x
	}
}

func either(out, left, right []bool) {
	left, right = left[:len(out)], right[:len(out)]
	for row := range out {
		out[row] = bit(left[row])|bit(right[row]) != 0
	}
}

func both(out, left, right []bool) {
	left, right = left[:len(out)], right[:len(out)]
	for row := range out {
		out[row] = bit(left[row])&bit(right[row]) != 0
	}
}
