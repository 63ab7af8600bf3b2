package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// recipient is a task, here or on another worker.
type recipient interface {
	// post takes mail once there is credit for it, and returns how long that took.
	post(m *mail.Message) time.Duration
	// portionsAhead returns how much of this worker's mail of a round waits for it.
	portionsAhead(round uint64) int
}

// edge leads from one task to the tasks of another stage.
type edge struct {
	sender   *task
	target   *stage
	received *traffic
}

func newEdge(sender *task, target *stage, from *pipeline.Stage) *edge {
	return &edge{sender: sender, target: target, received: &target.received[slices.Index(target.From, from)]}
}

// forward deals a batch to the tasks of a stage that is not keyed. An empty one goes too, for its ticket.
func (e *edge) forward(arranged *record.Batch) {
	least := arranged.LeastPiece()
	for piece := range arranged.Pieces(func() int { return max(e.target.pace.Portion(), least) }, e.sender.arena) {
		e.post(e.target.nextTask(), e.sender.part.parcels.Wrap(mail.Records, piece))
	}
}

func (e *edge) post(to recipient, m *mail.Message) {
	m.Units, m.Records, m.Bytes = int64(max(m.Batch.Rows, 1)), int64(m.Batch.Rows), int64(m.Batch.Size())
	e.received.records.Add(m.Records)
	e.received.bytes.Add(m.Bytes)
	e.sender.send(to, m)
}
