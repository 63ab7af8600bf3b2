package controller

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/view"
)

func TestATimelineStaysSmallAndLosesNeitherRecordsNorPeaks(t *testing.T) {
	const seconds = 3 * 24 * 60 * 60
	var c timeline
	random, start := rand.New(rand.NewPCG(1, 2)), time.Unix(1_800_000_000, 0)
	records, most := 0.0, 0
	for second := range seconds {
		point := view.Point{At: start.Add(time.Duration(second) * time.Second), Seconds: 1, Load: 1 + 1000*random.Float32()}
		if second == 100 {
			point.Latency = 7
		}
		c.add(point)
		records, most = records+float64(point.Load), max(most, len(c.points))
	}
	kept := 0.0
	for _, point := range c.points {
		kept += float64(point.Load * point.Seconds)
	}
	first, last := c.points[0], c.points[len(c.points)-1]
	if most > 800 || math.Abs(kept/records-1) > 1e-4 || first.Latency != 7 || first.Seconds != 3600 || last.Seconds != 1 {
		t.Errorf("at most %d points hold %v of %v records, from %+v to %+v", most, kept, records, first, last)
	}
	if recent := c.after(last.At.Add(-time.Minute), math.MaxInt); len(recent) != 60 {
		t.Errorf("the last minute has %d points", len(recent))
	}
	if c.coarsen(last.At.Add(timelineSpan + time.Second)); len(c.points) > 0 {
		t.Errorf("%d points outlast their span", len(c.points))
	}
}

func TestAnIdleTimeIsOnePointUnlessItHasAGap(t *testing.T) {
	var c timeline
	for second := range 1000 {
		if second < 400 || second >= 500 {
			c.add(view.Point{At: time.Unix(int64(second), 0), Seconds: 1, Tasks: 2})
		}
	}
	if len(c.points) != 2 || c.points[1] != (view.Point{At: time.Unix(999, 0), Seconds: 500, Tasks: 2}) {
		t.Errorf("got %+v", c.points)
	}
}

func TestLagIsHowLongTheBacklogTookToArrive(t *testing.T) {
	type second = struct{ load, backlog float32 }
	for name, c := range map[string]struct {
		seconds []second
		want    float32
	}{
		"nothing waits":        {[]second{{100, 50}, {100, 0}}, 0},
		"a steady load":        {[]second{{100, 100}, {100, 200}, {100, 250}}, 2.5},
		"quiet after a burst":  {[]second{{1, 0}, {4000, 3001}, {0, 2001}, {1, 1001}}, 2.25},
		"it was there already": {[]second{{100, 900}, {100, 800}}, 8},
		"it came in an outage": {[]second{{1, 0}, {100, 500}}, 5},
		"nothing has arrived":  {[]second{{0, 900}, {0, 800}}, 0},
	} {
		var past timeline
		var got float32
		for i, s := range c.seconds {
			point := view.Point{At: time.Unix(int64(i), 0), Seconds: 1, Load: s.load, Backlog: s.backlog}
			got = past.arrivalTime(point)
			past.add(point)
		}
		if got != c.want {
			t.Errorf("%s: got %v s, want %v", name, got, c.want)
		}
	}
}
