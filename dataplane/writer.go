package dataplane

import (
	"slices"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/messages"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// mostReservedBytes bounds the room that is made for a batch on the strength of the one before.
const mostReservedBytes = 1 << 20

// writer is a write step in one task. Tasks encode in parallel, and send the lines to the sink's one task.
type writer struct {
	task *task
	sink *stage
	// asMessages takes the place of encoder where rows are messages.
	encoder    format.Encoder
	asMessages *messages.Encoder
	// rowBytes is about what a row of the last batch took.
	rowBytes int
}

func newWriter(t *task, step *pipeline.Step, write *pipeline.Write) *writer {
	if asMessages := messages.NewEncoder(t, step, write, step.Input); asMessages != nil {
		asMessages.SendAs(senderOf(t.part.spec, step))
		return &writer{task: t, sink: t.part.sinkOf[step], asMessages: asMessages}
	}
	return &writer{task: t, sink: t.part.sinkOf[step], encoder: format.NewFileEncoder(write, step.Input)}
}

func senderOf(spec *pipeline.Spec, write *pipeline.Step) messages.Sender {
	sender := messages.Sender{Pipeline: spec.Name}
	for _, earlier := range spec.Steps[:slices.Index(spec.Steps, write)] {
		if _, writes := earlier.Operation.(*pipeline.Write); writes {
			sender.Write++
		}
	}
	return sender
}

// consume sends an empty batch too, for its ticket.
func (w *writer) consume(batch *record.Batch) {
	m := w.task.part.buffers.WrapLines(func(buffer []byte) ([]byte, int) {
		// A buffer that grew row by row would leave four times its size as garbage.
		buffer = slices.Grow(buffer, min(w.rowBytes*batch.Rows, mostReservedBytes))
		if w.asMessages != nil {
			return w.asMessages.Append(buffer, batch)
		}
		return w.encoder.Append(buffer, batch), batch.Rows
	})
	if batch.Rows > 0 {
		w.rowBytes = 1 + int(m.Bytes)/batch.Rows
	}
	m.Batch.Ticket, m.Batch.Arrival = batch.Ticket, batch.Arrival
	w.task.send(w.sink.nextTask(), m)
}
