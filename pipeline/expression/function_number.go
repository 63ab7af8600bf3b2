package expression

import (
	"math"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
)

const radiansPerDegree = math.Pi / 180

// numberFunctions are those that give exact results.
func numberFunctions() []function {
	n, m, x, y := param("n", record.Int), param("m", record.Int), param("x", record.Float), param("y", record.Float)
	digits := fixed("digits", record.Int)
	return []function{
		{"abs", takes(n), record.Int, "the absolute value", "TSALPS_ABS({n})", partial(func(r row) (int64, fault) {
			return max(r.int(0), -r.int(0)), overflow * fault(bit(r.int(0) == math.MinInt64))
		})},
		{"abs", takes(x), record.Float, "the absolute value", "ABS({x})", everywhere(math.Abs)},
		{"sign", takes(x), record.Int, "-1, 0 or 1", "SIGN({x})",
			small(total(func(r row) int64 { return int64(bit(r.float(0) > 0)) - int64(bit(r.float(0) < 0)) }))},
		{"floor", takes(x), record.Float, "x rounded down", "FLOOR({x})", everywhere(math.Floor)},
		{"ceil", takes(x), record.Float, "x rounded up", "CEIL({x})", everywhere(math.Ceil)},
		{"round", takes(x, digits.or(intConstant(0))), record.Float,
			"x rounded to so many decimals, from -15 to 15, with halves away from zero", "TSALPS_ROUND({x}, {digits})", round},
		{"div", takes(n, m), record.Int, "n divided by m, without the remainder", "TSALPS_DIV({n}, {m})", partial(divide)},
		{"mod", takes(n, m), record.Int, "`n % m`", "TSALPS_MOD_INT({n}, {m})",
			func(s site) (*term, error) { return arithmetic("%", s.terms[0], s.terms[1]), nil }},
		{"mod", takes(x, y), record.Float, "the remainder, with the sign of x", "TSALPS_MOD_FLOAT({x}, {y})",
			partial(remainder)},
		{"bitand", takes(n, m), record.Int, "the bits that both have", "TSALPS_BITAND({n}, {m})",
			total(func(r row) int64 { return r.int(0) & r.int(1) })},
		{"bitor", takes(n, m), record.Int, "the bits that either has", "TSALPS_BITOR({n}, {m})",
			total(func(r row) int64 { return r.int(0) | r.int(1) })},
		{"bitxor", takes(n, m), record.Int, "the bits that only one has", "TSALPS_BITXOR({n}, {m})",
			total(func(r row) int64 { return r.int(0) ^ r.int(1) })},
	}
}

func mathFunctions() []function {
	x, y := param("x", record.Float), param("y", record.Float)
	curve := func(name, help string, build builder) function {
		return function{name, takes(x), record.Float, help, libraryPrefix + strings.ToUpper(name) + "({x})", build}
	}
	// Flink's own function will do where every float has a result.
	whole := func(name, help string, compute func(float64) float64) function {
		return function{name, takes(x), record.Float, help, strings.ToUpper(name) + "({x})", everywhere(compute)}
	}
	return []function{
		{"pow", takes(x, y), record.Float, "`x ** y`", "TSALPS_POWER({x}, {y})",
			func(s site) (*term, error) { return arithmetic("**", s.terms[0], s.terms[1]), nil }},
		curve("sqrt", "the square root", whereFinite(math.Sqrt)),
		curve("exp", "e to the power of x", whereFinite(math.Exp)),
		curve("ln", "the natural logarithm", whereFinite(ln)),
		curve("log2", "the logarithm to the base 2", whereFinite(math.Log2)),
		curve("log10", "the logarithm to the base 10", whereFinite(log10)),
		whole("sin", "the sine of x radians", math.Sin),
		whole("cos", "the cosine", math.Cos),
		whole("tan", "the tangent", math.Tan),
		curve("asin", "the arcsine in radians", whereFinite(math.Asin)),
		curve("acos", "the arccosine", whereFinite(math.Acos)),
		whole("atan", "the arctangent", math.Atan),
		{"atan2", takes(y, x), record.Float, "the angle of the point (x, y)", "ATAN2({y}, {x})",
			total(func(r row) float64 { return math.Atan2(r.float(0), r.float(1)) })},
		whole("radians", "x degrees in radians", func(x float64) float64 { return x * radiansPerDegree }),
		curve("degrees", "x radians in degrees", whereFinite(func(x float64) float64 { return x / radiansPerDegree })),
		{"pi", nil, record.Float, "3.14159...", "PI()", func(site) (*term, error) {
			return constant(record.Column{Type: record.Float, Floats: []float64{math.Pi}}), nil
		}},
	}
}

// everywhere builds a function that is finite for all floats.
func everywhere(compute func(float64) float64) builder {
	return columnwise(func(in record.Column, arena *record.Arena) record.Column {
		out := record.NewColumn(record.Float, len(in.Floats), arena)
		for row, x := range in.Floats {
			out.Floats[row] = compute(x)
		}
		return out
	})
}

func whereFinite(compute func(float64) float64) builder {
	return partial(func(r row) (float64, fault) { return finite(compute(r.float(0))) })
}

func finite(x float64) (float64, fault) {
	if math.Abs(x) <= math.MaxFloat64 {
		return x, noFault
	}
	return 0, notFinite
}

// ln scales the smallest floats, which math.Log gets wrong on amd64.
func ln(x float64) float64 {
	if x < 0x1p-1000 {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

// log10 is exact for powers of ten, so that floor(log10(1000)) is 3.
func log10(x float64) float64 {
	logarithm := ln(x) / math.Ln10
	if whole := math.Round(logarithm); x > 0 && math.Pow10(int(whole)) == x {
		return whole
	}
	return logarithm
}

func divide(r row) (int64, fault) {
	switch n, m := r.int(0), r.int(1); {
	case m == 0:
		return 0, divisionByZero
	case n == math.MinInt64 && m == -1:
		return 0, overflow
	default:
		return n / m, noFault
	}
}

func remainder(r row) (float64, fault) {
	if r.float(1) == 0 {
		return 0, divisionByZero
	}
	return math.Mod(r.float(0), r.float(1)), noFault
}

// round goes by the decimals with which a float is written: 1.005 becomes 1.01, though it is stored a little lower.
func round(s site) (*term, error) {
	const mostDigits, allWhole = 15, 1 << 52
	digits := s.terms[1].constant.Ints[0]
	if digits < -mostDigits || digits > mostDigits {
		return nil, errorAt(s.nodes[1], "round takes from %d to %d digits", -mostDigits, mostDigits)
	}
	// One of the two is 1, and both are exact.
	up, down := math.Pow10(int(max(digits, 0))), math.Pow10(int(max(-digits, 0)))
	return everywhere(func(x float64) float64 {
		units := math.Floor(math.Abs(x) * up / down)
		if units >= allWhole {
			return x
		}
		units += float64(bit(math.Abs(x) >= (units+0.5)*down/up))
		// Adding zero turns -0 into 0.
		return math.Copysign(units*down/up, x) + 0
	})(s)
}
