package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// writer is a write step in one task. Tasks encode in parallel, and send the lines to the sink's one task.
type writer struct {
	task *task
	sink *stage
	// mailer takes the place of encoder where rows are messages.
	encoder format.Encoder
	mailer  *mailer
}

func newWriter(t *task, step *pipeline.Step, write *pipeline.Write) *writer {
	if mailer := newMailer(t, step, write, step.Input); mailer != nil {
		return &writer{task: t, sink: t.part.sinkOf[step], mailer: mailer}
	}
	return &writer{task: t, sink: t.part.sinkOf[step], encoder: format.NewFileEncoder(write, step.Input)}
}

// consume sends an empty batch too, for its ticket.
func (w *writer) consume(batch *record.Batch) {
	m := w.task.part.wrapLines(func(buffer []byte) ([]byte, int) {
		if w.mailer != nil {
			return w.mailer.appendMessages(buffer, batch)
		}
		return w.encoder.Append(buffer, batch), batch.Rows
	})
	m.batch.Ticket, m.batch.Arrival = batch.Ticket, batch.Arrival
	w.task.send(w.sink.nextTask(), m)
}
