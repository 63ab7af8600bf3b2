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

const (
	// A time this far beyond the newest so far, or beyond the record's arrival,
	// moves the watermark only if the next record bears it out.
	suspectJump = time.Hour
	suspectLead = time.Minute
)

// clock is the watermark of the sources that meet in windows: the least of those
// of their partitions that are not idle. It never goes back, and each record is
// stamped with at least the watermark that stands, under the same lock. So a
// record for a window that a barrier closes is either ahead of it or marked late.
type clock struct {
	job     *Job
	windows []time.Duration

	lock      sync.Mutex
	timelines []*timeline
	published int64
}

// timeline is the progress of one source.
type timeline struct {
	clock  *clock
	source *source
	// A source holds the watermark until it has started, and a source that is not endless until it ends.
	started, ended bool
	partitions     map[int]*partition
}

type partition struct {
	// newest is the latest time that is believed, and suspect a later one that waits for the next record.
	newest, suspect int64
	idle            bool
}

// setClocks gives one clock to each set of sources and endless windows that are connected.
func (j *Job) setClocks() {
	for _, windowed := range j.stages {
		if windowed.aggregation == nil || windowed.aggregation.Tumble == 0 || !windowed.head().Endless {
			continue
		}
		joint := &clock{job: j, windows: []time.Duration{windowed.aggregation.Tumble}, published: record.NoTime}
		windowed.clock = joint
		for _, source := range windowed.sources() {
			if source.timeline == nil {
				source.timeline = &timeline{clock: joint, source: source, partitions: map[int]*partition{}}
				joint.timelines = append(joint.timelines, source.timeline)
			} else if source.timeline.clock != joint {
				joint.absorb(source.timeline.clock)
			}
		}
	}
}

func (c *clock) absorb(other *clock) {
	c.windows, c.timelines = append(c.windows, other.windows...), append(c.timelines, other.timelines...)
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
			watermark := timeline.watermarkAt(partition.newest)
			if furthest = max(furthest, watermark); !partition.idle && !timeline.ended {
				least = min(least, watermark)
			}
		}
	}
	before := c.published
	c.published = max(before, min(least, furthest))
	if slices.ContainsFunc(c.windows, func(size time.Duration) bool {
		return step.ClosedUntil(c.published, size) > step.ClosedUntil(before, size)
	}) {
		c.job.wantBarrier()
	}
}

func (t *timeline) watermarkAt(newest int64) int64 {
	lateness := int64(t.source.Lateness)
	return max(newest, record.NoTime+lateness) - lateness
}

// advance takes a source's chunks in order, and sets the watermarks of their records.
func (t *timeline) advance(c *chunk, batch *record.Batch, arena *record.Arena) {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	defer t.clock.publish()
	switch {
	case c.last:
		t.ended = true
	case !t.source.stage.head().Endless:
	case t.source.Time < 0:
		// Arrival never goes back, so nothing is late and all partitions are one.
		t.started = true
		t.partition(0).newest = c.Arrival.UnixNano()
		t.stampArrivals(batch)
	case c.News == connector.Found:
		t.partition(c.Partition).idle = false
	case c.News == connector.Idle:
		t.started = true
		t.partition(c.Partition).rest(c.Arrival)
	case batch.Rows > 0:
		t.started = true
		t.stamp(t.partition(c.Partition), batch, arena)
	}
}

func (t *timeline) partition(id int) *partition {
	if t.partitions[id] == nil {
		t.partitions[id] = &partition{newest: record.NoTime, suspect: record.NoTime}
	}
	return t.partitions[id]
}

// stampArrivals keeps arrival times out of closed windows when the system's clock is set back.
func (t *timeline) stampArrivals(batch *record.Batch) {
	for row, arrival := range batch.Times {
		batch.Times[row] = max(arrival, t.clock.published)
	}
}

// stamp gives each record the watermark that the records before it have made.
func (t *timeline) stamp(p *partition, batch *record.Batch, arena *record.Arena) {
	p.idle = false
	batch.Watermarks = arena.Ints(batch.Rows)
	horizon := batch.Arrival.Add(suspectLead).UnixNano()
	for row, instant := range batch.Times {
		batch.Watermarks[row] = max(t.watermarkAt(p.newest), t.clock.published)
		if instant != record.NoTime {
			p.observe(instant, horizon)
		}
	}
}

// rest marks the partition idle. Its only record has nothing to contradict it but the clock.
func (p *partition) rest(now time.Time) {
	if p.idle = true; p.newest == record.NoTime && p.suspect <= now.UnixNano() {
		p.newest = p.suspect
	}
}

func (p *partition) observe(instant, horizon int64) {
	plausible := func() bool {
		return instant <= p.newest || instant <= horizon && uint64(instant-p.newest) <= uint64(suspectJump)
	}
	if !plausible() {
		p.newest = max(p.newest, min(p.suspect, instant))
	}
	if plausible() {
		p.newest, p.suspect = max(p.newest, instant), record.NoTime
	} else {
		p.suspect = instant
	}
}
