package expression

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
)

func testSchema() record.Schema {
	return record.Schema{
		{Name: "count", Type: record.Int}, {Name: "max", Type: record.Int},
		{Name: "ratio", Type: record.Float}, {Name: "float", Type: record.Float},
		{Name: "type", Type: record.String}, {Name: "a b", Type: record.String},
		{Name: "all", Type: record.Bool}, {Name: "ok", Type: record.Bool},
		{Name: "date", Type: record.Time}, {Name: "now", Type: record.Time},
		{Name: "len", Type: record.List},
	}
}

func (g inventor) columnOf(t record.Type, rows int, invent func() any) record.Column {
	column, gap := record.NewColumn(t, rows, new(record.Arena)), oneOf(g, "", "\n", strings.Repeat("ab", 100))
	store := func(s string) record.Span {
		column.Text = append(column.Text, gap+s...)
		return record.Span{Start: uint32(len(column.Text) - len(s)), End: uint32(len(column.Text))}
	}
	for row := range rows {
		switch v := invent().(type) {
		case int64:
			column.Ints[row] = v
		case time.Time:
			column.Ints[row] = v.UnixNano()
		case float64:
			column.Floats[row] = v
		case bool:
			column.Bools[row] = v
		case string:
			column.Spans[row] = store(v)
		case []string:
			column.Spans[row] = record.Span{Start: uint32(len(column.Items)), End: uint32(len(column.Items) + len(v))}
			for _, item := range v {
				column.Items = append(column.Items, store(item))
			}
		}
	}
	column.Text = slices.Clip(append(column.Text, strings.Repeat("a", record.Padding)...))[:len(column.Text)]
	if g.IntN(2) == 0 {
		for range rows {
			column.Nulls = append(column.Nulls, g.IntN(4) == 0)
		}
	}
	return column
}

// batch has columns with and without nulls, whose text is dense or sparse, and in order or not.
func (g inventor) batch(rows int) *record.Batch {
	batch := &record.Batch{Rows: rows}
	for _, field := range testSchema() {
		column := g.columnOf(field.Type, rows, func() any { return g.value(field.Type) })
		if g.IntN(3) == 0 {
			picks := make([]uint32, rows)
			for i := range picks {
				picks[i] = uint32(g.IntN(rows))
			}
			column = column.Take(picks, new(record.Arena))
		}
		batch.Columns = append(batch.Columns, column)
	}
	return batch
}

func valueAt(column *record.Column, row int) any {
	switch {
	case column.IsNull(row):
		return nil
	case column.Type == record.Int:
		return column.Ints[row]
	case column.Type == record.Time:
		return time.Unix(0, column.Ints[row]).UTC()
	case column.Type == record.Float:
		return column.Floats[row]
	case column.Type == record.Bool:
		return column.Bools[row]
	case column.Type == record.String || column.Type == record.JSON:
		return string(column.Bytes(row))
	}
	items := []string{}
	for _, item := range column.Items[column.Spans[row].Start:column.Spans[row].End] {
		items = append(items, string(column.Text[item.Start:item.End]))
	}
	return items
}

// evaluate gives e only the columns that it asks for, and checks the rules that hold for any result.
func evaluate(t *testing.T, e *Expression, batch *record.Batch, arena *record.Arena) []any {
	t.Helper()
	pruned := record.Batch{Rows: batch.Rows, Columns: make([]record.Column, len(batch.Columns))}
	for _, field := range e.Fields() {
		pruned.Columns[field] = batch.Columns[field]
	}
	arena.Reset()
	column, failures := e.Eval(&pruned, arena)
	if column.Type != e.Type() || len(failures) > 0 && !e.CanFail() {
		t.Errorf("a %s and %d failures, from a %s that can fail: %t", column.Type, len(failures), e.Type(), e.CanFail())
	}
	if slices.ContainsFunc(column.Floats, func(x float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) }) {
		t.Error("a float is not finite")
	}
	values := make([]any, batch.Rows)
	for row := range values {
		values[row] = valueAt(&column, row)
		if column.Type == record.String && (!utf8.Valid(column.Bytes(row)) || cap(column.Text)-len(column.Text) < record.Padding) {
			t.Error("text is not valid, or not padded")
		}
	}
	for _, f := range failures {
		cause, _, _ := strings.Cut(f.Reason, " in ")
		values[f.Row] = failure(cause)
	}
	return values
}

