package expression

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

func conversionFunctions() []function {
	s, n, x, b := param("s", record.String), param("n", record.Int), param("x", record.Float), param("b", record.Bool)
	j := param("j", record.JSON)
	const content = "the same, of a json value or the text in it"
	return []function{
		{"int", takes(n), record.Int, "n", "{n}", same},
		{"int", takes(x), record.Int, "x without its fraction", "TSALPS_FLOAT_TO_INT({x})",
			partial(func(r row) (int64, fault) { return truncate(r.float(0)) })},
		{"int", takes(b), record.Int, "1 or 0", "CAST({b} AS INT)",
			small(total(func(r row) int64 { return int64(bit(r.columns[0].Bools[r.at])) }))},
		{"int", takes(s), record.Int, "the number that s spells, without its fraction", "TSALPS_TO_INT({s})", reading(readInt)},
		{"int", takes(j), record.Int, content, "TSALPS_TO_INT(TSALPS_JSON_UNQUOTE({j}))", reading(readInt)},
		{"float", takes(x), record.Float, "x, or the float nearest to an int", "{x}", same},
		{"float", takes(s), record.Float, "the number that s spells", "TSALPS_TO_FLOAT({s})", reading(readFloat)},
		{"float", takes(j), record.Float, content, "TSALPS_TO_FLOAT(TSALPS_JSON_UNQUOTE({j}))", reading(readFloat)},
		{"bool", takes(b), record.Bool, "b", "{b}", same},
		{"bool", takes(n), record.Bool, "`n != 0`", "({n} <> 0)", total(func(r row) bool { return r.int(0) != 0 })},
		{"bool", takes(s), record.Bool, "`true` or `1`, `false` or `0`, in any case", "TSALPS_TO_BOOL({s})", reading(readBool)},
		{"bool", takes(j), record.Bool, content, "TSALPS_TO_BOOL(TSALPS_JSON_UNQUOTE({j}))", reading(readBool)},
		{"time", takes(s), record.Time, "s read in one of the three spellings of a time literal", "TSALPS_TO_TIME({s})",
			reading(readTime)},
		{"time", takes(j), record.Time, content, "TSALPS_TO_TIME(TSALPS_JSON_UNQUOTE({j}))", reading(readTime)},
		{"string", takes(s), record.String, "s", "{s}", same},
		{"string", takes(j), record.String, "the text in a json string, or any other json value as it is written",
			"TSALPS_JSON_UNQUOTE({j})",
			texts(func(dst []byte, r row) ([]byte, fault) { return appendContent(dst, r.text(0)), noFault })},
		{"string", takes(param("x", anyType)), record.String, "a number, a bool or a time as it is written",
			"TSALPS_TO_STRING({x})", spell},
	}
}

// reading builds a function that parses a string, or what a json value holds.
func reading[T scalar](read func(string) (T, fault)) builder {
	return partial(func(r row) (T, fault) {
		s := r.text(0)
		if r.columns[0].Type == record.JSON {
			s = content(s)
		}
		return read(strings.TrimSpace(s))
	})
}

func truncate(x float64) (int64, fault) {
	if x < math.MinInt64 || x >= -math.MinInt64 {
		return 0, overflow
	}
	return int64(x), noFault
}

func readInt(s string) (int64, fault) {
	// The digits before a point are exact, which they would not be as a float.
	whole, fraction, _ := strings.Cut(s, ".")
	if strings.TrimLeft(fraction, "0123456789") == "" {
		if n, err := strconv.ParseInt(whole, 10, 64); err == nil {
			return n, noFault
		} else if errors.Is(err, strconv.ErrRange) {
			return 0, overflow
		}
	}
	x, cause := readFloat(s)
	if cause != noFault {
		return 0, cause
	}
	return truncate(x)
}

func readFloat(s string) (float64, fault) {
	// Package strconv would also take Inf, NaN and hexadecimal.
	for _, c := range []byte(s) {
		if c > '9' && c != 'e' && c != 'E' {
			return 0, notNumber
		}
	}
	x, err := strconv.ParseFloat(s, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, notNumber
	}
	return finite(x)
}

func readBool(s string) (bool, fault) {
	switch {
	case s == "1" || strings.EqualFold(s, "true"):
		return true, noFault
	case s == "0" || strings.EqualFold(s, "false"):
		return false, noFault
	default:
		return false, notBool
	}
}

func readTime(s string) (int64, fault) {
	layout := time.RFC3339
	if len(s) <= len(time.DateOnly) {
		layout = time.DateOnly
	} else if s[len(time.DateOnly)] == ' ' {
		layout = time.DateTime
	}
	moment, err := time.Parse(layout, s)
	if err != nil {
		return 0, notTime
	}
	return instantOf(moment)
}

func spell(s site) (*term, error) {
	if s.terms[0].result == record.List {
		return nil, errorAt(s.nodes[0], `a list is no string; make it one with join, as in join(xs, ", ")`)
	}
	return texts(func(dst []byte, r row) ([]byte, fault) { return text.AppendValue(dst, &r.columns[0], r.at), noFault })(s)
}
