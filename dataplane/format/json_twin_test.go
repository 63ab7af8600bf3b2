package format

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func twinFields() []pipeline.SourceField {
	return []pipeline.SourceField{
		field("a", record.JSON), field("a.b", record.JSON), field("a.b.s", record.String), field("a.s", record.String),
		field("s", record.String), field("s", record.JSON), field("n", record.Float), field("", record.JSON),
		field("é\"/😀", record.JSON), field("a_key_that_is_longer_than_a_few_words", record.JSON),
	}
}

// naiveRow decodes a line with encoding/json.
func naiveRow(line []byte, fields []pipeline.SourceField) (row []any, ok bool) {
	var object map[string]json.RawMessage
	if !utf8.Valid(line) || json.Unmarshal(line, &object) != nil || object == nil {
		return nil, false
	}
	for _, field := range fields {
		raw := json.RawMessage(line)
		for _, key := range field.Path {
			var inner map[string]json.RawMessage
			_ = json.Unmarshal(raw, &inner) // what is not an object has no keys
			raw = inner[key]
		}
		value, ok := naiveValue(raw, &field)
		if !ok {
			return nil, false
		}
		row = append(row, value)
	}
	return row, true
}

func naiveValue(raw json.RawMessage, field *pipeline.SourceField) (value any, ok bool) {
	text := string(raw)
	switch {
	case raw == nil, text == "null":
		return nil, true
	case field.Type == record.JSON:
		return text, true
	case text[0] == '{', text[0] == '[', text[0] == '"' && json.Unmarshal(raw, &text) != nil:
		return nil, false
	case field.Type == record.String:
		return text, true
	case text == "":
		return nil, true
	}
	return naiveFloat(text)
}

// checkAgainstTwin decodes text both ways, and returns how many rows and failures there were.
func checkAgainstTwin(t *testing.T, fields []pipeline.SourceField, text string, arena *record.Arena) (rows, failed int) {
	t.Helper()
	origin := originOf(text)
	before := slices.Clone(origin.Text[:cap(origin.Text)])
	arena.Reset()
	batch, failures := jsonDecoderOf(fields...).Decode(origin, arena)
	for line := range origin.Lines {
		content := bytes.TrimPrefix(origin.Line(line), []byte("\ufeff"))
		if len(bytes.Trim(content, " \t\r")) == 0 {
			continue
		}
		want, ok := naiveRow(content, fields)
		if !ok {
			if failed == len(failures) || failures[failed].Row != line || !utf8.ValidString(failures[failed].Reason) {
				t.Fatalf("line %d of %q should fail; failures: %v", line, text, failures)
			}
			failed++
			continue
		}
		if rows == batch.Rows || int(batch.Lines[rows]) != line {
			t.Fatalf("line %d of %q should be a row; failures: %v", line, text, failures)
		}
		var got []any
		for i := range batch.Columns {
			got = append(got, cell(&batch.Columns[i], rows))
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("line %q\n got %#v\nwant %#v", content, got, want)
		}
		rows++
	}
	if rows != batch.Rows || failed != len(failures) || !bytes.Equal(before, origin.Text[:cap(origin.Text)]) {
		t.Fatalf("%q gave extra rows or failures, or was written to", text)
	}
	return rows, failed
}

// jsonMaker writes random JSON over few keys, so that duplicates and look-alikes abound.
type jsonMaker struct{ *rand.Rand }

func (m jsonMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m jsonMaker) spaced(text string) string {
	return m.pick("", "", "", "", " ", "\t\r ") + text + m.pick("", "", "", "", " ", "  ")
}

func (m jsonMaker) repeat(most int, separator string, part func() string) string {
	parts := make([]string, m.IntN(most+1))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (m jsonMaker) object(depth int) string {
	return "{" + m.spaced(m.repeat(4, ",", func() string {
		key := m.pick("a", "a", "b", "b", "s", "s", "n", "", "S", "aa", `\u0061`, `\u0073`, `s\\`, `é\"/😀`, `\u00E9\"\/\ud83d\ude00`,
			"a_key_that_is_longer_than_a_few_words", "a_key_that_is_LONGER_than_a_few_words")
		return m.spaced(`"`+key+`"`) + ":" + m.spaced(m.value(depth+1))
	})) + "}"
}

func (m jsonMaker) value(depth int) string {
	switch kind := m.IntN(8); {
	case kind < 2 && depth < 4:
		return m.object(depth)
	case kind == 2 && depth < 4:
		return "[" + m.spaced(m.repeat(3, ",", func() string { return m.spaced(m.value(depth + 1)) })) + "]"
	case kind < 6:
		return `"` + m.repeat(5, "", func() string {
			return m.pick("1", "é", "😀", `\\`, `\"`, `\"s\":1`, `\b\f\n\r\t\/`, `\u0031`, `\u0000`, `\ud83d`, `\uDE00`, `\u20aC`,
				"},{", "\x7f", strings.Repeat("x", m.IntN(80)))
		}) + `"`
	}
	return m.pick("null", "true", "false", "0", "-0", "7", "-12", "1.5", "0.25e+2", "1E-3", "1e999",
		"12345678", "12345678901234567890")
}

// damaged returns line with one byte added, replaced or dropped, or with its end cut off.
func (m jsonMaker) damaged(line string) string {
	const troublesome = "\"\\{}[],:.-+e0u \t\n\r\x00\x1f\x80\xff/"
	at, c := m.IntN(len(line)), m.IntN(len(troublesome))
	return line[:at] + m.pick("", troublesome[c:c+1]) + m.pick(line[at:], line[at+1:], line[at+1:], "")
}

func (m jsonMaker) chunk() string {
	return m.repeat(12, "", func() string {
		line := m.pick("", "", "", "\ufeff") + m.spaced(m.object(0))
		return m.pick(line, line, line, m.damaged(line), m.damaged(line), m.spaced(""), m.value(3)) + m.pick("\n", "\r\n")
	})
}

func TestJSONDecoderMatchesEncodingJSON(t *testing.T) {
	maker := jsonMaker{rand.New(rand.NewPCG(5, 6))}
	var arena record.Arena
	allRows, allFailed := 0, 0
	for range 2000 {
		rows, failed := checkAgainstTwin(t, twinFields(), maker.chunk(), &arena)
		allRows, allFailed = allRows+rows, allFailed+failed
	}
	if allRows < 2000 || allFailed < 2000 {
		t.Errorf("%d rows and %d failures are too few to tell", allRows, allFailed)
	}
}

func FuzzJSONDecoder(f *testing.F) {
	maker := jsonMaker{rand.New(rand.NewPCG(7, 8))}
	for range 20 {
		f.Add(maker.chunk())
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Count(text, "[")+strings.Count(text, "{") > maxDepth {
			t.Skip("encoding/json has a higher limit on nesting")
		}
		checkAgainstTwin(t, twinFields(), text, new(record.Arena))
	})
}
