package expression

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
)

// A twin is a random expression beside its naive meaning. A row's value is nil,
// a failure, an int64, a float64, a bool, a string, a time.Time or a []string.
type twin struct {
	source string
	eval   func(row []any) any
}

// failure is how the reason of a failed row starts.
type failure string

type inventor struct{ *rand.Rand }

func oneOf[T any](g inventor, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g inventor) value(t record.Type) any {
	switch t {
	case record.Int:
		return oneOf[int64](g, 0, 1, -1, 2, 3, 7, -5, 1<<53, 1<<53+1, 3037000500, -1<<32, 1<<31, math.MaxInt64, math.MinInt64)
	case record.Float:
		return oneOf(g, 0, 1, -1, 0.5, 2, 3, -2.5, 1<<53, 1<<63, -1<<63, 1e308, 1e-308)
	case record.Bool:
		return g.IntN(2) == 0
	case record.Time:
		return time.Unix(oneOf[int64](g, -86400, 0, 1700000000), g.Int64N(2)).UTC()
	case record.List:
		return naiveWords(g.value(record.String).(string))
	default:
		var s strings.Builder
		for range g.IntN(4) {
			s.WriteString(oneOf(g, "a", "b", "É", " ", "\n", "\x00", "abcdefg", "abcdefgh", "The"))
		}
		return s.String()
	}
}

func naiveWords(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
}

func (g inventor) literal(t record.Type) twin {
	v := g.value(t)
	source := fmt.Sprint(v)
	switch v := v.(type) {
	case string:
		source = strconv.Quote(v)
	case time.Time:
		source = strconv.Quote(v.Format(time.RFC3339Nano))
	case []string:
		source = "words(" + strconv.Quote(strings.Join(v, " ")) + ")"
	case float64:
		source = fmt.Sprintf("(%.17e)", v)
	case int64:
		if source = "(" + source + ")"; v == math.MinInt64 {
			source = "(-9223372036854775807 - 1)"
		}
	}
	return twin{source, func([]any) any { return v }}
}

func (g inventor) field(t record.Type) twin {
	schema := testSchema()
	for {
		if i := g.IntN(len(schema)); schema[i].Type == t {
			return twin{fmt.Sprintf("$env[%q]", schema[i].Name), func(row []any) any { return row[i] }}
		}
	}
}

// strict is an operator that fails if an operand does, and is otherwise null if one is.
func strict(format string, apply func(x, y any) any, operands ...twin) twin {
	var sources []any
	for _, operand := range operands {
		sources = append(sources, operand.source)
	}
	return twin{"(" + fmt.Sprintf(format, sources...) + ")", func(row []any) any {
		x, y := operands[0].eval(row), operands[len(operands)-1].eval(row)
		switch {
		case failed(x):
			return x
		case failed(y):
			return y
		case x == nil || y == nil:
			return nil
		}
		return apply(x, y)
	}}
}

func failed(v any) bool {
	_, is := v.(failure)
	return is
}

func (g inventor) expression(t record.Type, depth int) twin {
	depth--
	switch roll := g.IntN(10); {
	case (depth < 0 || roll == 0) && t != record.Time && g.IntN(3) == 0:
		return g.literal(t)
	case depth < 0 || roll == 0:
		return g.field(t)
	case roll < 3 || t == record.Time:
		return g.choice(t, depth)
	case t == record.Bool:
		return oneOf(g, g.logic, g.comparison, g.comparison, g.membership, g.search)(depth)
	case t == record.List:
		return strict("%s | words()", func(s, _ any) any { return naiveWords(s.(string)) }, g.expression(record.String, depth))
	case t == record.String && roll < 6:
		return strict("lower(%s)", func(s, _ any) any { return strings.ToLower(s.(string)) }, g.expression(t, depth))
	case t == record.String:
		return strict("%s + %s", func(x, y any) any { return x.(string) + y.(string) }, g.expression(t, depth), g.expression(t, depth))
	case t == record.Int && roll < 5:
		return strict("len(%s)", naiveLength, g.expression(oneOf(g, record.String, record.List), depth))
	default:
		return g.arithmetic(t, depth)
	}
}

