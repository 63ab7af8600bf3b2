package format

import (
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func TestWarnings(t *testing.T) {
	dotted := field("user.city", record.String)
	dotted.Path = []string{"user.city"}
	number := func(path string) Decoder { return jsonDecoderOf(field(path, record.Int)) }
	for _, c := range []struct {
		decoder Decoder
		chunks  []string
		want    string
	}{
		{number("id"), []string{"\ufeff" + `{"ID":1,"n":2}`}, `no record has it: unknown key "id"; did you mean "ID"?`},
		{number("user.agee"), []string{"oops\n" + `{"user":{"age":1}}`}, `unknown key "agee"; did you mean "age"?`},
		{number("user.age"), []string{`{"user":7}`}, `unknown key "age"`},
		{jsonDecoderOf(dotted), []string{`{"user":{"city":"Oslo"}}`}, `give the field the path "user.city"`},
		{number("items[0].n"), []string{`{"items":[{"n":7}]}`}, `read "items" as json`},
		{number("items.0.n"), []string{`{"items":[{"n":7}]}`}, `read "items" as json`},
		{newPatternDecoder(`^\w+`, nil), []string{"one\rtwo\r"}, `"in":1 holds a CR`},
		{number("id"), []string{`{}`, "{}\n" + `{"id":null}`}, ""},
		{number("id"), []string{"", "oops"}, ""},
		{NewDecoder(&pipeline.Read{Format: pipeline.Lines}), []string{"one\rtwo\r"}, `"in":1 holds a CR`},
		{NewDecoder(&pipeline.Read{Format: pipeline.Lines}), []string{"one\r\ntwo\r\n"}, ""},
	} {
		for _, chunk := range c.chunks {
			origin := originOf(chunk)
			origin.Name, origin.FirstLine = "in", 1
			c.decoder.Decode(origin, new(record.Arena))
		}
		if got := strings.Join(c.decoder.Warnings(), "\n"); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%q gave the warnings %q, want %q", c.chunks, got, c.want)
		}
	}
}

func TestAPatternPassesOverBlankLinesAndKnowsAnArchive(t *testing.T) {
	batch, failures := newPatternDecoder(`^\w+`, nil).Decode(originOf("one\n \t\n\x1f\x8b\x08\n"), new(record.Arena))
	if batch.Rows != 1 || len(failures) != 1 || !strings.Contains(failures[0].Reason, "compressed") {
		t.Errorf("got %d rows and the failures %v", batch.Rows, failures)
	}
}
