package format

import (
	"bytes"
	"fmt"
	"sync/atomic"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// linesDecoder makes a record of each line, without copying it.
type linesDecoder struct{ loneCR }

func (d *linesDecoder) Decode(origin record.Origin, arena *record.Arena) (record.Batch, []record.Failure) {
	rows := textRows(origin, arena)
	d.watch(&rows.origin)
	columns := arena.Columns(1)
	columns[0] = record.Column{Type: record.String, Spans: rows.origin.Lines, Text: origin.Text}
	rows.lines = rows.lines[:len(rows.origin.Lines)]
	for line := range rows.lines {
		rows.lines[line] = uint32(line)
	}
	if !rows.checkEncoding() {
		return rows.finishApart(columns)
	}
	return rows.finish(columns)
}

// loneCR names a file whose first line holds a CR. With CR endings, that line is the whole file.
type loneCR struct{ file atomic.Pointer[string] }

func (l *loneCR) watch(origin *record.Origin) {
	if origin.FirstLine == 1 && len(origin.Lines) > 0 && bytes.IndexByte(origin.Line(0), '\r') >= 0 {
		l.file.CompareAndSwap(nil, new(origin.Name))
	}
}

func (l *loneCR) Warnings() []string {
	if name := l.file.Load(); name != nil {
		return []string{fmt.Sprintf("%q:1 holds a CR and is read as one record; %s", *name, loneCRAdvice)}
	}
	return nil
}

// linesEncoder writes the one field of each row as text. Unless it is verbatim
// it spells a line break as \n, so that a value cannot pass for several rows.
type linesEncoder struct{ verbatim bool }

func newLinesEncoder(write *pipeline.Write) linesEncoder {
	hook, isHook := write.Connector.(*pipeline.Webhook)
	rowsTravelAlone := write.Broker() != nil || isHook && hook.Batch == 1
	return linesEncoder{verbatim: write.Spelling.Verbatim || rowsTravelAlone}
}

func (linesEncoder) envelope() Envelope { return Envelope{} }

func (e linesEncoder) Append(dst []byte, batch *record.Batch) []byte {
	var times timeWriter
	start := len(dst)
	for row := range batch.Rows {
		dst = append(appendText(dst, &batch.Columns[0], row, &times), '\n')
	}
	// One count is far quicker than a search in each value, and few batches have to be written again.
	if e.verbatim || bytes.Count(dst[start:], []byte{'\n'}) == batch.Rows {
		return dst
	}
	dst = dst[:start]
	for row := range batch.Rows {
		dst = append(e.AppendRow(dst, batch, row), '\n')
	}
	return dst
}

func (e linesEncoder) AppendRow(dst []byte, batch *record.Batch, row int) []byte {
	start := len(dst)
	dst = appendText(dst, &batch.Columns[0], row, new(timeWriter))
	if e.verbatim || bytes.IndexByte(dst[start:], '\n') < 0 {
		return dst
	}
	return append(dst[:start], bytes.ReplaceAll(dst[start:], []byte{'\n'}, []byte(`\n`))...)
}

// appendText writes a value without quotes, and a null as nothing.
func appendText(dst []byte, column *record.Column, row int, times *timeWriter) []byte {
	switch {
	case column.IsNull(row):
		return dst
	case column.Type == record.String:
		return appendPadded(dst, column.Bytes(row))
	case column.Type == record.Time:
		return times.appendTime(dst, column.Ints[row])
	}
	return appendJSONValue(dst, column, row, times)
}
