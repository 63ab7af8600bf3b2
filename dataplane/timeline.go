package dataplane

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline/record"
)

// timeline is the progress in event time of one source. Its chunks are decoded
// in parallel, but each takes its turn here, and so does the reader's news.
// The clock's lock guards it.
type timeline struct {
	clock  *clock
	source *source
	// A source holds the watermark until it has started, and a source that is not endless until it ends.
	started, ended bool
	partitions     map[int]*partition
	// atCut is a copy of partitions as of the last checkpoint.
	atCut map[int]partition
	// given is the last turn given out, and taken the last that is over.
	given, taken uint64
	// notes holds the news that waits for its turn.
	notes map[uint64]func()
}

func newTimeline(clock *clock, source *source, saved map[int]partition) *timeline {
	t := &timeline{clock: clock, source: source, partitions: map[int]*partition{}, notes: map[uint64]func(){}}
	for id, partition := range saved {
		t.partitions[id] = &partition
		t.started = t.started || partition.Idle || partition.Newest != record.NoTime
	}
	return t
}

// admit takes each chunk before it is dealt. It returns the chunk's turn if that has to be stamped, or else 0.
func (t *timeline) admit(chunk *connector.Chunk, decodable bool) (turn uint64) {
	id, arrival, endless := chunk.Partition, chunk.Arrival, t.source.stage.head().Endless
	switch {
	case !endless && (!decodable || t.clock.watermark() == record.NoTime):
		// Windows wait for input that ends. It can be late only if an edit added it after some had closed.
	case endless && t.source.Time < 0:
		// Nothing is late by arrival, even if the system's clock is set back, and all partitions are one.
		if closed := t.clock.watermark(); arrival.UnixNano() < closed {
			chunk.Arrival = time.Unix(0, closed)
		}
		t.note(func() { t.started, t.partition(0).Newest = true, arrival.UnixNano() })
	case chunk.News == connector.Found:
		t.note(func() { t.partition(id).Idle = false })
	case chunk.News == connector.Idle:
		t.note(func() { t.rest(id, arrival) })
	case decodable:
		t.clock.lock.Lock()
		defer t.clock.lock.Unlock()
		t.given++
		return t.given
	}
	return 0
}

// note has something done after the chunks dealt so far have been stamped.
func (t *timeline) note(news func()) {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	t.given++
	t.notes[t.given] = news
	t.proceed()
}

func (t *timeline) proceed() {
	for news := t.notes[t.taken+1]; news != nil; news = t.notes[t.taken+1] {
		t.taken++
		delete(t.notes, t.taken)
		news()
	}
	t.clock.publish()
	t.clock.turned.Broadcast()
}

// rest marks a partition idle. Among very many, as rotation leaves, it forgets those that no longer matter.
func (t *timeline) rest(id int, now time.Time) {
	const many = 64
	t.started = true
	if t.partition(id).rest(now); len(t.partitions) > many {
		maps.DeleteFunc(t.partitions, func(other int, p *partition) bool {
			return other != id && p.Idle && t.watermarkAt(p.Newest) <= t.clock.published
		})
	}
}

func (t *timeline) end() { t.ended = true }

func (t *timeline) save() {
	t.atCut = map[int]partition{}
	for id, partition := range t.partitions {
		if t.source.Time >= 0 {
			t.atCut[id] = *partition
		}
	}
}

func (t *timeline) saved() map[int]partition {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	return t.atCut
}

func (t *timeline) partition(id int) *partition {
	if t.partitions[id] == nil {
		t.partitions[id] = &partition{Newest: record.NoTime, Suspect: record.NoTime}
	}
	return t.partitions[id]
}

func (t *timeline) watermarkAt(newest int64) int64 {
	lateness := int64(t.source.Lateness)
	return max(newest, record.NoTime+lateness) - lateness
}

// stampRequest holds the event times of a chunk.
type stampRequest struct {
	Stage     int
	Turn      uint64
	Partition int
	Arrival   time.Time
	Times     []int64
}

// stamp waits for a chunk's turn, and returns for each record the watermark that the records before it have made.
func (p *part) stamp(ctx context.Context, chunk stampRequest) ([]int64, error) {
	t := p.stages[chunk.Stage].source.timeline
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	if t.taken+1 != chunk.Turn {
		if await(ctx, &t.clock.turned, func() bool { return t.taken+1 == chunk.Turn }); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	watermarks := slices.Repeat([]int64{t.clock.published}, len(chunk.Times))
	if t.source.stage.head().Endless {
		partition, horizon := t.partition(chunk.Partition), chunk.Arrival.Add(suspectLead).UnixNano()
		t.started, partition.Idle = true, false
		for row, instant := range chunk.Times {
			watermarks[row] = max(watermarks[row], t.watermarkAt(partition.Newest))
			if instant != record.NoTime {
				partition.observe(instant, horizon)
			}
		}
	}
	t.taken++
	t.proceed()
	return watermarks, nil
}
