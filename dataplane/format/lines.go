package format

import (
	"bytes"
	"fmt"
	"sync/atomic"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// linesDecoder makes a record of each line, without copying it.
type linesDecoder struct {
	// loneCR names a file whose first line holds a CR. With CR endings, that line is the whole file.
	loneCR atomic.Pointer[string]
}

func (d *linesDecoder) Decode(origin record.Origin, arena *record.Arena) (record.Batch, []record.Failure) {
	if origin.FirstLine == 1 && bytes.IndexByte(origin.Line(0), '\r') >= 0 {
		d.loneCR.CompareAndSwap(nil, new(origin.Name))
	}
	batch := record.Batch{Rows: len(origin.Lines), Columns: arena.Columns(1), Lines: arena.Indexes(len(origin.Lines))}
	batch.Columns[0] = record.Column{Type: record.String, Spans: origin.Lines, Text: origin.Text}
	for line := range batch.Lines {
		batch.Lines[line] = uint32(line)
	}
	failures := encodingFailures(&origin)
	if len(failures) > 0 {
		batch, failures = withoutFailures(batch, failures, arena)
		// Text kernels also read what lies between spans, so leave the bad bytes behind.
		batch.Columns[0] = batch.Columns[0].Clone(arena)
	}
	return batch, failures
}

func (d *linesDecoder) Warnings() []string {
	if name := d.loneCR.Load(); name != nil {
		return []string{fmt.Sprintf("%q:1 holds a CR and is read as one record; %s", *name, loneCRAdvice)}
	}
	return nil
}

// encodingFailures lists the lines that are not valid UTF-8.
func encodingFailures(origin *record.Origin) []record.Failure {
	if simd.ValidUTF8(origin.Text) {
		return nil
	}
	var failures []record.Failure
	for line := range origin.Lines {
		if text := origin.Line(line); !simd.ValidUTF8(text) {
			failures = append(failures, record.Failure{Row: line, Reason: encodingReason(text)})
		}
	}
	return failures
}

// linesEncoder writes the one field of each row as text.
type linesEncoder struct{}

func (linesEncoder) Append(dst []byte, batch *record.Batch) []byte {
	var times timeWriter
	for row := range batch.Rows {
		column := &batch.Columns[0]
		switch {
		case column.IsNull(row):
		case column.Type == record.String:
			dst = appendPadded(dst, column.Bytes(row))
		case column.Type == record.Time:
			dst = times.appendTime(dst, column.Ints[row])
		default:
			dst = appendJSONValue(dst, column, row, &times)
		}
		dst = append(dst, '\n')
	}
	return dst
}
