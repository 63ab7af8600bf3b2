package dataplane

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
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
	Message *RejectedMessage `json:"message,omitempty"`
	Step    string           `json:"step"`
	Reason  string           `json:"reason"`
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

// Rejects returns where rejected records go, and the first of this attempt, which is empty if there is none.
func (j *Job) Rejects() (url string, first Reject) {
	if kept := j.rejects().sink.first.Load(); kept != nil {
		first = *kept
	}
	return rejectsURL(j.spec), first
}

// keepFirst notes the first of some rejects if its place in the input is the earliest so far, since tasks overtake each other.
func (s *sink) keepFirst(lines []byte) {
	var reject Reject
	_ = json.Unmarshal(lines[:bytes.IndexByte(lines, '\n')], &reject) // It was encoded here.
	first := s.first.Load()
	if first == nil || reject.File != "" && cmp.Or(cmp.Compare(reject.File, first.File), cmp.Compare(reject.Line, first.Line)) < 0 {
		s.first.Store(&reject)
	}
}

func newReject(by *pipeline.Step, reason string, line []byte) Reject {
	reject := Reject{Step: by.Name, Reason: reason, Record: string(line)}
	if !utf8.Valid(line) {
		reject.Bytes = line
	}
	return reject
}

func rejectLine(by *pipeline.Step, reason string, origin *record.Origin, line int) Reject {
	if origin.HoldsMessages() {
		return rejectMessage(by, reason, origin.Line(line))
	}
	reject := newReject(by, reason, origin.Line(line))
	reject.File, reject.Line = origin.Name, origin.FirstLine+int64(line)
	return reject
}

// Reject implements step.Context.
func (t *task) Reject(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure) {
	t.rejectRows(by, schema, batch, failures, false)
}

// RejectLate implements step.Context.
func (t *task) RejectLate(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure) {
	t.rejectRows(by, schema, batch, failures, true)
}

func (t *task) rejectRows(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure, late bool) {
	if len(failures) > 0 {
		t.reject(len(failures), late, rejectsOf(by, schema, batch, failures, t.arena))
	}
}

// rejectsOf returns what makes the reject of each failure, which has to be asked for in their order.
func rejectsOf(
	by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure, arena *record.Arena,
) func(int) Reject {
	if batch.Lines != nil {
		var previous Reject
		return func(i int) Reject {
			line := int(batch.Lines[failures[i].Row])
			if i == 0 || int(batch.Lines[failures[i-1].Row]) != line || batch.Origin.Lines[line].Len() <= mostRepeatedBytes {
				previous = rejectLine(by, failures[i].Reason, &batch.Origin, line)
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
		return newReject(by, failures[i].Reason, bytes.TrimSpace(encoder.Append(nil, &row)))
	}
}

func (t *task) reject(count int, late bool, reject func(i int) Reject) {
	if count == 0 {
		return
	}
	for m := range t.part.wrapRejects(count, reject) {
		if late {
			m.Late = m.Records
		}
		t.send(t.part.rejects().nextTask(), m)
	}
}

// wrapRejects yields so many rejects as mail of moderate size.
func (p *part) wrapRejects(count int, reject func(i int) Reject) iter.Seq[*mail] {
	const mailBytes = 1 << 20
	return func(yield func(*mail) bool) {
		next := 0
		encode := func(buffer []byte) ([]byte, int) {
			lines, first := bytes.NewBuffer(buffer), next
			encoder := newRejectEncoder(lines)
			for ; next < count && lines.Len() < mailBytes; next++ {
				_ = encoder.Encode(reject(next)) // Strings and numbers always encode.
			}
			return lines.Bytes(), next - first
		}
		for next < count {
			if !yield(p.wrapLines(encode)) {
				return
			}
		}
	}
}

func newRejectEncoder(lines *bytes.Buffer) *json.Encoder {
	encoder := json.NewEncoder(lines)
	encoder.SetEscapeHTML(false)
	return encoder
}
