package dataplane

import (
	"slices"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// edge leads from a step, in one task, to the first step of another stage.
type edge struct {
	sender *task
	target *stage
	needs  step.Needs
	// columns puts the sender's fields in the order that the target expects.
	columns []int
	// fork tells the inputs of a union apart; it is 0 elsewhere.
	fork     uint64
	received *atomic.Int64
}

func newEdge(sender *task, from *pipeline.Step, target *stage) *edge {
	head := target.head()
	e := &edge{
		sender: sender, target: target, needs: sender.job.needs.Input[head],
		received: &target.received[slices.Index(target.From, from.Stage)],
	}
	for _, field := range head.Input {
		e.columns = append(e.columns, from.Output.Index(field.Name))
	}
	if len(head.From) > 1 {
		e.fork = uint64(slices.Index(sender.job.stages, target))<<32 | uint64(slices.Index(head.From, from)+1)
	}
	return e
}

// arrange returns the part of batch that the target needs, as its input.
func (e *edge) arrange(batch *record.Batch) record.Batch {
	arranged := *batch
	arranged.Columns = step.Arrange(batch.Columns, e.columns, e.sender.arena)
	if e.fork != 0 {
		arranged.Ticket = arranged.Ticket.Fork(e.fork)
	}
	return e.needs.Keep(&arranged, e.sender.arena)
}

// forward deals a batch to the tasks of a stage that is not keyed. An empty one goes too, for its ticket.
func (e *edge) forward(batch *record.Batch) {
	arranged := e.arrange(batch)
	for piece := range arranged.Pieces(e.target.pace.portion, e.sender.arena) {
		sent := &records{e.sender.job.wrap(piece)}
		e.post(e.target.nextTask(), sent, &sent.batch)
	}
}

func (e *edge) post(to *task, carrier message, batch *record.Batch) {
	e.received.Add(int64(batch.Rows))
	e.sender.blocked += to.post(envelope{message: carrier, units: max(batch.Rows, 1), records: batch.Rows, bytes: batch.Size()})
}

// parcel is a batch between two tasks, in memory of its own.
type parcel struct {
	batch record.Batch
	arena *record.Arena
}

func (j *Job) wrap(batch *record.Batch) parcel {
	arena := j.parcels.get()
	return parcel{batch.Clone(arena), arena}
}

func (p *parcel) release(job *Job) { job.parcels.put(p.arena) }

// records is the input of a stage that is not keyed.
type records struct{ parcel }

func (r *records) deliver(t *task) {
	t.pay(r.batch.Rows)
	t.chain(&r.batch)
}
