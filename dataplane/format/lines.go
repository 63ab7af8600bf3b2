package format

import (
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// linesDecoder makes a record of each line, without copying it.
type linesDecoder struct{}

func (linesDecoder) Decode(origin record.Origin, arena *record.Arena) (record.Batch, []record.Failure) {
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