func naiveLength(v, _ any) any {
	if s, ok := v.(string); ok {
		return int64(utf8.RuneCountInString(s))
	}
	return int64(len(v.([]string)))
}

func (g inventor) choice(t record.Type, depth int) twin {
	condition, x, y := g.expression(record.Bool, depth), g.expression(t, depth), g.expression(t, depth)
	switch roll := g.IntN(5); {
	case roll == 0:
		y = twin{oneOf(g, "nil", "null"), func([]any) any { return nil }}
	case roll == 1 && t == record.Float:
		y = strict("%s", func(n, _ any) any { return float64(n.(int64)) }, g.expression(record.Int, depth))
	}
	if g.IntN(2) == 0 {
		x, y = y, x
	}
	if g.IntN(2) == 0 {
		return twin{fmt.Sprintf("(%s ?? %s)", x.source, y.source), func(row []any) any {
			if v := x.eval(row); v != nil {
				return v
			}
			return y.eval(row)
		}}
	}
	return twin{fmt.Sprintf("(%s ? %s : %s)", condition.source, x.source, y.source), func(row []any) any {
		switch v := condition.eval(row); {
		case failed(v):
			return v
		case v == true:
			return x.eval(row)
		}
		return y.eval(row)
	}}
}

func (g inventor) arithmetic(t record.Type, depth int) twin {
	x := g.expression(t, depth)
	if t == record.Int {
		if g.IntN(6) == 0 {
			return strict("-%s", func(x, _ any) any { return naiveInts("-", 0, x.(int64)) }, x)
		}
		operator := oneOf(g, "+", "-", "*", "%%")
		return strict("%s "+operator+" %s", func(x, y any) any { return naiveInts(operator, x.(int64), y.(int64)) },
			x, g.expression(t, depth))
	}
	operator := oneOf(g, "+", "-", "*", "/", "**")
	if (operator == "/" || operator == "**") && g.IntN(2) == 0 {
		x = g.expression(record.Int, depth)
	}
	y := g.expression(oneOf(g, record.Int, record.Float), depth)
	return strict("%s "+operator+" %s", func(x, y any) any { return naiveFloats(operator, x, y) }, x, y)
}

func naiveInts(operator string, x, y int64) any {
	if operator == "%%" && y == 0 {
		return failure("division by zero")
	}
	z := new(big.Int)
	map[string]func(x, y *big.Int) *big.Int{"+": z.Add, "-": z.Sub, "*": z.Mul, "%%": z.Rem}[operator](big.NewInt(x), big.NewInt(y))
	if !z.IsInt64() {
		return failure("integer overflow")
	}
	return z.Int64()
}

func naiveFloats(operator string, left, right any) any {
	x, _ := exact(left).Float64()
	y, _ := exact(right).Float64()
	z := map[string]float64{"+": x + y, "-": x - y, "*": x * y, "/": x / y, "**": math.Pow(x, y)}[operator]
	switch {
	case operator == "/" && y == 0:
		return failure("division by zero")
	case math.IsInf(z, 0) || math.IsNaN(z):
		return failure("the result is not a finite number")
	}
	return z
}

func exact(number any) *big.Float {
	if n, ok := number.(int64); ok {
		return new(big.Float).SetInt64(n)
	}
	return big.NewFloat(number.(float64))
}

func naiveCompare(x, y any) int {
	switch x := x.(type) {
	case string:
		return cmp.Compare(x, y.(string))
	case time.Time:
		return x.Compare(y.(time.Time))
	case bool:
		return cmp.Compare(fmt.Sprint(x), fmt.Sprint(y))
	}
	return exact(x).Cmp(exact(y))
}

