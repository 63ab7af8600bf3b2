package dataplane

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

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
	for piece := range arranged.Pieces(func() int { return max(e.target.pace.portion(), least) }, e.sender.arena) {
		e.post(e.target.nextTask(), e.sender.part.wrap(kindRecords, piece))
	}
}

func (e *edge) post(to recipient, m *mail) {
	m.Units, m.Records, m.Bytes = int64(max(m.batch.Rows, 1)), int64(m.batch.Rows), int64(m.batch.Size())
	e.received.records.Add(m.Records)
	e.received.bytes.Add(m.Bytes)
	e.sender.send(to, m)
}
