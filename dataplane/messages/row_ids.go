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

// rowIDs gives a row the same id in every attempt: a hash of its value and, if it has one, of its place in the source.
type rowIDs struct {
	// repeats says that equal rows with no such place may be different results. They are told apart by when they fell due.
	repeats bool
	hashed  []byte
	// place is that of the last row, and ordinal counts the rows before it that were made of the same record.
	place, ordinal uint64
}

func (r *rowIDs) append(dst []byte, message *connector.Message, batch *record.Batch, row int) []byte {
	var place uint64
	switch {
	case batch.Lines != nil && batch.Origin.HoldsMessages():
		place = xxh3.Hash(batch.Origin.Line(int(batch.Lines[row])))
	case batch.Lines != nil:
		place = xxh3.HashStringSeed(batch.Origin.Name, uint64(batch.Origin.FirstLine)+uint64(batch.Lines[row]))
	case r.repeats:
		place = uint64(batch.Arrival.UnixNano())
	}
	if r.ordinal++; place != r.place || place == 0 {
		r.place, r.ordinal = place, 0
	}
	r.hashed = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(r.hashed[:0], place), r.ordinal)
	r.hashed = append(append(r.hashed, message.Address...), message.Value...)
	sum := xxh3.Hash128(r.hashed).Bytes()
	return hex.AppendEncode(dst, sum[:])
}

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
