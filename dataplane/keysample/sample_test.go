package keysample

import (
	"slices"
	"testing"
)

func TestAKeyThatHasMovedIsNotTakenForSplit(t *testing.T) {
	sample, hashes := New(nil), slices.Repeat([]uint64{7}, 30)
	for layout, seats := range [][]uint16{{0, 1, 2}, {3, 4}, {5}} {
		sample.Add(nil, hashes, slices.Repeat(seats, len(hashes)/len(seats)), uint64(layout))
		if hot := sample.Collect().Hot; len(hot) != 1 || hot[0].Replicas != len(seats) {
			t.Errorf("at seats %v: got %+v", seats, hot)
		}
	}
}
