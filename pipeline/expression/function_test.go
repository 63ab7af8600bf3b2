package expression

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// arguments are those of one call, as twins hold values. None is null.
type arguments []any

func (a arguments) text(i int) string     { return a[i].(string) }
func (a arguments) runes() []rune         { return []rune(a.text(0)) }
func (a arguments) int(i int) int64       { return a[i].(int64) }
func (a arguments) float(i int) float64   { return a[i].(float64) }
func (a arguments) time(i int) time.Time  { return a[i].(time.Time) }
func (a arguments) list(i int) []string   { return a[i].([]string) }
func (a arguments) count(i, most int) int { return int(min(max(a.int(i), 0), int64(most))) }

// meanings holds the naive twin of each function, under its signature or else its name.
type meanings map[string]func(arguments) any

// nearly is a float that two ways of computing may round differently.
type nearly float64

func agree(got, want any) bool {
	if x, ok := got.(float64); ok {
		if y, ok := want.(nearly); ok {
			return math.Abs(x-float64(y)) <= 1e-7*max(math.Abs(x), 1)
		}
		return x == want
	}
	return fmt.Sprintf("%T %#[1]v", got) == fmt.Sprintf("%T %#[1]v", want)
}

// argument invents a value that suits a parameter, or now and then one that does not.
func (g inventor) argument(fn function, p parameter) any {
	switch name := strings.TrimRight(p.name, "12"); {
	case name == "zone":
		return oneOf(g, "UTC", "Europe/Berlin", "America/Sao_Paulo", "America/Havana", "Asia/Kathmandu", "-03:30")
	case name == "unit" && strings.HasSuffix(strings.ToLower(fn.name), "epoch"):
		return oneOf(g, "nanosecond", "millisecond", "second", "hour")
	case name == "unit":
		return oneOf(g, "nanosecond", "second", "minute", "hour", "day", "week", "month", "quarter", "year")
	case name == "layout":
		return oneOf(g, time.DateTime, time.DateOnly, time.RFC3339, "02/Jan/2006:15:04:05 -0700")
	case name == "pattern":
		return oneOf(g, "(a+)|É", "(b*)", "^(.)", `(\w+) `, "()")
	case name == "new" && p.literal:
		return oneOf(g, "", "x", "<${1}>", "$0$$")
	case name == "length":
		return oneOf(g, "90s", "1h30m", "250ms")
	case name == "group":
		return g.Int64N(2)
	case name == "digits" && fn.name == "cell":
		return 1 + g.Int64N(12)
	case name == "digits":
		return g.Int64N(7) - 3
	case name == "lat" || name == "lon":
		return oneOf(g, 0, -1e-20, 45, 90, -90, 180, -180, 181, 180*g.Float64()-90, 180*g.Float64()-90)
	case name == "cell":
		return oneOf(g, "", "a", "0", "U4PRUYDQQVJ", "zzzzzzzzzzzzz", naiveCell(180*g.Float64()-90, 360*g.Float64()-180, 1+g.IntN(12)))
	case name == "url":
		return oneOf(g, "", "http://a.b", "https://u:p@[::1]:80", "x://h:1") + oneOf(g, "", "/", "/a/b") +
			oneOf(g, "", "?a=1&a=2", "?u=http://c/d&b=%C3%89+x", "?b&a=") + oneOf(g, "", "#a=3")
	case name == "key" || name == "name":
		return oneOf(g, "a", "b", "a.b", "0", "É")
	default:
		return g.plainArgument(fn, p.kind)
	}
}

func (g inventor) plainArgument(fn function, kind record.Type) any {
	parses := slices.Contains([]string{"int", "float", "bool", "time", "parseTime", "json", "urlDecode"}, fn.name)
	switch {
	case kind == record.JSON || fn.name == "json" && g.IntN(2) == 0:
		return g.json(2)
	case kind == record.Time:
		// Half lie near a change of the clocks in one of the zones, or at the end of a month.
		near := oneOf[int64](g, 1711846800, 1729990800, 1541300400, 1550368800, 1730610000, 1706659200, 1735603200, 0)
		return time.Unix(oneOf(g, near+g.Int64N(2e5)-1e5, g.Int64N(18e9)-9e9), oneOf(g, 0, g.Int64N(1e9))).UTC()
	case kind == record.Float && g.IntN(2) == 0:
		return float64(g.IntN(20001)-10000) / oneOf(g, 1.0, 1000, 10000)
	case kind == record.String && parses:
		return oneOf(g, "", "-", " 12 ", "+7", "-3.9", "1e3", ".5", "9007199254740993.1", "9223372036854775808", "1e999", "NaN", "0x10",
			"1_0", "TRUE", "false", "0", "2024-03-31", "2024-10-27 02:30:00", "2024-05-17T09:30:00.5+02:00", "9999-01-01",
			"17/May/2024:09:30:00 -0700", "a%20b+c", "%zz", "%ff", "null", "[1,")
	default:
		return g.value(kind)
	}
}

