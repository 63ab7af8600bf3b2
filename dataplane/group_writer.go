package dataplane

import (
	"slices"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// memberWriter is a write step of a shape in one task. It adds the rows to the parcel, and counts them.
type memberWriter struct {
	owning
	// index is its place among the shape's writes.
	index  int
	shared *sharedWriter
	// slots are those of the batch at hand.
	slots []int64
}

func newMemberWriter(p *program, at *pipeline.Step) *memberWriter {
	w := &memberWriter{owning: p.owning, index: slices.Index(p.shape.Writes, at)}
	w.shared = newSharedWriter(w, at, w.index)
	return w
}

func (w *memberWriter) consume(batch *record.Batch) {
	r, numbers := w.runner, w.arena.Words(batch.Rows)
	w.slots = member.OwnersOf(batch)
	for row, slot := range w.slots {
		numbers[row] = r.table.Numbers[slot]
		r.tally.Member(slot).Written++
	}
	run, rows := w.shared.append(r.parcel.run, batch, numbers, w.memberOf)
	if r.parcel.run, r.parcel.rows = run, r.parcel.rows+rows; len(run) >= parcelBytes {
		r.post(false)
	}
}

func (w *memberWriter) memberOf(row int) *pipeline.Member {
	return w.runner.table.At(w.slots[row]).Member
}

// Reject implements step.Context, for the rows that cannot be sent.
func (w *memberWriter) Reject(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure) {
	for _, failure := range failures {
		w.runner.tally.Member(w.slots[failure.Row]).Written--
	}
	w.owning.Reject(by, schema, batch, failures)
}
