package dataplane

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/mail"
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
		const slow = 20 * time.Millisecond
		for work, want := range map[time.Duration]int{0: mail.ChunkBounds(true).Most, slow: mail.LeastChunkBytes} {
			p := &part{running: t.Context()}
			s := p.addStage(nil)
			s.source = &source{timeline: farTimeline{trip: slow}}
			s.layout.Store(new(layout))
			s.pace.Init(mail.ChunkBounds(true))
			decoding := &task{part: p, stage: s}
			for range 200 {
				chunk := &mail.Message{Label: mail.Label{Kind: mail.Errand, Records: 1, Units: int64(s.pace.Portion())}}
				chunk.Errand = func() {
					decoding.stamp(chunk, nil, nil)
					time.Sleep(work)
				}
				decoding.handle(chunk)
			}
			if got := s.pace.Portion(); got != want {
				t.Errorf("with work of %v, a chunk has %d bytes, want %d", work, got, want)
			}
		}
	})
}