func (g inventor) json(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		return oneOf(g, "1", "-2.50", "true", `"x"`, `" 12"`, `"\u00c9\n\"]"`, `"2024-05-17"`, `""`)
	}
	var children []string
	object := g.IntN(2) == 0
	for _, key := range []string{`"b"`, `"a.b"`, `"a"`, `"\u00c9"`, `"0"`, `"a"`}[:g.IntN(7)] {
		if child := oneOf(g, "null", g.json(depth-1), g.json(depth-1)); object {
			children = append(children, key+oneOf(g, ":", " : ")+child)
		} else {
			children = append(children, child)
		}
	}
	if object {
		return "{" + strings.Join(children, oneOf(g, ",", " , ")) + "}"
	}
	return "[" + strings.Join(children, oneOf(g, ",", " , ")) + oneOf(g, "]", " ]")
}

// invent returns a call of fn, a batch for it, and each row's arguments with those that the call leaves out.
func (g inventor) invent(fn function, rows int) (string, record.Schema, *record.Batch, []arguments) {
	parameters, shared := slices.Clone(fn.parameters), oneOf(g, record.Int, record.Float, record.String, record.Time)
	if len(parameters) > 0 && parameters[0].repeats {
		parameters = slices.Repeat(parameters, 1+g.IntN(3))
	}
	var schema record.Schema
	var sources []string
	batch, values := &record.Batch{Rows: rows}, make([]arguments, rows)
	for i, p := range parameters {
		if p.kind == anyType {
			p.kind = shared
		}
		var valueOf func(row int) any
		switch literal := g.argument(fn, p); {
		case p.fallback != nil && i == len(parameters)-1 && g.IntN(3) == 0:
			valueOf = func(int) any { return valueAt(p.fallback.constant, 0) }
		case p.literal:
			sources, valueOf = append(sources, fmt.Sprintf("%#v", literal)), func(int) any { return literal }
		default:
			column, name := g.columnOf(p.kind, rows, func() any { return g.argument(fn, p) }), "field"+strconv.Itoa(i)
			schema, batch.Columns = append(schema, record.Field{Name: name, Type: p.kind}), append(batch.Columns, column)
			sources, valueOf = append(sources, name), func(row int) any { return valueAt(&column, row) }
		}
		for row := range values {
			values[row] = append(values[row], valueOf(row))
		}
	}
	return fn.name + "(" + strings.Join(sources, ", ") + ")", schema, batch, values
}

func TestEachFunctionAgainstItsTwin(t *testing.T) {
	twins := meanings{}
	for _, some := range []meanings{stringTwins(), searchTwins(), numberTwins(), timeTwins(), conversionTwins(), choiceTwins()} {
		maps.Copy(twins, some)
	}
	var arena record.Arena
	for _, fn := range functions() {
		twin := twins[fn.signature()]
		if twin == nil {
			twin = twins[fn.name]
		}
		if twin == nil {
			t.Fatalf("%s has no twin", fn.signature())
		}
	seeds:
		for seed := range uint64(60) {
			g := inventor{rand.New(rand.NewPCG(seed, 1))}
			source, schema, batch, rows := g.invent(fn, oneOf(g, 0, 1, 30, 30))
			for row, got := range evaluate(t, mustCompile(t, source, schema), batch, &arena) {
				var want any
				if !slices.Contains(rows[row], nil) || fn.name == "coalesce" || fn.name == "nullIf" {
					want = twin(rows[row])
				}
				if !agree(got, want) {
					t.Errorf("%s of %#v: got %#v, want %#v", source, rows[row], got, want)
					break seeds
				}
			}
		}
	}
}

