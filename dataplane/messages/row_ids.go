package messages

import (
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Sender says which write of which pipeline rows come from.
type Sender struct {
	Pipeline string
	// Write is its place among the pipeline's writes.
	Write int
}

// rowIDs gives a row the same id in every attempt: a hash of its sender, its value and, if it has one, its place in the source.
type rowIDs struct {
	// seed stands for the sender. Without it, an endpoint would take the equal rows of two pipelines for duplicates.
	seed uint64
	// repeats says that equal rows with no such place may be different results. They are told apart by when they fell due.
	repeats bool
	hashed  []byte
	// place is that of the last row, and ordinal counts the rows before it that were made of the same record.
	place, ordinal uint64
}

// begin starts the rows of a sender. Another's rows of the same record must not count.
func (r *rowIDs) begin(sender Sender) {
	r.seed, r.place = hashNumbered(sender.Pipeline, uint64(sender.Write)), 0
}

func (r *rowIDs) append(dst []byte, message *connector.Message, batch *record.Batch, row int) []byte {
	var place uint64
	switch {
	case batch.Lines != nil && batch.Origin.HoldsMessages():
		place = xxh3.Hash(batch.Origin.Line(int(batch.Lines[row])))
	case batch.Lines != nil:
		place = hashNumbered(batch.Origin.Name, uint64(batch.Origin.FirstLine)+uint64(batch.Lines[row]))
	case r.repeats:
		place = uint64(batch.Arrival.UnixNano())
	}
	if r.ordinal++; place != r.place || place == 0 {
		r.place, r.ordinal = place, 0
	}
	r.hashed = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(r.hashed[:0], place), r.ordinal)
	r.hashed = append(append(r.hashed, message.Address...), message.Value...)
	sum := xxh3.Hash128Seed(r.hashed, r.seed).Bytes()
	return hex.AppendEncode(dst, sum[:])
}

// hashNumbered adds the number. As a seed, it could cancel the difference between two short names.
func hashNumbered(name string, number uint64) uint64 { return xxh3.HashString(name) + number }

// mayRepeat reports whether an aggregate before step writes a key's rows again and again, with no window to tell them apart.
func mayRepeat(step *pipeline.Step, seen map[*pipeline.Step]bool) bool {
	if seen[step] {
		return false
	}
	seen[step] = true
	if _, ok := step.Operation.(*pipeline.Aggregate); ok && step.Endless && step.Output.Index("window_end") < 0 {
		return true
	}
	return slices.ContainsFunc(step.From, func(from *pipeline.Step) bool { return mayRepeat(from, seen) })
}
