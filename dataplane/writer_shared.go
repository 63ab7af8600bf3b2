package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// sharedWriter is the write step of a shape in one task. It encodes the rows of many members for their group's sink.
type sharedWriter struct {
	task step.Context
	step *pipeline.Step
	// index is the write's place among a member's.
	index int
	// mailer takes the place of encoder where rows are messages. ownTopics says that it needs each member's template.
	encoder   format.Encoder
	mailer    *mailer
	ownTopics bool
	// These are fields so that handing them on allocates nothing.
	fields, slice record.Batch
}

func newSharedWriter(task step.Context, of *pipeline.Step, index int) *sharedWriter {
	write := of.Operation.(*pipeline.Write)
	w := &sharedWriter{task: task, step: of, index: index, mailer: newMailer(task, of, write, of.Input[1:])}
	if w.mailer == nil {
		w.encoder = format.NewFileEncoder(write, of.Input[1:])
	} else {
		w.ownTopics = write.Broker() != nil && len(w.mailer.Topic.Fields) > 0
	}
	return w
}

// append returns the run with so many more rows. numbers has each row's member, whose slot is the batch's first column.
func (w *sharedWriter) append(
	run []byte, batch *record.Batch, numbers []uint64, writeOf func(row int) *pipeline.Write,
) (_ []byte, rows int) {
	w.fields = *batch
	if w.fields.Columns = batch.Columns[1:]; w.mailer != nil {
		w.mailer.begin(&w.fields)
	}
	for start, end := 0, 0; start < batch.Rows; start = end {
		for end < batch.Rows && numbers[end] == numbers[start] {
			end++
		}
		if w.ownTopics {
			w.mailer.Envelope = writeOf(start).Broker().Envelope
		}
		var added int
		run, added = depot.AppendRows(run, numbers[start], w.index, func(run []byte) ([]byte, int) { return w.encode(run, start, end) })
		rows += added
	}
	if w.mailer != nil {
		w.task.Reject(w.step, w.step.Input, batch, w.mailer.failures)
	}
	return run, rows
}

// encode appends rows of one member.
func (w *sharedWriter) encode(run []byte, start, end int) ([]byte, int) {
	if w.mailer == nil {
		w.slice = w.fields.Slice(start, end, w.task.Arena())
		return w.encoder.Append(run, &w.slice), end - start
	}
	if w.mailer.ids != nil {
		w.mailer.ids.place = 0 // Another member's rows of the same record must not count.
	}
	return w.mailer.appendRows(run, &w.fields, start, end)
}
