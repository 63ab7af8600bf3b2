package member

import (
	"iter"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// OwnersOf returns the first column of a group's rows or partials, which says whose each is.
func OwnersOf(batch *record.Batch) []int64 { return batch.Columns[0].Ints }

// WithOwners returns a batch with another first column.
func WithOwners(batch *record.Batch, owners []int64, arena *record.Arena) record.Batch {
	changed := *batch
	changed.Columns = arena.Columns(len(batch.Columns))
	copy(changed.Columns, batch.Columns)
	changed.Columns[0] = record.Column{Type: record.Int, Ints: owners}
	return changed
}

// WithoutOwners returns a batch as a pipeline that runs alone has it.
func WithoutOwners(batch *record.Batch) record.Batch {
	plain := *batch
	plain.Columns = batch.Columns[1:]
	return plain
}

// SortedBy yields the rows whose owners have the same label together, in their order. It leaves out those labelled 0.
func SortedBy(batch *record.Batch, label func(owner int64) uint32, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		defer arena.Release(arena.Mark())
		labelled, mixed := arena.Words(batch.Rows)[:0], false
		for row, owner := range OwnersOf(batch) {
			if own := uint64(label(owner)); own != 0 {
				labelled = append(labelled, own<<32|uint64(row))
				mixed = mixed || own != labelled[0]>>32
			}
		}
		if !mixed && len(labelled) == batch.Rows {
			_ = batch.Rows == 0 || yield(batch)
			return
		}
		for _, rows := range RunsOf(labelled, arena) {
			mark := arena.Mark()
			if part := batch.Take(rows, arena); !yield(&part) {
				return
			}
			arena.Release(mark)
		}
	}
}

// RunsOf sorts some pairs, each a label in its high half and a number in its low, and yields the numbers of each label.
func RunsOf(pairs []uint64, arena *record.Arena) iter.Seq2[uint32, []uint32] {
	return func(yield func(uint32, []uint32) bool) {
		slices.Sort(pairs)
		numbers, from := arena.Indexes(len(pairs)), 0
		for i, pair := range pairs {
			if numbers[i] = uint32(pair); i+1 < len(pairs) && pairs[i+1]>>32 == pair>>32 {
				continue
			}
			if !yield(uint32(pair>>32), numbers[from:i+1]) {
				return
			}
			from = i + 1
		}
	}
}
