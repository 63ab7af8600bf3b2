package expression

import (
	"math"
	"math/bits"

	"github.com/tsalps/tsalps/pipeline/record"
)

// operands are the two sides of a kernel. A mask is 0 for a constant and -1 for a column.
type operands[L, R any] struct {
	left                []L
	right               []R
	leftMask, rightMask int
}

func (o operands[L, R]) at(row int) (L, R) { return o.left[row&o.leftMask], o.right[row&o.rightMask] }

// arithmetic takes two numbers. As in expr-lang, division and powers always give floats.
func arithmetic(operator string, left, right *term) *term {
	result := record.Int
	if left.result == record.Float || right.result == record.Float || operator == "/" || operator == "**" || operator == "^" {
		result, left, right = record.Float, toFloat(left), toFloat(right)
	}
	t := newTerm(result, func(f frame) value {
		l, leftMask := left.operand(f)
		r, rightMask := right.operand(f)
		out := f.derive(result, l, r)
		log := faultLog{frame: f, nulls: out.Nulls}
		if result == record.Int {
			computeInts(operator, out.Ints, operands[int64, int64]{l.Ints, r.Ints, leftMask, rightMask}, &log)
		} else {
			computeFloats(operator, out.Floats, operands[float64, float64]{l.Floats, r.Floats, leftMask, rightMask}, &log)
		}
		out.faults = f.firstFaults(out.faults, log.faults)
		return out
	}, left, right)

	safe := math.MaxFloat64
	if result == record.Int {
		safe = 1 << 62 // Magnitudes are rounded, so keep well clear of the edge.
	}
	if magnitude := magnitudeOf(operator, left, right); magnitude <= safe {
		return t.atMost(magnitude)
	}
	return t.mayFail()
}

// magnitudeOf bounds the absolute value of a result. It is infinite where there may be none.
func magnitudeOf(operator string, left, right *term) float64 {
	switch {
	case operator == "+" || operator == "-":
		return left.magnitude + right.magnitude
	case operator == "*":
		return left.magnitude * right.magnitude
	case right.constant == nil || right.magnitude == 0:
		return math.Inf(1)
	case operator == "/":
		return left.magnitude / right.magnitude
	case operator == "%":
		return right.magnitude
	case right.constant.Floats[0] == math.Trunc(right.magnitude):
		return 2 * math.Pow(left.magnitude, right.magnitude) // Doubled because Pow is not exactly rounded.
	default:
		return math.Inf(1)
	}
}

func toFloat(number *term) *term {
	if number.result == record.Float {
		return number
	}
	if number.open != nil {
		return number.open.term(record.Float)
	}
	return newTerm(record.Float, func(f frame) value {
		ints := number.eval(f)
		out := f.derive(record.Float, ints, value{})
		for row, n := range ints.Ints {
			out.Floats[row] = float64(n)
		}
		return out
	}, number).atMost(number.magnitude)
}

func computeInts(operator string, out []int64, in operands[int64, int64], log *faultLog) {
	switch operator {
	case "+":
		addInts(out, in, log)
	case "-":
		subtractInts(out, in, log)
	case "*":
		multiplyInts(out, in, log)
	default:
		remainders(out, in, log)
	}
}

func addInts(out []int64, in operands[int64, int64], log *faultLog) {
	for row := range out {
		x, y := in.at(row)
		sum := x + y
		out[row] = sum
		if (x^sum)&(y^sum) < 0 {
			log.add(row, overflow)
		}
	}
}

func subtractInts(out []int64, in operands[int64, int64], log *faultLog) {
	for row := range out {
		x, y := in.at(row)
		difference := x - y
		out[row] = difference
		if (x^y)&(x^difference) < 0 {
			log.add(row, overflow)
		}
	}
}

func multiplyInts(out []int64, in operands[int64, int64], log *faultLog) {
	for row := range out {
		x, y := in.at(row)
		high, low := bits.Mul64(uint64(x), uint64(y))
		out[row] = int64(low)
		// The signed high word must only extend the sign of the low one.
		if int64(high)-(x>>63&y)-(y>>63&x) != int64(low)>>63 {
			log.add(row, overflow)
		}
	}
}

func remainders(out []int64, in operands[int64, int64], log *faultLog) {
	for row := range out {
		x, y := in.at(row)
		if y == 0 {
			log.add(row, divisionByZero)
			y = 1
		}
		out[row] = x % y
	}
}

func computeFloats(operator string, out []float64, in operands[float64, float64], log *faultLog) {
	switch operator {
	case "+":
		for row := range out {
			x, y := in.at(row)
			out[row] = x + y
		}
	case "-":
		for row := range out {
			x, y := in.at(row)
			out[row] = x - y
		}
	case "*":
		for row := range out {
			x, y := in.at(row)
			out[row] = x * y
		}
	case "/":
		for row := range out {
			x, y := in.at(row)
			out[row] = x / y
		}
	default:
		for row := range out {
			out[row] = math.Pow(in.at(row))
		}
	}
	for row, result := range out {
		if math.Abs(result) <= math.MaxFloat64 {
			continue
		}
		out[row] = 0
		if _, y := in.at(row); y == 0 {
			log.add(row, divisionByZero)
		} else {
			log.add(row, notFinite)
		}
	}
}
