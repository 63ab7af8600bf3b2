package dataplane

import (
	"context"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/statemgr"
)

// groupClocks is the timekeeper of a group's source. Its lock guards the dials, and is held while the table changes.
type groupClocks struct {
	turns
	lock    sync.Mutex
	book    *member.Book
	endless bool
	// wakeAt is the watermark by arrival before which no row is due, so that an idle group needs no barrier.
	wakeAt int64
}

func newGroupClocks(j *Job, book *member.Book) *groupClocks {
	c := &groupClocks{book: book, endless: j.group.read.head().Endless, wakeAt: statemgr.End}
	c.threads, c.turned, c.publish = j.threads, sync.NewCond(&c.lock), func() {
		if book.Dials.Moved() || book.Dials.Arrived() >= c.wakeAt {
			threads.Wake(j.stirred)
		}
	}
	return c
}

// with does something with the dials.
func (c *groupClocks) with(use func(*member.Dials)) {
	c.lock.Lock()
	defer c.lock.Unlock()
	use(&c.book.Dials)
}

func (c *groupClocks) admit(chunk *connector.Chunk, decodable bool) (turn uint64) {
	if !c.endless {
		return 0
	}
	c.with(func(dials *member.Dials) {
		dials.Arrive(notBefore(chunk, dials.Arrived()).UnixNano() + 1)
		c.publish()
	})
	id, name, arrival := chunk.Partition, chunk.Name, chunk.Arrival
	switch {
	case chunk.News == connector.Found:
		c.note(func() { c.book.Dials.Wake(id, name) })
	case chunk.News == connector.Idle:
		c.note(func() { c.book.Dials.Rest(id, arrival) })
	case decodable && c.book.Stamps():
		return c.give()
	case decodable:
		c.with(func(dials *member.Dials) { dials.Note(id, name) })
	}
	return 0
}

func (c *groupClocks) stamp(ctx context.Context, chunk *stampRequest) ([]int64, error) {
	watermarks := make([]int64, len(chunk.Times))
	return watermarks, c.take(ctx, chunk.Turn, func() {
		c.book.Dials.Note(chunk.Partition, chunk.Name)
		from := 0
		for _, clock := range chunk.Clocks {
			to := from + clock.Records
			c.book.Dials.Stamp(clock.Slot, &chunk.Run, chunk.Times[from:to], watermarks[from:to], idleAfter)
			from = to
		}
	})
}

func (c *groupClocks) byEventTime() (stamps bool) {
	c.with(func(*member.Dials) { stamps = c.endless && len(c.book.Broad) > 0 })
	return stamps
}

func (c *groupClocks) patience(longest time.Duration) time.Duration {
	c.with(func(dials *member.Dials) {
		if dials.Wait() {
			longest = min(longest, closingBeat)
		}
	})
	return longest
}

func (c *groupClocks) farAhead() (ahead []int) {
	c.with(func(dials *member.Dials) { ahead = dials.FarAhead() })
	return ahead
}

func (c *groupClocks) trustIdle() { c.book.Dials.TrustIdle() }

// end has nothing to do, since the one source's end is the end of time for all clocks.
func (*groupClocks) end() {}

func (c *groupClocks) save() { c.book.Dials.Save() }

// saved returns nothing, since the dials are saved in the book.
func (*groupClocks) saved() map[int]eventtime.Partition { return nil }