func TestKnownAnswers(t *testing.T) {
	const doc, line = `json('{"user": {"tags": ["a", 7], "age": "41"}}')`, `"GET /a/b.png?x=1%202 HTTP/1.1"`
	for source, want := range map[string]string{
		`cell(57.64911, 10.40744, 11)`:                                "u4pruydqqvj",
		`round(distance(51.5007, -0.1246, 40.6892, -74.0445) / 1000)`: "5575",
		`round(cellLat("ezs42"), 3)`:                                  "42.605",
		`round(1.005, 2)`:                                             "1.01",
		`floor(log10(1000))`:                                          "3",
		`md5("")`:                                                     "d41d8cd98f00b204e9800998ecf8427e",
		`dateTrunc("day", "2018-11-04T12:00:00Z", "America/Sao_Paulo")`:       "2018-11-04 03:00:00 +0000 UTC",
		`dateTrunc("day", "2024-11-03T12:00:00Z", "America/Havana")`:          "2024-11-03 04:00:00 +0000 UTC",
		`dateAdd("months", 1, "2024-01-31")`:                                  "2024-02-29 00:00:00 +0000 UTC",
		`time("2024-05-17") + duration("1d12h") - 0.5`:                        "2024-05-18 11:59:59.5 +0000 UTC",
		`time("2024-05-17") - "2024-05-16 23:59:58.5"`:                        "1.5",
		`time("2260-01-01") - "1680-01-01" > 0`:                               "true",
		`1e30 + time("2024-05-17")`:                                           "a time is outside the years 1678 to 2261",
		`int(` + doc + `.user.age) + int(` + doc + `["user"]?.tags[-1])`:      "48",
		`string(` + doc + `.user.name.first) ?? "none"`:                       "none",
		`int(json('{"a": {"b": 1, "b": 2}, "b": 3}').a.b)`:                    "2",
		`int(json('{"a": {"b": [1]}, "c": 2}').a.c) ?? 0`:                     "0",
		`int(json('[[[1], "]"], [2]]')[0][2]) ?? 0`:                           "0",
		`urlParameter(split(` + line + `, " ")[1], "x")`:                      "1 2",
		`regexReplace(` + line + `, "(?P<verb>[A-Z]+) /.*", "$1x ${verb}$$")`: "GETx GET$",
		line + ` not matches "^POST"`:                                         "true",
		`try(int("-")) ?? try(1 / 0) ?? 3`:                                    "3",
		`concat(1, "/", 0.5, "/", true)`:                                      "1/0.5/true",
		`greatest(1, 2.5)`:                                                    "2.5",
		`len(repeat("a", 9000000) + repeat("b", 9000000))`:                    string(tooLong),
		`len(repeat(repeat("ab", 4096), 4096))`:                               string(tooLong),
		`len(replace(repeat("a", 5000), "a", repeat("b", 5000)))`:             string(tooLong),
	} {
		if got := evaluate(t, mustCompile(t, source, nil), &record.Batch{Rows: 2}, new(record.Arena))[1]; fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", source, got, want)
		}
	}
}

func TestSQLSpellingsUseTheirParameters(t *testing.T) {
	for _, fn := range functions() {
		for _, place := range regexp.MustCompile(`\{([a-z]\w*)\}`).FindAllStringSubmatch(fn.sql, -1) {
			if !slices.ContainsFunc(fn.parameters, func(p parameter) bool { return p.name == place[1] }) {
				t.Errorf("%s has no %s", fn.signature(), place[0])
			}
		}
		for _, p := range fn.parameters {
			if !strings.Contains(fn.sql, "{"+p.name+"}") {
				t.Errorf("the SQL of %s leaves out %s", fn.signature(), p.name)
			}
		}
	}
}

func TestManualListsTheFunctions(t *testing.T) {
	manual, err := os.ReadFile("../../docs/functions.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, family := range families() {
		want := fmt.Appendf(nil, "\n## %s\n\n| function | gives | which is |\n| --- | --- | --- |\n", family.title)
		for _, fn := range family.functions {
			result := fn.result.String()
			if fn.result == anyType {
				result = "the same type"
			}
			want = fmt.Appendf(want, "| `%s` | %s | %s |\n", fn.signature(), result, fn.help)
		}
		if !strings.Contains(string(manual)+"\n", string(want)+"\n") {
			t.Errorf("the manual should have%s", want)
		}
	}
}

func TestAllExpressionsOfABatchShareOneLimitOnText(t *testing.T) {
	batch := &record.Batch{Rows: 2, Columns: []record.Column{{Type: record.Int, Ints: []int64{200, 200}}}}
	for _, source := range []string{`repeat("abc", n)`, `repeat("a", n) + "b"`, `len(split(repeat("a,", int(n / 4)), ","))`} {
		program, arena := mustCompile(t, source, record.Schema{{Name: "n", Type: record.Int}}), new(record.Arena)
		arena.MayMake(record.MaxMadeBytes - 700)
		if _, failures := program.Eval(batch, arena); len(failures) != 1 || failures[0].Row != 1 {
			t.Errorf("%s near the limit: %v", source, failures)
		}
		if got := evaluate(t, program, batch, arena); got[1] == tooLong {
			t.Errorf("%s: the next batch is refused too", source)
		}
	}
}
