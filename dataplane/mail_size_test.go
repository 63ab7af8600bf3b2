package dataplane

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

// farTimeline answers after a trip, which takes as long for any chunk.
type farTimeline struct {
	timekeeper
	trip time.Duration
}

func (f farTimeline) stamp(context.Context, *stampRequest) ([]int64, error) {
	time.Sleep(f.trip)
	return nil, nil
}

func TestChunksShrinkForSlowWorkAndNotForASlowTripToTheTimeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slow = 4 * portionTime
		for work, want := range map[time.Duration]int{0: mostSentChunkBytes, slow: leastChunkBytes} {
			p := &part{running: t.Context()}
			s := p.addStage(nil)
			s.source = &source{timeline: farTimeline{trip: slow}}
			s.layout.Store(new(layout))
			s.pace.init(chunkBounds(true))
			decoding := &task{part: p, stage: s}
			for range 200 {
				chunk := &mail{label: label{Kind: kindErrand, Records: 1, Units: int64(s.pace.portion())}}
				chunk.errand = func() {
					decoding.stamp(chunk, nil, nil)
					time.Sleep(work)
				}
				decoding.handle(chunk)
			}
			if got := s.pace.portion(); got != want {
				t.Errorf("with work of %v, a chunk has %d bytes, want %d", work, got, want)
			}
		}
	})
}

func TestABurstOfSmallQuickChunksDoesNotMakeThePortionLarge(t *testing.T) {
	const burst = 15
	var small, full pace
	small.init(chunkBounds(true))
	full.init(chunkBounds(true))
	for range burst {
		small.learn(firstChunkBytes, time.Microsecond)
		full.learn(full.portion(), time.Microsecond)
	}
	if small.fitting() > (burst+1)*firstChunkBytes || full.fitting() != creditBytes {
		t.Errorf("small chunks lead to portions of %d bytes, and full ones to %d", small.fitting(), full.fitting())
	}
}
