// Package rejects holds the records that a pipeline cannot use: the form that they are written in, and the sinks that take them.
package rejects

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// A longer line than this is not repeated for each of the rows that a flatmap made of it, which would take its length squared.
const (
	mostRepeatedBytes = 1 << 10
	repeatedLine      = "; an earlier reject holds its line"
)

// Reject is one line of a pipeline's rejects.
type Reject struct {
	// File and Line are empty for a row that an aggregate made.
	File string `json:"file,omitempty"`
	Line int64  `json:"line,omitempty"`
	// Message is set in their place for a record that came from a broker.
	Message *Message `json:"message,omitempty"`
	Step    string   `json:"step"`
	Reason  string   `json:"reason"`
	// Record is the line as it was read, without its ending, or else the row as JSON.
	Record string `json:"record"`
	// Bytes is set too where the line is not UTF-8, which JSON cannot hold.
	Bytes []byte `json:"record_base64,omitempty"`
	// In a group, Pipeline names the member whose record it is, or else Shared marks the step that several have in common.
	Pipeline string `json:"pipeline,omitempty"`
	Shared   string `json:"shared,omitempty"`
}

// Place says where the record was found or made.
func (r *Reject) Place() string {
	switch {
	case r.Message != nil:
		return r.Message.place()
	case r.File != "":
		return fmt.Sprintf("%s:%d", r.File, r.Line)
	default:
		return "step " + r.Step
	}
}

// New rejects a line that has no place.
func New(by *pipeline.Step, reason string, line []byte) Reject {
	reject := Reject{Step: by.Name, Reason: reason, Record: string(line)}
	if !utf8.Valid(line) {
		reject.Bytes = line
	}
	return reject
}

// OfLine rejects a line or a message of a chunk.
func OfLine(by *pipeline.Step, reason string, origin *record.Origin, line int) Reject {
	if origin.HoldsMessages() {
		return OfMessage(by, reason, origin.Line(line))
	}
	reject := New(by, reason, origin.Line(line))
	reject.File, reject.Line = origin.Name, origin.FirstLine+int64(line)
	return reject
}

// OfRows returns what makes the reject of each failure, which has to be asked for in their order.
func OfRows(
	by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure, arena *record.Arena,
) func(int) Reject {
	if batch.Lines != nil {
		var previous Reject
		return func(i int) Reject {
			line := int(batch.Lines[failures[i].Row])
			if i == 0 || int(batch.Lines[failures[i-1].Row]) != line || batch.Origin.Lines[line].Len() <= mostRepeatedBytes {
				previous = OfLine(by, failures[i].Reason, &batch.Origin, line)
			} else {
				previous.Reason, previous.Record, previous.Bytes = failures[i].Reason+repeatedLine, "", nil
			}
			return previous
		}
	}
	var fields record.Schema
	present := record.Batch{Rows: batch.Rows}
	for i, column := range batch.Columns {
		if column.Type != 0 {
			fields, present.Columns = append(fields, schema[i]), append(present.Columns, column)
		}
	}
	encoder := format.NewEncoder(pipeline.JSON, fields)
	return func(i int) Reject {
		row := present.Slice(failures[i].Row, failures[i].Row+1, arena)
		return New(by, failures[i].Reason, bytes.TrimSpace(encoder.Append(nil, &row)))
	}
}

// NewEncoder returns one that writes each reject as a line.
func NewEncoder(lines *bytes.Buffer) *json.Encoder {
	encoder := json.NewEncoder(lines)
	encoder.SetEscapeHTML(false)
	return encoder
}
