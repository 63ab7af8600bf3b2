package dataplane

import (
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/pipeline/record"
)

// timeline is the timekeeper of a pipeline's source. The clock's lock guards it.
type timeline struct {
	turns
	clock  *clock
	source *source
	dial   *eventtime.Dial
	// A source that is not endless holds the watermark until it has ended.
	ended bool
	// atCut is the dial as of the last checkpoint.
	atCut map[int]eventtime.Partition
}

func newTimeline(clock *clock, source *source, saved map[int]eventtime.Partition) *timeline {
	t := &timeline{source: source, dial: eventtime.NewDial(source.Lateness, saved)}
	t.join(clock)
	return t
}

func (t *timeline) join(c *clock) {
	t.clock, t.turned, t.publish, t.threads = c, &c.turned, c.publish, c.job.threads
	c.timelines = append(c.timelines, t)
}

func (t *timeline) byEventTime() bool { return t.source.Time >= 0 && t.source.stage.head().Endless }

func (t *timeline) admit(chunk *connector.Chunk, decodable bool) (turn uint64) {
	id, name, arrival, endless := chunk.Partition, chunk.Name, chunk.Arrival, t.source.stage.head().Endless
	switch {
	case !endless && (!decodable || t.clock.watermark() == record.NoTime):
		// Windows wait for input that ends. It can be late only if an edit added it after some had closed.
	case endless && t.source.Time < 0:
		arrival = notBefore(chunk, t.clock.watermark())
		t.note(func() { t.dial.Arrive(arrival) })
	case chunk.News == connector.Found:
		t.note(func() { t.dial.Wake(id, name) })
	case chunk.News == connector.Idle:
		t.note(func() { t.dial.Rest(id, arrival, t.clock.published) })
	case decodable:
		return t.give()
	}
	return 0
}

// notBefore sees to it that nothing is late by arrival, even if the system's clock is set back. It returns the chunk's arrival.
func notBefore(chunk *connector.Chunk, watermark int64) time.Time {
	if chunk.Arrival.UnixNano() < watermark {
		chunk.Arrival = time.Unix(0, watermark)
	}
	return chunk.Arrival
}

func (t *timeline) stamp(ctx context.Context, chunk *stampRequest) (watermarks []int64, err error) {
	err = t.take(ctx, chunk.Turn, func() {
		if watermarks = slices.Repeat([]int64{t.clock.published}, len(chunk.Times)); t.source.stage.head().Endless {
			t.dial.Observe(&chunk.Run, chunk.Times, watermarks)
		}
	})
	return watermarks, err
}

func (t *timeline) patience(longest time.Duration) time.Duration {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	switch {
	case t.source.Time < 0:
		wait := min(longest, time.Second) // The watermark that users are shown keeps up with the time.
		for wait > closingBeat && t.clock.dueBy(time.Now().Add(wait).UnixNano()) {
			wait = max(wait/beatGrowth, closingBeat)
		}
		return wait
	case t.dial.Waits():
		return min(longest, listeningBeat)
	default:
		return longest
	}
}

func (t *timeline) farAhead() []int {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	return t.dial.FarAhead(t.clock.published)
}

func (t *timeline) trustIdle() { t.dial.TrustIdle() }

func (t *timeline) end() { t.ended = true }

func (t *timeline) save() {
	if t.source.Time >= 0 {
		t.atCut = t.dial.Saved()
	}
}

func (t *timeline) saved() map[int]eventtime.Partition {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	return t.atCut
}
