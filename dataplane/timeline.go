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
		partition.doubted, partition.mark, t.partitions[id] = partition.Idle, record.NoTime, &partition
		t.started = t.started || partition.Idle || partition.Newest != record.NoTime
	}
	return t
}

// admit takes each chunk before it is dealt. It returns the chunk's turn if that has to be stamped, or else 0.
func (t *timeline) admit(chunk *connector.Chunk, decodable bool) (turn uint64) {
	id, name, arrival, endless := chunk.Partition, chunk.Name, chunk.Arrival, t.source.stage.head().Endless
	switch {
	case !endless && (!decodable || t.clock.watermark() == record.NoTime):
		// Windows wait for input that ends. It can be late only if an edit added it after some had closed.
	case endless && t.source.Time < 0:
		// Nothing is late by arrival, even if the system's clock is set back, and all partitions are one.
		if closed := t.clock.watermark(); arrival.UnixNano() < closed {
			chunk.Arrival = time.Unix(0, closed)
		}
		// The watermark passes the chunk at once, so that its records need not wait for the next.
		passed := chunk.Arrival.UnixNano() + 1
		t.note(func() { t.started, t.partition(0).Newest = true, passed })
	case chunk.News == connector.Found:
		t.note(func() { t.partition(id).wake(name) })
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

// trustIdle stops the wait for the partitions that were idle at the checkpoint, and have had their chance to speak since.
func (t *timeline) trustIdle() {
	for _, partition := range t.partitions {
		partition.doubted = false
	}
}

// farAhead returns, in order, the partitions that have to wait for the watermark.
func (t *timeline) farAhead() (ahead []int) {
	t.clock.lock.Lock()
	defer t.clock.lock.Unlock()
	for id, partition := range t.partitions {
		if partition.outruns(t.clock.published, t.watermarkAt(partition.Newest)) {
			ahead = append(ahead, id)
		}
	}
	slices.Sort(ahead)
	return ahead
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
		t.partitions[id] = &partition{Newest: record.NoTime, Suspect: record.NoTime, mark: record.NoTime}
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
	Name      string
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
		t.observe(&chunk, watermarks)
	}
	t.taken++
	t.proceed()
	return watermarks, nil
}

// observe follows the times of a chunk, and raises each record's watermark to its partition's.
func (t *timeline) observe(chunk *stampRequest, watermarks []int64) {
	p, arrival := t.partition(chunk.Partition), chunk.Arrival.UnixNano()
	p.wake(chunk.Name)
	t.started, p.sinceMark = true, p.sinceMark+len(chunk.Times)
	for row, instant := range chunk.Times {
		watermarks[row] = max(watermarks[row], t.watermarkAt(p.Newest))
		if instant > arrival+int64(suspectJump) && t.disbelieves(instant) {
			watermarks[row] = record.Future
		} else if instant != record.NoTime {
			p.observe(instant, arrival+int64(suspectLead))
		}
	}
}

// disbelieves reports whether a time that is far ahead of the clock is as far ahead of all that the source has shown.
// A source whose times run ahead of the clock, as they are in a wrong zone, is taken at its word.
func (t *timeline) disbelieves(instant int64) bool {
	newest := record.NoTime
	for _, partition := range t.partitions {
		if partition.Ahead {
			return false
		}
		newest = max(newest, partition.Newest)
	}
	return newest != record.NoTime && instant > newest+int64(suspectJump)
}