func TestAgainstTwin(t *testing.T) {
	var arena record.Arena // Shared, so that kernels meet dirty memory.
	for seed := range uint64(6000) {
		g := inventor{rand.New(rand.NewPCG(seed, 0))}
		naive, batch := g.expression(g.anyType(), 1+g.IntN(3)), g.batch(oneOf(g, 0, 1, 8, 37))
		e, err := Compile(naive.source, testSchema())
		if err != nil {
			t.Fatalf("seed %d: %s: %v", seed, naive.source, err)
		}
		for row, got := range evaluate(t, e, batch, &arena) {
			var inputs []any
			for i := range batch.Columns {
				inputs = append(inputs, valueAt(&batch.Columns[i], row))
			}
			if want := naive.eval(inputs); fmt.Sprintf("%T %[1]v", got) != fmt.Sprintf("%T %[1]v", want) {
				t.Errorf("row %#v: got %#v, want %#v", inputs, got, want)
			}
		}
		if t.Failed() {
			t.Fatalf("seed %d: %s", seed, naive.source)
		}
	}
}

func mustCompile(tb testing.TB, source string, schema record.Schema) *Expression {
	tb.Helper()
	e, err := Compile(source, schema)
	if err != nil {
		tb.Fatalf("%s: %v", source, err)
	}
	return e
}

func TestCanFail(t *testing.T) {
	for source, want := range map[string]bool{
		"count > -3 && !all":                false,
		"len(type) * 2 + 1":                 false,
		"count % 10 - max % 3":              false,
		"count / 2 + count * 0.5":           false,
		"-ratio / 2":                        false,
		"count ** 2":                        false,
		`lower(type ?? "a" ) in len`:        false,
		`date < "2024-01-01" ? 60 * 60 : 0`: false,
		"count + 1":                         true,
		"-count":                            true,
		"count / max":                       true,
		"count % 0":                         true,
		"ratio * 2":                         true,
		"count ** 0.5":                      true,
		"1 / 0":                             true,
	} {
		if got := mustCompile(t, source, testSchema()).CanFail(); got != want {
			t.Errorf("%s: CanFail is %t", source, got)
		}
	}
}

