package dataplane

import (
	"slices"
	"sync/atomic"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// numbering gives the records of a source their positions, which go on from one attempt to the next.
// Where sources meet, records with the same number come one after the other, in the order of the union.
type numbering struct {
	// taken counts the numbers that this attempt has given to records.
	next, taken atomic.Int64
	// These are as of the last checkpoint.
	atCut, takenAtCut int64
}

// take returns the first of so many numbers.
func (n *numbering) take(records int) int64 {
	n.taken.Add(int64(records))
	return n.next.Add(int64(records)) - int64(records)
}

// cut is called by the reader between two rounds.
func (n *numbering) cut() { n.atCut, n.takenAtCut = n.next.Load(), n.taken.Load() }

// skipTo leaves out the numbers before one.
func (n *numbering) skipTo(number int64) {
	for next := n.next.Load(); next < number && !n.next.CompareAndSwap(next, number); {
		next = n.next.Load()
	}
}

// numberedUntil returns a number before which all records of some sources have been dealt. A source that
// ends is waited for, so its order is always the same. An endless one may be silent, so it skips ahead.
func numberedUntil(sources []*source, ended map[*source]bool) int64 {
	furthest, until := int64(0), statemgr.End
	for _, source := range sources {
		furthest = max(furthest, source.numbering.next.Load())
	}
	for _, source := range slices.DeleteFunc(slices.Clone(sources), func(s *source) bool { return ended[s] }) {
		if source.stage.head().Endless {
			source.numbering.skipTo(furthest)
		}
		until = min(until, source.numbering.next.Load())
	}
	return until
}

// recordNumbers returns the number of each record of a chunk.
func recordNumbers(batch *record.Batch, first int64, arena *record.Arena) []int64 {
	numbers := arena.Ints(batch.Rows)
	for row, line := range batch.Lines {
		numbers[row] = first + int64(line)
	}
	return numbers
}

// dealtRecords returns how many the sources have dealt in this attempt.
func (j *Job) dealtRecords() (dealt int64) {
	for _, source := range j.sources {
		dealt += source.numbering.taken.Load()
	}
	return dealt
}
