package dataplane

import (
	"context"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// timekeeper follows a source's progress in event time: a *timeline, or the *groupClocks of a group.
type timekeeper interface {
	// admit takes each chunk before it is dealt. It returns the chunk's turn if that has to be stamped, or else 0.
	admit(chunk *connector.Chunk, decodable bool) (turn uint64)
	// stamp waits for a chunk's turn, and returns for each record the watermark that the records before it have made.
	stamp(ctx context.Context, chunk *stampRequest) ([]int64, error)
	// byEventTime reports whether the watermark goes by what the records say, so that partitions and silences matter.
	byEventTime() bool
	// patience returns for how long, up to longest, it can do without word from a source that has no records.
	patience(longest time.Duration) time.Duration
	// farAhead returns, in order, the partitions that have to wait for the watermark.
	farAhead() []int
	// note has something done after the chunks dealt so far have been stamped. The next three are for that.
	note(news func())
	trustIdle()
	end()
	save()
	// saved returns the partitions as of the last save.
	saved() map[int]eventtime.Partition
}

// stampRequest holds the event times of a chunk.
type stampRequest struct {
	Stage int
	Turn  uint64
	eventtime.Run
	Times []int64
	// Clocks says, in a group, which clock each stretch of Times is for.
	Clocks []stampedClock
}

func (p *part) stamp(ctx context.Context, chunk stampRequest) ([]int64, error) {
	return p.stages[chunk.Stage].source.timeline.stamp(ctx, &chunk)
}

// turns keeps the order of a source, whose chunks are decoded in parallel: each takes its turn, and so does the reader's news.
type turns struct {
	// turned wakes the chunks that wait, and its lock guards the rest. publish is called after some turns are over.
	turned  *sync.Cond
	publish func()
	threads threads.Scheduler
	// given is the last turn given out, and taken the last that is over.
	given, taken uint64
	// notes holds the news that waits for its turn.
	notes map[uint64]func()
}

func (t *turns) give() uint64 {
	t.turned.L.Lock()
	defer t.turned.L.Unlock()
	t.given++
	return t.given
}

// take does the work of a turn once those before it are over.
func (t *turns) take(ctx context.Context, turn uint64, work func()) error {
	t.turned.L.Lock()
	defer t.turned.L.Unlock()
	if t.taken+1 != turn {
		if t.threads.Await(ctx, t.turned, func() bool { return t.taken+1 == turn }); ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	work()
	t.taken++
	t.proceed()
	return nil
}

func (t *turns) note(news func()) {
	t.turned.L.Lock()
	defer t.turned.L.Unlock()
	if t.given++; t.notes == nil {
		t.notes = map[uint64]func(){}
	}
	t.notes[t.given] = news
	t.proceed()
}

func (t *turns) proceed() {
	for news := t.notes[t.taken+1]; news != nil; news = t.notes[t.taken+1] {
		t.taken++
		delete(t.notes, t.taken)
		news()
	}
	t.publish()
	t.turned.Broadcast()
}

// stampedClock is a stretch of the times of a group's chunk.
type stampedClock struct {
	Slot    uint32
	Records int
}
