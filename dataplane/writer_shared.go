package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/messages"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// sharedWriter is the write step of a shape in one task. It encodes the rows of many members for their group's sink.
type sharedWriter struct {
	task step.Context
	// index is the write's place among a member's.
	index int
	// asMessages takes the place of encoder where rows are messages.
	encoder    format.Encoder
	asMessages *messages.Encoder
	// These are fields so that handing them on allocates nothing.
	fields, slice record.Batch
}

func newSharedWriter(task step.Context, of *pipeline.Step, index int) *sharedWriter {
	write := of.Operation.(*pipeline.Write)
	w := &sharedWriter{task: task, index: index, asMessages: messages.NewEncoder(task, of, write, of.Input[1:])}
	if w.asMessages == nil {
		w.encoder = format.NewFileEncoder(write, of.Input[1:])
	}
	return w
}

// append returns the run with so many more rows. numbers has each row's member, whose slot is the batch's first column.
func (w *sharedWriter) append(
	run []byte, batch *record.Batch, numbers []uint64, memberOf func(row int) *pipeline.Member,
) (_ []byte, rows int) {
	w.fields = *batch
	if w.fields.Columns = batch.Columns[1:]; w.asMessages != nil {
		w.asMessages.Begin(&w.fields)
	}
	for start, end := 0, 0; start < batch.Rows; start = end {
		for end < batch.Rows && numbers[end] == numbers[start] {
			end++
		}
		var added int
		run, added = depot.AppendRows(run, numbers[start], w.index, func(run []byte) ([]byte, int) {
			if w.asMessages != nil {
				member := memberOf(start)
				w.asMessages.SendAs(messages.Sender{Pipeline: member.Name, Write: w.index})
				w.asMessages.SendTo(member.Writes[w.index])
				return w.asMessages.AppendRows(run, &w.fields, start, end)
			}
			w.slice = w.fields.Slice(start, end, w.task.Arena())
			return w.encoder.Append(run, &w.slice), end - start
		})
		rows += added
	}
	if w.asMessages != nil {
		w.asMessages.RejectFailures(batch)
	}
	return run, rows
}