func TestFailuresQuoteTheExpression(t *testing.T) {
	batch := record.Batch{Rows: 3, Columns: []record.Column{{Type: record.Int, Ints: []int64{0, 1, math.MaxInt64}}}}
	_, got := mustCompile(t, "(count + 1) / count", testSchema()).Eval(&batch, new(record.Arena))
	want := []record.Failure{
		{Row: 0, Reason: `division by zero in "(count + 1) / count"`}, {Row: 2, Reason: `integer overflow in "(count + 1) / count"`},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestEvalDoesNotAllocate(t *testing.T) {
	g := inventor{rand.New(rand.NewPCG(1, 0))}
	batch := g.batch(500)
	for _, source := range []string{
		`len(lower(type + "x")) > 3 && type in ["a", "abcdefghabcdefgh"] || type contains "b"`,
		`(all ? words(type) : len) ?? len`, `max != 0 && count / max > ratio`, `count in [1, 2] == (type in len)`,
		`upper(trim(type)) + substring(type, 2, 3) + (split(type, " ")[1] ?? string(count))`, `round(sqrt(abs(ratio)), 2)`,
		`hour(dateTrunc("day", date, "Europe/Berlin")) + len(formatTime(now, "2006") + cell(ratio * 0, 1, 6))`,
	} {
		e, arena := mustCompile(t, source, testSchema()), new(record.Arena)
		run := func() {
			arena.Reset()
			e.Eval(batch, arena)
		}
		for range 10 {
			run()
		}
		if allocations := testing.AllocsPerRun(10, run); allocations > 0 {
			t.Errorf("%s: %v allocations a batch", source, allocations)
		}
	}
}

func refusals() map[string]string {
	return map[string]string{
		" ":                             "0: the expression is empty",
		`"é" + tpye`:                    `6: unknown field "tpye"; did you mean "type"?`,
		`$env["a  b"]`:                  `5: unknown field "a  b"; did you mean "a b"?`,
		"type | lowr()":                 `7: unknown function "lowr"; did you mean "lower"?`,
		"sum(count) > 1":                "0: sum is an aggregate",
		"words(count)":                  "0: words does not take an int; words(s string) gives the maximal runs",
		"len()":                         "0: len needs an argument",
		"count = 1":                     `6: unexpected "="; compare with ==`,
		"all AND ok":                    "4: write and, or, not and in in lower case",
		"count is null":                 "6: test for null with == nil",
		`contains("ab", "a")`:           "0: put contains, startsWith or endsWith between two strings",
		"count >":                       "6: the expression ends too soon",
		`count == "1"`:                  `6: "==" does not work on an int and a string`,
		"ratio % 2":                     `6: "%" does not work on a float and an int`,
		"all < ok":                      `4: "<" does not work on a bool and a bool`,
		"not count > 1":                 `0: "not" needs a bool, not an int`,
		"-type":                         `0: "-" needs a number, not a string`,
		`date > "yesterday"`:            `7: "yesterday" is not a time`,
		`date > "9999-01-01"`:           `7: the time "9999-01-01" is out of range`,
		"count + nil":                   "8: nil has no type here",
		"count ?: 1":                    "0: a condition must be a bool",
		`count ?? "none"`:               "9: both alternatives must have one type, not an int and a string",
		`count in [1, "2"]`:             "13: cannot look for an int in a list that holds a string",
		"count in [max]":                "10: a list in brackets holds only literals",
		"count in [nil]":                "10: nil equals nothing",
		"count in 1..max":               "10: the ends of a range must be int literals",
		"ratio in 1..2":                 "10: a range holds ints",
		`"a" in type`:                   `4: "in" needs a list on its right`,
		`type matches "(?=a)"`:          "13: the pattern is not in RE2 syntax",
		`type matches type`:             "13: the pattern of regexMatch must be a literal",
		"type.name":                     "5: a string has no members",
		"char_length(type)":             `0: unknown function "char_length"; what SQL calls so is len(s string)`,
		"left(type, ratio)":             "0: left does not take a string and a float; left(s string, n int) gives",
		`hour(date, "Berlin")`:          `11: unknown zone "Berlin"`,
		`dateTrunc("dy", date)`:         `10: unknown unit "dy"; did you mean "day"?`,
		`epoch(date, "day")`:            "12: a day has no fixed length",
		`formatTime(date, "yyyy-MM")`:   `17: "yyyy-MM" is not a Go time layout`,
		`regexExtract(type, "a", 1)`:    "24: the pattern has no group 1",
		`regexReplace(type, "a", "5$")`: `24: "$" is no group of the pattern`,
		"cell(1, 2, 13)":                "11: a cell has 1 to 12 digits",
		`json(type).a == "b"`:           `13: "==" does not work on a json value and a string; give it a type with string()`,
		"least(count, type)":            "13: the values must have one type",
		"string(len)":                   "7: a list is no string",
		"date + now":                    `5: "+" does not work on a time and a time`,
		"type.lower()":                  "5: values have no methods",
		"max(count, 1)":                 `0: max is an aggregate, so it must be the whole of a value under "compute"; within`,
		"hasPrefix(1)":                  `0: unknown function "hasPrefix"; write s startsWith part`,
		"let x = 1; x":                  "4: this version does not have this part of expr-lang",
		"99999999999999999999":          "19: invalid integer literal",
		"[1]":                           `0: a list in brackets can only follow "in"`,
		"count in [1][0] + 1..":         "20: the expression ends too soon",
	}
}

func checkRefusal(t *testing.T, source, want string, err error) {
	t.Helper()
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		t.Errorf("%.80s: got %v, want %s", source, err, want)
	} else if got := fmt.Sprintf("%d: %s", fault.Offset, fault.Message); !strings.HasPrefix(got, want) {
		t.Errorf("%.80s: got %s, want %s", source, got, want)
	}
}

func TestRefusals(t *testing.T) {
	for source, want := range refusals() {
		_, err := Compile(source, testSchema())
		checkRefusal(t, source, want, err)
	}
}

func TestLimits(t *testing.T) {
	for want, source := range map[string]string{
		"longer than 256 KiB":  strings.Repeat("1+", maxSourceBytes) + "1",
		"more than 200 deep":   strings.Repeat("!", maxDepth) + "all",
		"nested more than 200": strings.Repeat("(", maxSourceBytes),
		"more than 1000 terms": strings.Repeat("(0 < ", 50) + "count" + strings.Repeat(" < 9 ? 1 : 0)", 50),
	} {
		if _, err := Compile(source, testSchema()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	mustCompile(t, "count in ["+strings.Repeat("-1, ", 10*maxTerms)+"]", testSchema())
}

func TestCompileAggregate(t *testing.T) {
	for source, want := range map[string]record.Type{
		"count()": record.Int, "count(type)": record.Int, "sum(count)": record.Int, "ratio | sum()": record.Float,
		"avg(len(type))": record.Float, "min(date)": record.Time, "max(type)": record.String, "max(max)": record.Int,
		"first(date)": record.Time, "last(all)": record.Bool, "distinct(type)": record.Int, "quantile(count, 1)": record.Float,
		"top(type, 3)": record.List, "top(count, 3)": record.JSON,
	} {
		call, err := CompileAggregate(source, testSchema())
		if err != nil || call.Type != want || (call.Argument == nil) != (source == "count()") {
			t.Errorf("%s: got %+v, %v", source, call, err)
		}
	}
	for source, want := range map[string]string{
		"count( * )":           "0: write count()",
		"sum(count) / count()": "0: expected one call of an aggregate",
		"sum()":                "0: sum takes one argument",
		"avg(date)":            "0: avg needs a number, not a time",
		"min(all)":             "0: min needs a number, a time or a string, not a bool",
		"sum(max(count))":      "4: max is an aggregate",
		"top(type, 0)":         "0: top takes a value and how many",
		"quantile(count, 99)":  "0: quantile takes a number and a fraction",
		"quantile(type, 0.5)":  "0: quantile needs a number",
		"distinct(len)":        "0: distinct does not take a list",
		"count(DISTINCT type)": "0: write distinct(x)",
	} {
		_, err := CompileAggregate(source, testSchema())
		checkRefusal(t, source, want, err)
	}
}

func FuzzCompile(f *testing.F) {
	g := inventor{rand.New(rand.NewPCG(2, 0))}
	for source := range refusals() {
		f.Add(source)
	}
	for range 50 {
		f.Add(g.expression(g.anyType(), 2).source)
	}
	for _, fn := range functions() {
		f.Add(fn.name + "(type)")
		f.Add(fn.name + `(type, count, "a")`)
	}
	f.Add("sum(if all { count } else { 0 })")
	batch := g.batch(9)
	f.Fuzz(func(t *testing.T, source string) {
		e, err := Compile(source, testSchema())
		if call, aggregateErr := CompileAggregate(source, testSchema()); aggregateErr == nil && call.Argument != nil {
			e, err = call.Argument, nil
		}
		if err == nil {
			evaluate(t, e, batch, new(record.Arena))
		} else if fault, ok := errors.AsType[*Error](err); !ok || fault.Offset < 0 || fault.Offset > len(source) {
			t.Errorf("malformed error %#v", err)
		}
	})
}
