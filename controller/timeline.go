package controller

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/tsalps/tsalps/controller/view"
)

const (
	// timelineSpan is the age at which a point is dropped.
	timelineSpan = 7 * 24 * time.Hour
	// coarsenEvery is how many points are added between two passes over all.
	coarsenEvery = 32
)

// resolution returns the time that one point of an age sums up. It keeps a timeline to about 800 points.
func resolution(age time.Duration) time.Duration {
	switch {
	case age < 3*time.Minute:
		return 0
	case age < 30*time.Minute:
		return 10 * time.Second
	case age < 3*time.Hour:
		return time.Minute
	case age < 24*time.Hour:
		return 10 * time.Minute
	default:
		return time.Hour
	}
}

// timeline is a pipeline's past, the oldest point first. An idle time is one point, however long.
type timeline struct {
	points []view.Point
	added  int
}

func (c *timeline) add(next view.Point) {
	if last := len(c.points) - 1; last >= 0 && oneLull(c.points[last], next) {
		c.points[last] = merged(c.points[last], next)
		return
	}
	if c.points, c.added = append(c.points, next), c.added+1; c.added%coarsenEvery == 0 {
		c.coarsen(next.At)
	}
}

func oneLull(a, b view.Point) bool {
	idle := func(p view.Point) bool { return p.Load == 0 && p.Rate == 0 && p.Backlog == 0 && p.Latency == 0 }
	return idle(a) && idle(b) && a.Tasks == b.Tasks && b.At.Sub(a.At).Seconds() < 2*float64(b.Seconds)
}

func (c *timeline) coarsen(now time.Time) {
	kept := c.points[:0]
	for _, point := range c.points {
		age, last := now.Sub(point.At), len(kept)-1
		switch step := resolution(age); {
		case age > timelineSpan:
		case last >= 0 && kept[last].At.Truncate(step).Equal(point.At.Truncate(step)):
			kept[last] = merged(kept[last], point)
		default:
			kept = append(kept, point)
		}
	}
	c.points = kept
}

// merged returns the point that sums up a and then b.
func merged(a, b view.Point) view.Point {
	seconds := a.Seconds + b.Seconds
	mean := func(x, y float32) float32 { return x + (y-x)*b.Seconds/seconds }
	first, second := cmp.Or(a.Forecast, b.Forecast), cmp.Or(b.Forecast, a.Forecast)
	return view.Point{
		At: b.At, Seconds: seconds, Latency: max(a.Latency, b.Latency), Backlog: max(a.Backlog, b.Backlog), Lag: max(a.Lag, b.Lag),
		Load: mean(a.Load, b.Load), Rate: mean(a.Rate, b.Rate), Tasks: mean(a.Tasks, b.Tasks), Rejected: mean(a.Rejected, b.Rejected),
		Forecast: view.Band{
			Value: mean(first.Value, second.Value), Low: mean(first.Low, second.Low), High: mean(first.High, second.High),
		},
	}
}

// arrivalTime returns how long the backlog of the next point took to arrive, or 0 if none of it was seen to.
// The present load would not tell: the backlog of a burst is no older for the quiet that follows it.
func (c *timeline) arrivalTime(next view.Point) float32 {
	var seconds, arrived float32
	for i, point := len(c.points), next; point.Backlog > 0; point = c.points[i] {
		if point.Load*point.Seconds >= next.Backlog-arrived && point.Load > 0 {
			return seconds + (next.Backlog-arrived)/point.Load
		}
		if seconds, arrived, i = seconds+point.Seconds, arrived+point.Load*point.Seconds, i-1; i < 0 {
			break
		}
	}
	if arrived == 0 {
		return 0
	}
	// The rest came while nobody looked, and is taken to have come at the same pace.
	return seconds * next.Backlog / arrived
}

// after returns a copy of the points that end after a time, but of no more than the last few.
func (c *timeline) after(start time.Time, few int) []view.Point {
	points := c.points[max(len(c.points)-few, 0):]
	return slices.Clone(points[sort.Search(len(points), func(i int) bool { return points[i].At.After(start) }):])
}
