package format

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func TestLinesKeepEmptyLinesAndRefuseBadUTF8(t *testing.T) {
	decoder := NewDecoder(&pipeline.Read{Format: pipeline.Lines})
	batch, failures := decoder.Decode(originOf("“one”\r\n\né caf\xe9\nlast"), new(record.Arena))
	if len(failures) != 1 || failures[0].Row != 2 || !strings.HasPrefix(failures[0].Reason, `not valid UTF-8 at column 6 ("\xe9")`) {
		t.Errorf("failures: %v", failures)
	}
	if !slices.Equal(batch.Lines, []uint32{0, 1, 3}) || !utf8.Valid(batch.Columns[0].Text) {
		t.Errorf("lines %v of %q", batch.Lines, batch.Columns[0].Text)
	}
	if got := string(NewEncoder(pipeline.Lines, nil).Append(nil, &batch)); got != "“one”\n\nlast\n" {
		t.Errorf("got %q", got)
	}
}

func TestLinesWriteAnyTypeAsText(t *testing.T) {
	for _, c := range []struct {
		declared    record.Type
		value, want string
	}{
		{record.String, `"say \"hi\""`, `say "hi"`},
		{record.Int, `-5`, `-5`},
		{record.Float, `0.10`, `0.1`},
		{record.Bool, `true`, `true`},
		{record.Time, `1.5`, `1970-01-01T00:00:01.5Z`},
		{record.JSON, `[1, "a"]`, `[1, "a"]`},
	} {
		schema := record.Schema{{Name: "v", Type: c.declared}}
		batch, _ := decoderOfSchema(schema).Decode(originOf(`{"v":`+c.value+"}\n{}"), new(record.Arena))
		if got := string(NewEncoder(pipeline.Lines, schema).Append(nil, &batch)); got != c.want+"\n\n" {
			t.Errorf("%s as %s gave %q", c.value, c.declared, got)
		}
	}
}

func TestAValueWithALineBreakStaysOneRow(t *testing.T) {
	schema := record.Schema{{Name: "v", Type: record.String}}
	batch, _ := decoderOfSchema(schema).Decode(originOf(`{"v":"a\nforged"}`+"\n"+`{"v":"b"}`), new(record.Arena))
	const escaped, verbatim = `a\nforged`, "a\nforged"
	for write, want := range map[*pipeline.Write]string{
		{}:                                       escaped,
		{Connector: &pipeline.Webhook{Batch: 2}}: escaped,
		{Connector: &pipeline.Webhook{Batch: 1}}: verbatim,
		{Connector: new(pipeline.MQTT)}:          verbatim,
		{Spelling: pipeline.Spelling{Verbatim: true}}: verbatim,
	} {
		write.Format = pipeline.Lines
		rows, row := newEncoder(write, schema).Append([]byte("\n"), &batch), newEncoder(write, schema).AppendRow(nil, &batch, 0)
		if string(rows) != "\n"+want+"\nb\n" || string(row) != want {
			t.Errorf("%+v gave %q and %q", write, rows, row)
		}
	}
}
