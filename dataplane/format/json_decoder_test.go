package format

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func TestJSONValuesTakeTheDeclaredType(t *testing.T) {
	for _, c := range []struct {
		declared record.Type
		value    string
		want     any
	}{
		{record.Int, `9007199254740993`, int64(9007199254740993)},
		{record.Int, `"-\u00342"`, int64(-42)},
		{record.Int, `1e3`, int64(1000)},
		{record.Int, `5.0`, int64(5)},
		{record.Int, `""`, nil},
		{record.Int, `null`, nil},
		{record.Float, `"2.5"`, 2.5},
		{record.Bool, `true`, true},
		{record.Bool, `"false"`, false},
		{record.Time, `"1700000000"`, int64(1700000000e9)},
		{record.Time, `""`, nil},
		{record.String, `""`, ""},
		{record.String, `"null"`, "null"},
		{record.String, `1.50`, "1.50"},
		{record.String, `false`, "false"},
		{record.JSON, `{ "a" : "\u0041" }`, `{ "a" : "\u0041" }`},
		{record.JSON, `null`, nil},
	} {
		batch, failures := jsonDecoderOf(field("v", c.declared)).Decode(originOf(`{"v":`+c.value+"}\n{}"), new(record.Arena))
		if failures != nil {
			t.Errorf("%s as %s: %v", c.value, c.declared, failures)
		} else if got := cell(&batch.Columns[0], 0); got != c.want || !batch.Columns[0].IsNull(1) {
			t.Errorf("%s as %s is %#v, want %#v and then null", c.value, c.declared, got, c.want)
		}
	}
}

func nested(depth int) string {
	return `{"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
}

func TestJSONReasons(t *testing.T) {
	decoder := jsonDecoderOf(
		field("n", record.Int), field("f", record.Float), field("b", record.Bool), field("t", record.Time), field("s", record.String))
	for line, want := range map[string]string{
		`{"n":1.5,"b":2}`:           `field "n": "1.5" is not a whole number; declare the field as float`,
		`{"n":9223372036854775808}`: `field "n": "9223372036854775808" does not fit in a 64-bit int`,
		`{"n":"\u001b[0m"}`:         `field "n": "\x1b[0m" is not a number`,
		`{"n":[1]}`:                 `field "n": "[1]" is an object or array where int is declared`,
		`{"s":{}}`:                  `field "s": "{}" is an object or array where string is declared`,
		`{"f":1e999}`:               `field "f": "1e999" is too large`,
		`{"f":"NaN"}`:               `field "f": "NaN" is not a number`,
		`{"b":1}`:                   `field "b": "1" is not true or false`,
		`{"t":"9999-12-31"}`:        `field "t": "9999-12-31" is outside the times that can be held`,
		`{"é":tru}`:                 `not valid JSON at column 9 ("}"): invalid character '}' in literal true`,
		`{"s":"open`:                `the line ends at column 10, inside its JSON object; one object a line is expected`,
		`{"s":"open\`:               `the line ends at column 11`,
		`{`:                         `one object a line is expected (jq -c .`,
		`  "n": 1,`:                 `no JSON object at column 3 ("\"n\": 1,"); one object a line is expected`,
		`[{"n":1}]`:                 `no JSON object at column 1`,
		"{}\r{}":                    `at column 4 ("{}") after a CR; only LF or CRLF ends a line`,
		`{"n":1},`:                  `text follows the JSON object at column 8 (","); one object a line is expected`,
		"{\"x\":\"caf\xe9\"}":       `not valid UTF-8 at column 10 ("\xe9\"}")`,
		nested(maxDepth + 1):        `nested more than 1000 deep at column 1005`,

		`{"t":"x` + strings.Repeat("é", 99) + `"}`: `field "t": "x` + strings.Repeat("é", 19) + `"... is not a time`,
	} {
		batch, failures := decoder.Decode(originOf(nested(maxDepth)+"\n\n"+line+"\n"+`{"n":7}`), new(record.Arena))
		if len(failures) != 1 || failures[0].Row != 2 || !strings.Contains(failures[0].Reason, want) {
			t.Errorf("%.50s failed with %v, want %s", line, failures, want)
		} else if !slices.Equal(batch.Lines, []uint32{0, 3}) || cell(&batch.Columns[0], 1) != int64(7) {
			t.Errorf("%.50s spoiled its neighbours", line)
		}
	}
}

func TestJSONKeysThatDifferOnlyInTheMiddle(t *testing.T) {
	var (
		fields  []pipeline.SourceField
		members []string
	)
	for i := range 300 {
		key := fmt.Sprintf("the_same_start_%03d_the_same_end", i)
		members = append(members, fmt.Sprintf("%q:%d", key, i))
		if i%2 == 0 {
			fields = append(fields, field(key, record.Float))
		}
	}
	if rows, _ := checkAgainstTwin(t, fields, "{"+strings.Join(members, ",")+"}", new(record.Arena)); rows != 1 {
		t.Error("the line was refused")
	}
}

func TestJSONWithNoFieldsStillCountsAndChecks(t *testing.T) {
	if rows, failed := checkAgainstTwin(t, nil, "{\"a\":1}\n{\"a\":01}\n{}", new(record.Arena)); rows != 2 || failed != 1 {
		t.Errorf("%d rows and %d failures", rows, failed)
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	schema := record.Schema{
		{Name: "s", Type: record.String}, {Name: "n", Type: record.Int}, {Name: "f", Type: record.Float},
		{Name: "t", Type: record.Time}, {Name: "j", Type: record.JSON}, {Name: "b", Type: record.Bool},
	}
	origin := originOf(strings.Repeat(
		`{"\u0073":"a\nb","n":"\u0031","f":1.2345678901234567890123456789012345e3,"t":"2024-01-31 00:00:00+05:30","j":[{}]}`+"\n", 50))
	var (
		arena record.Arena
		batch record.Batch
		out   []byte
	)
	decoders := map[pipeline.Format]Decoder{pipeline.JSON: decoderOfSchema(schema), pipeline.Lines: new(linesDecoder)}
	for format, decoder := range decoders {
		encoder := NewEncoder(format, schema)
		allocations := testing.AllocsPerRun(50, func() {
			arena.Reset()
			batch, _ = decoder.Decode(origin, &arena)
			out = encoder.Append(out[:0], &batch)
		})
		if allocations != 0 || len(out) == 0 {
			t.Errorf("%s: %v allocations for %d bytes", format, allocations, len(out))
		}
	}
}