func (g inventor) peerOf(t record.Type) record.Type {
	if t == record.Int || t == record.Float {
		return oneOf(g, t, t, record.Int, record.Float)
	}
	return t
}

func (g inventor) comparison(depth int) twin {
	t, operator := oneOf(g, record.Int, record.Float, record.String, record.Time, record.Bool), oneOf(g, "==", "!=")
	if t != record.Bool && g.IntN(3) > 0 {
		operator = oneOf(g, "<", "<=", ">", ">=")
	}
	x, y := g.expression(t, depth), oneOf(g, g.expression(g.peerOf(t), depth), g.literal(g.peerOf(t)))
	if g.IntN(3) == 0 {
		x, y = y, x
	}
	return strict("%s "+operator+" %s", func(x, y any) any {
		c := naiveCompare(x, y)
		return map[string]bool{"==": c == 0, "!=": c != 0, "<": c < 0, "<=": c <= 0, ">": c > 0, ">=": c >= 0}[operator]
	}, x, y)
}

func (g inventor) logic(depth int) twin {
	x, y := g.expression(record.Bool, depth), g.expression(record.Bool, depth)
	switch g.IntN(4) {
	case 0:
		return strict(oneOf(g, "!%s", "not %s"), func(x, _ any) any { return x == false }, x)
	case 1:
		x, operator := g.expression(g.anyType(), depth), oneOf(g, "==", "!=")
		return twin{fmt.Sprintf("(%s %s nil)", x.source, operator), func(row []any) any {
			v := x.eval(row)
			if failed(v) {
				return v
			}
			return (v == nil) == (operator == "==")
		}}
	}
	operator := oneOf(g, "&&", "and", "||", "or")
	decisive := operator == "||" || operator == "or"
	return twin{fmt.Sprintf("(%s %s %s)", x.source, operator, y.source), func(row []any) any {
		left, right := x.eval(row), y.eval(row)
		switch {
		case failed(left) || left == decisive:
			return left
		case failed(right) || right == decisive || left != nil:
			return right
		}
		return nil
	}}
}

func (g inventor) anyType() record.Type {
	return oneOf(g, record.Bool, record.Bool, record.Bool, record.Int, record.Float, record.String, record.Time, record.List)
}

func (g inventor) membership(depth int) twin {
	switch g.IntN(4) {
	case 0:
		return strict("%s not in %s", func(s, list any) any { return !slices.Contains(list.([]string), s.(string)) },
			g.expression(record.String, depth), g.expression(record.List, depth))
	case 1:
		low, high := g.literal(record.Int), g.literal(record.Int)
		return strict("%s in "+low.source+".."+high.source, func(x, _ any) any {
			return naiveCompare(low.eval(nil), x) <= 0 && naiveCompare(x, high.eval(nil)) <= 0
		}, g.expression(record.Int, depth))
	}
	t := oneOf(g, record.Int, record.Float, record.Time, record.String, record.String)
	var sources []string
	var items []any
	for range g.IntN(oneOf(g, 4, 60)) {
		item := g.literal(g.peerOf(t))
		sources, items = append(sources, item.source), append(items, item.eval(nil))
	}
	return strict("%s in ["+strings.Join(sources, ", ")+"]", func(x, _ any) any {
		return slices.ContainsFunc(items, func(item any) bool { return naiveCompare(x, item) == 0 })
	}, g.expression(t, depth))
}

func (g inventor) search(depth int) twin {
	operator, negation := oneOf(g, "contains", "startsWith", "endsWith"), oneOf(g, "", "not ")
	test := map[string]func(s, part string) bool{
		"contains": strings.Contains, "startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix,
	}[operator]
	return strict("%s "+negation+operator+" %s",
		func(s, part any) any { return test(s.(string), part.(string)) == (negation == "") },
		g.expression(record.String, depth), oneOf(g, g.literal(record.String), g.expression(record.String, depth)))
}
