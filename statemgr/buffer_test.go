package statemgr

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

func TestABufferHoldsWhatWasAdded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 8))
	var (
		arena  record.Arena
		buffer Buffer
		want   []string
	)
	for range 20 {
		// A clone has its texts in a row, and the rows that are taken of it have some of them so.
		scattered := everyType(random, 20, 0, &arena)
		inARow := scattered.Clone(&arena)
		some := inARow.Take([]uint32{1, 2, 3, 5, 5, 6, 4, 18, 19}, &arena)
		for _, batch := range []*record.Batch{&scattered, &inARow, &some} {
			buffer.Add(batch)
			want = append(want, spellRows(batch, &arena)...)
		}
	}
	if got := spellRows(buffer.Batch(), &arena); !slices.Equal(got, want) {
		t.Errorf("the %d rows are not the %d that were added", len(got), len(want))
	}
}
