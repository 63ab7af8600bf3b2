package dataplane

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/generate"
	"github.com/tsalps/tsalps/dataplane/connector/replay"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
)

func TestASlowSourceWakesSeldomButAsEachWindowEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const seconds, window, mostReadsASecond = 100, int64(10 * time.Second), 4
		input, err := replay.Open(&pipeline.Replay{Rate: 0.3}, connector.Resume{}, func(r connector.Resume) (connector.Source, error) {
			return generate.New(&pipeline.Generator{Kind: "text", Keys: 10}, r)
		})
		if err != nil {
			t.Fatal(err)
		}
		windows := &stage{keyed: &step.Keyed{Schedule: step.Schedule{Boundary: func(at int64) int64 { return at - at%window }}}}
		byArrival := &clock{stages: []*stage{windows}, published: time.Now().UnixNano()}
		s := &source{Read: &pipeline.Read{Time: -1}, input: input}
		s.timeline = &timeline{source: s, clock: byArrival}
		s.reading, s.pacemaker = connector.WithPacemaker(t.Context())

		time.Sleep(1234 * time.Millisecond)
		reads := 0
		for began := time.Now(); time.Since(began) < seconds*time.Second; reads++ {
			chunk, err := s.pull(make([]byte, spareBytes))
			arrival := chunk.Arrival.UnixNano()
			if late := arrival % window; err != nil || byArrival.dueBy(arrival) && late > 0 {
				t.Fatalf("a window was closed %v late: %v", time.Duration(late), err)
			}
			byArrival.published = arrival
		}
		if reads > mostReadsASecond*seconds {
			t.Errorf("it was read %d times in %d seconds", reads, seconds)
		}
	})
}
