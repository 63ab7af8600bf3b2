package dataplane

import (
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline/record"
)

// clock is the watermark of the sources that meet in windows: the least of those
// of their partitions that are not idle. It never goes back, and each record is
// stamped with at least the watermark that stands, under the same lock. So a
// record for a window that a barrier closes is either ahead of it or marked late.
type clock struct {
	job     *Job
	windows []time.Duration

	lock sync.Mutex
	// turned wakes the chunks that wait for their turn at a timeline.
	turned    sync.Cond
	timelines []*timeline
	published int64
}

// setClocks gives one clock to each set of sources and endless windows that are connected, and sets it as it was saved.
func (c *coordinator) setClocks(from *manifest) {
	for _, windowed := range c.progress {
		if windowed.aggregation == nil || windowed.aggregation.Tumble == 0 || !windowed.head().Endless {
			continue
		}
		joint := &clock{job: c.Job, windows: []time.Duration{windowed.aggregation.Tumble}, published: windowed.ClosedUntil}
		joint.turned.L, windowed.clock = &joint.lock, joint
		for _, source := range windowed.sources() {
			if source.timeline == nil {
				source.timeline = newTimeline(joint, source, from.Sources[source.stage.head().StateKey()].Partitions)
				joint.timelines = append(joint.timelines, source.timeline)
			} else if source.timeline.clock != joint {
				joint.absorb(source.timeline.clock)
			}
		}
	}
}

func (c *clock) absorb(other *clock) {
	c.windows, c.timelines = append(c.windows, other.windows...), append(c.timelines, other.timelines...)
	c.published = max(c.published, other.published)
	for _, timeline := range other.timelines {
		timeline.clock = c
	}
	for _, stage := range c.job.stages {
		if stage.clock == other {
			stage.clock = c
		}
	}
}

func (c *clock) watermark() int64 {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.published
}

// publish moves the watermark on, and asks for a barrier if that closes a window.
// When every partition is idle, the one that came furthest counts.
func (c *clock) publish() {
	least, furthest := int64(math.MaxInt64), record.NoTime
	for _, timeline := range c.timelines {
		if !timeline.started && !timeline.ended {
			return
		}
		for _, partition := range timeline.partitions {
			watermark := timeline.watermarkAt(partition.Newest)
			if furthest = max(furthest, watermark); !partition.Idle && !timeline.ended {
				least = min(least, watermark)
			}
		}
	}
	before := c.published
	c.published = max(before, min(least, furthest))
	if slices.ContainsFunc(c.windows, func(size time.Duration) bool {
		return step.ClosedUntil(c.published, size) > step.ClosedUntil(before, size)
	}) {
		connector.Wake(c.job.wanted)
	}
}
