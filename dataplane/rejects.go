package dataplane

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"

	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Rejects returns where rejected records go, and the first of this attempt, which is empty if there is none.
func (j *Job) Rejects() (url string, first rejects.Reject) {
	if kept := j.rejects().sink.first.Load(); kept != nil {
		first = *kept
	}
	return rejects.URL(j.spec), first
}

// keepFirst notes the first of some rejects if its place in the input is the earliest so far, since tasks overtake each other.
func (s *sink) keepFirst(lines []byte) {
	var reject rejects.Reject
	_ = json.Unmarshal(lines[:bytes.IndexByte(lines, '\n')], &reject) // It was encoded here.
	first := s.first.Load()
	if first == nil || reject.File != "" && cmp.Or(cmp.Compare(reject.File, first.File), cmp.Compare(reject.Line, first.Line)) < 0 {
		s.first.Store(&reject)
	}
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
		t.reject(len(failures), late, rejects.OfRows(by, schema, batch, failures, t.arena))
	}
}

func (t *task) reject(count int, late bool, reject func(i int) rejects.Reject) {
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
func (p *part) wrapRejects(count int, reject func(i int) rejects.Reject) iter.Seq[*mail.Message] {
	const mailBytes = 1 << 20
	return func(yield func(*mail.Message) bool) {
		next := 0
		encode := func(buffer []byte) ([]byte, int) {
			lines, first := bytes.NewBuffer(buffer), next
			encoder := rejects.NewEncoder(lines)
			for ; next < count && lines.Len() < mailBytes; next++ {
				_ = encoder.Encode(reject(next)) // Strings and numbers always encode.
			}
			return lines.Bytes(), next - first
		}
		for next < count {
			if !yield(p.buffers.WrapLines(encode)) {
				return
			}
		}
	}
}

// LastRejects returns the latest rejects of this attempt as JSON lines, the oldest first.
func (j *Job) LastRejects() []byte { return j.rejects().sink.last.Lines() }
