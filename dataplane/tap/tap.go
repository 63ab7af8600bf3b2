// Package tap shows a few of the rows that pass a step, for as long as somebody looks.
//
// Each worker has a Tap on each step, which costs one atomic load a batch while it is closed. To drain
// it is to keep it open. The lead drains the taps of all workers into Samples, from which any number of people read.
package tap

import (
	"encoding/json"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// The taps of a step take so many rows and bytes a second together, however many people look.
	rowsPerSecond, bytesPerSecond = 100, 256 << 10
	// largestRow is the size of the largest row that a tap takes.
	largestRow = 64 << 10
	// lease is how long a tap stays open after it was last drained.
	lease = 5 * time.Second
)

// Tap copies a few of one step's rows on one worker, while somebody looks. Its zero value is closed.
type Tap struct{ open atomic.Pointer[catcher] }

// IsOpen reports whether somebody looks.
func (t *Tap) IsOpen() bool { return t.open.Load() != nil }

// Offer shows the tap a batch. It never waits.
func (t *Tap) Offer(batch *record.Batch, arena *record.Arena) {
	if c := t.open.Load(); c != nil && batch.Rows > 0 {
		c.offer(batch, arena)
	}
}

// Drain opens the tap or keeps it open, and empties it. Of the step's fields, its
// rows have those that are carried. So many workers share the step's allowance.
func (t *Tap) Drain(fields record.Schema, carried []bool, workers int) Catch {
	c := t.open.Load()
	if c == nil {
		c = newCatcher(fields, carried)
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.lease == nil {
		c.lease = time.AfterFunc(lease, func() { t.open.CompareAndSwap(c, nil) })
	}
	c.lease.Reset(lease)
	t.open.Store(c)
	caught := c.caught
	caught.Passed, c.caught, c.share = c.passed.Swap(0), Catch{}, 1/float64(workers)
	return caught
}

// catcher is an open tap.
type catcher struct {
	// columns are those that the rows have.
	columns []int
	encoder format.MessageEncoder
	passed  atomic.Int64

	// lock guards the rest. A task that finds it taken goes on without waiting.
	lock   sync.Mutex
	caught Catch
	// share is this worker's part of the step's allowance, and rows and bytes what was left of that when last refilled.
	share, rows, bytes float64
	refilled           time.Time
	lease              *time.Timer
}

// Catch is what a tap has seen since it was last drained.
type Catch struct {
	Rows             []json.RawMessage
	Passed, TooLarge int64
}

func (c *catcher) offer(batch *record.Batch, arena *record.Arena) {
	c.passed.Add(int64(batch.Rows))
	if !c.lock.TryLock() {
		return
	}
	defer c.lock.Unlock()
	c.refill(time.Now())
	picks := min(int(c.rows), batch.Rows)
	if picks == 0 {
		return
	}
	defer arena.Release(arena.Mark())
	carried := record.Batch{Rows: batch.Rows, Columns: step.Arrange(batch.Columns, c.columns, arena)}
	for pick := 0; pick < picks && c.bytes > 0; pick++ {
		// One row from each equal stretch keeps their order, and favours no place in a batch.
		from, to := pick*batch.Rows/picks, (pick+1)*batch.Rows/picks
		at := from + rand.IntN(to-from)
		row := carried.Slice(at, at+1, arena)
		if c.rows--; row.Size() > largestRow {
			c.caught.TooLarge++
			continue
		}
		text := c.encoder.AppendRow(nil, &row, 0)
		c.caught.Rows, c.bytes = append(c.caught.Rows, text), c.bytes-float64(len(text))
	}
}

// refill adds to the allowance, which holds at most a second's worth.
func (c *catcher) refill(now time.Time) {
	earned := now.Sub(c.refilled).Seconds() * c.share
	c.rows = min(c.rows+earned*rowsPerSecond, max(c.share*rowsPerSecond, 1))
	c.bytes = min(c.bytes+earned*bytesPerSecond, c.share*bytesPerSecond)
	c.refilled = now
}

func newCatcher(fields record.Schema, carried []bool) *catcher {
	c, kept := &catcher{}, record.Schema{}
	for column, field := range fields {
		if carried[column] {
			c.columns, kept = append(c.columns, column), append(kept, field)
		}
	}
	c.encoder = format.NewMessageEncoder(&pipeline.Write{Format: pipeline.JSON}, kept)
	return c
}
