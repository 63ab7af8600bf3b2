package expression

import (
	"bytes"
	"cmp"
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// orderings is the set of outcomes for which a comparison is true.
type orderings uint8

const (
	less orderings = 1 << iota
	equal
	greater
)

func orderingsOf(operator string) orderings {
	switch operator {
	case "<":
		return less
	case "<=":
		return less | equal
	case "==":
		return equal
	case "!=":
		return less | greater
	case ">=":
		return greater | equal
	default:
		return greater
	}
}

// mirrored returns the comparison with its sides swapped.
func (o orderings) mirrored() orderings { return o&less<<2 | o&equal | o&greater>>2 }

// accepts takes -1, 0 or 1.
func (o orderings) accepts(sign int) bool { return o>>((sign+1)&3)&1 != 0 }

func (o orderings) isEquality() bool { return o == equal || o == less|greater }

// comparison returns nil for operands that cannot be compared so.
func comparison(accepted orderings, left, right *term) *term {
	if left.constant != nil && right.constant == nil {
		return comparison(accepted.mirrored(), right, left)
	}
	numbers := left.isNumber() && right.isNumber()
	switch kind := left.result; {
	case kind != right.result && !numbers, kind == record.JSON, kind == record.List, kind == record.Bool && !accepted.isEquality():
		return nil
	case right.constant == nil || kind != right.result:
	case kind == record.Int || kind == record.Time:
		return within(left, intervalOf(accepted, right.constant.Ints[0]))
	case kind == record.String && accepted.isEquality():
		return matchLiteral(left, literalMatcher{literal: right.constant.Bytes(0), anchor: whole, onMatch: accepted == equal})
	}
	return newTerm(record.Bool, func(f frame) value {
		l := left.eval(f)
		r, mask := right.operand(f)
		out := f.derive(record.Bool, l, r)
		compareColumns(out.Bools, accepted, &l.Column, &r.Column, mask)
		return out
	}, left, right)
}

func compareColumns(out []bool, accepted orderings, left, right *record.Column, mask int) {
	switch {
	case left.Type == record.String:
		for row := range out {
			out[row] = accepted.accepts(bytes.Compare(left.Bytes(row), right.Bytes(row&mask)))
		}
	case left.Type == record.Bool:
		for row, x := range left.Bools {
			out[row] = (x == right.Bools[row&mask]) == (accepted == equal)
		}
	case left.Type == record.Float && right.Type == record.Float:
		compareNumbers(out, accepted, left.Floats, right.Floats, mask)
	case left.Type == record.Float:
		for row, x := range left.Floats {
			out[row] = accepted.accepts(-compareExactly(right.Ints[row&mask], x))
		}
	case right.Type == record.Float:
		for row, x := range left.Ints {
			out[row] = accepted.accepts(compareExactly(x, right.Floats[row&mask]))
		}
	default:
		compareNumbers(out, accepted, left.Ints, right.Ints, mask)
	}
}

func compareNumbers[T int64 | float64](out []bool, accepted orderings, left, right []T, mask int) {
	out = out[:len(left)]
	for row, x := range left {
		y := right[row&mask]
		out[row] = accepted.accepts(int(bit(x > y)) - int(bit(x < y)))
	}
}

// compareExactly does not lose the low bits of a large int, as converting it would.
func compareExactly(x int64, y float64) int {
	if rounded := float64(x); rounded != y {
		return 2*int(bit(rounded > y)) - 1
	}
	if y == 1<<63 {
		return -1
	}
	return cmp.Compare(x, int64(y))
}

// interval is the ints from low to high, both included, or all the others.
// It stands for a range, and for every comparison of an int with a constant.
type interval struct {
	low, high int64
	outside   bool
}

func intervalOf(accepted orderings, bound int64) interval {
	outside := accepted&equal == 0
	if outside {
		accepted = ^accepted
	}
	i := interval{low: bound, high: bound, outside: outside}
	if accepted&less != 0 {
		i.low = math.MinInt64
	}
	if accepted&greater != 0 {
		i.high = math.MaxInt64
	}
	return i
}

func within(ints *term, i interval) *term {
	if i.low > i.high {
		i = interval{low: math.MinInt64, high: math.MaxInt64, outside: !i.outside}
	}
	return predicate(ints, func(out []bool, in record.Column, _ *record.Arena) { i.test(out, in.Ints) })
}

func (i interval) test(out []bool, ints []int64) {
	low, width, outside := i.low, uint64(i.high-i.low), i.outside
	out = out[:len(ints)]
	for row, x := range ints {
		out[row] = (uint64(x-low) <= width) != outside
	}
}

// predicate returns a test of one operand, which is null where the operand is.
func predicate(operand *term, kernel func(out []bool, in record.Column, arena *record.Arena)) *term {
	return newTerm(record.Bool, func(f frame) value {
		in := operand.eval(f)
		out := f.derive(record.Bool, in, value{})
		kernel(out.Bools, in.Column, f.arena)
		return out
	}, operand)
}
