package dataplane

import (
	"context"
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
	tappedRows, tappedBytes = 100, 256 << 10
	// largestTapped is the size of the largest row that a tap takes.
	largestTapped = 64 << 10
	// tapLease is how long a tap stays open after it was last drained.
	tapLease = 5 * time.Second
)

// tap copies a few of one step's rows on one worker, while somebody looks.
type tap struct{ open atomic.Pointer[catcher] }

func (t *task) tapped(at *pipeline.Step, next step.Consumer) step.Consumer {
	tap := t.part.taps[at]
	return func(batch *record.Batch) {
		if catcher := tap.open.Load(); catcher != nil && batch.Rows > 0 {
			catcher.offer(batch, t.arena)
		}
		next(batch)
	}
}

// catcher is an open tap.
type catcher struct {
	// columns are those that the rows have.
	columns []int
	encoder format.MessageEncoder
	passed  atomic.Int64

	// lock guards the rest. A task that finds it taken goes on without waiting.
	lock   sync.Mutex
	caught catch
	// share is this worker's part of the step's allowance, and rows and bytes what was left of that when last refilled.
	share, rows, bytes float64
	refilled           time.Time
	lease              *time.Timer
}

// catch is what a tap has seen since it was last drained.
type catch struct {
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
		if c.rows--; row.Size() > largestTapped {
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
	c.rows = min(c.rows+earned*tappedRows, max(c.share*tappedRows, 1))
	c.bytes = min(c.bytes+earned*tappedBytes, c.share*tappedBytes)
	c.refilled = now
}

// tapSite is a place in Spec.Steps or, with the number of a group's member, among that one's steps.
type tapSite struct {
	Member uint64
	Step   int
}

// tapping asks a worker, which is one of so many that run the step, for its catch.
type tapping struct {
	Site    tapSite
	Workers int
}

// tapAt returns a tap, with the fields of its step and which of them the rows carry.
func (p *part) tapAt(site tapSite) (*tap, record.Schema, []bool, error) {
	if site.Member != 0 {
		return p.group.tapOf(site)
	}
	at := p.spec.Steps[site.Step]
	fields, carried := p.needs.Carried(at)
	return p.taps[at], fields, carried, nil
}

// drainTap opens a step's tap or keeps it open, and empties it.
func (p *part) drainTap(_ context.Context, asked tapping) (catch, error) {
	tap, fields, carried, err := p.tapAt(asked.Site)
	if err != nil {
		return catch{}, err
	}
	c := tap.open.Load()
	if c == nil {
		c = newCatcher(fields, carried)
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.lease == nil {
		c.lease = time.AfterFunc(tapLease, func() { tap.open.CompareAndSwap(c, nil) })
	}
	c.lease.Reset(tapLease)
	tap.open.Store(c)
	caught := c.caught
	caught.Passed, c.caught, c.share = c.passed.Swap(0), catch{}, 1/float64(asked.Workers)
	return caught, nil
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
