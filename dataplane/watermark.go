package dataplane

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// clock is the watermark of the sources that meet in windows and joins: the least of those
// of their partitions that are not idle. It never goes back, and each record is
// stamped with at least the watermark that stands, under the same lock. So a
// record for a window that a barrier closes is either ahead of it or marked late.
type clock struct {
	job *Job
	// stages are those that go by it.
	stages []*stage

	lock sync.Mutex
	// turned wakes the chunks that wait for their turn at a timeline.
	turned    sync.Cond
	timelines []*timeline
	published int64
}

// setClocks gives one clock to each set of sources and stages that go by their watermark, and sets it as it was saved.
func (c *coordinator) setClocks(from *checkpoint.Manifest) {
	for _, timed := range c.progress {
		if timed.keyed == nil || timed.keyed.Trigger != step.ByWatermark {
			continue
		}
		joint := &clock{job: c.Job, stages: []*stage{timed.stage}, published: timed.ClosedUntil}
		if timed.ClosedUntil != record.NoTime {
			joint.published = step.Shift(timed.ClosedUntil, timed.lag)
		}
		joint.turned.L, timed.clock = &joint.lock, joint
		for _, source := range timed.sources() {
			if line, known := source.timeline.(*timeline); !known {
				source.timeline = newTimeline(joint, source, from.Sources[source.stage.head().StateKey()].Partitions)
			} else if line.clock != joint {
				joint.absorb(line.clock)
			}
		}
	}
}

func (c *clock) absorb(other *clock) {
	c.stages = append(c.stages, other.stages...)
	c.published = max(c.published, other.published)
	for _, timeline := range other.timelines {
		timeline.join(c)
	}
	for _, stage := range other.stages {
		stage.clock = c
	}
}

func (c *clock) watermark() int64 {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.published
}

// frontier returns how far a stage can go at a watermark of its clock.
func (s *stage) frontier(watermark int64) int64 { return s.keyed.Frontier(watermark, s.lag) }

// hindmost returns the watermark that the partitions allow, and the one that holds it there. That is nil if the timeline
// has not started. When every partition is idle, there is no timeline either, and the one that came furthest counts.
func (c *clock) hindmost() (watermark int64, in *timeline, holder *eventtime.Partition) {
	least, furthest := int64(math.MaxInt64), record.NoTime
	for _, timeline := range c.timelines {
		if !timeline.dial.Started() && !timeline.ended {
			return record.NoTime, timeline, nil
		}
		reach := timeline.dial.Reach()
		if furthest = max(furthest, reach.Furthest); !timeline.ended && reach.Least < least {
			least, in, holder = reach.Least, timeline, reach.Holder
		}
	}
	return min(least, furthest), in, holder
}

// publish moves the watermark on, and asks for a barrier if that may make rows due.
func (c *clock) publish() {
	watermark, _, _ := c.hindmost()
	if watermark <= c.published {
		return
	}
	for _, stage := range c.stages {
		if stage.keyed.Boundary == nil {
			threads.Wake(c.job.stirred)
		} else if stage.frontier(watermark) > stage.frontier(c.published) {
			threads.Wake(c.job.wanted)
		}
	}
	c.published = watermark
}

// dueBy reports whether rows may fall due as the watermark moves on to some value.
func (c *clock) dueBy(watermark int64) bool {
	return slices.ContainsFunc(c.stages, func(s *stage) bool { return s.frontier(watermark) > s.frontier(c.published) })
}

// observe says how far event time has come for a stage, and what it waits for.
func (c *clock) observe(s *stage) *pipeline.Watermark {
	c.lock.Lock()
	defer c.lock.Unlock()
	observed := &pipeline.Watermark{}
	if c.published != record.NoTime {
		observed.At = time.Unix(0, step.Shift(c.published, -s.lag)).UTC()
	}
	switch _, timeline, holder := c.hindmost(); {
	case timeline == nil:
		observed.HeldBy = "all input, which is silent until a later record comes"
	case !timeline.source.stage.head().Endless:
		observed.HeldBy = fmt.Sprintf("step %s, which has to be read to its end", timeline.source.stage.Name)
	case timeline.source.Time < 0:
		observed.HeldBy = fmt.Sprintf("step %s, which goes by arrival", timeline.source.stage.Name)
	default:
		observed.HeldBy = "step " + timeline.source.stage.Name
		if holder != nil && holder.Name != "" {
			observed.HeldBy = fmt.Sprintf("%q in %s", holder.Name, observed.HeldBy)
		}
		if holder == nil || holder.Newest == record.NoTime {
			observed.HeldBy += ", which has shown no time yet"
		}
	}
	return observed
}
