package connector

import (
	"context"
	"sync"
)

// Carrier takes rows to another system. One goroutine calls Deliver and Close.
type Carrier interface {
	// Deliver returns once the other system has all the rows. It waits out troubles until ctx is done.
	Deliver(ctx context.Context, rows []byte) error
	Trouble() Trouble
	Close()
}

// deliverySink gathers rows while its carrier delivers those before them.
type deliverySink struct {
	carrier Carrier
	room    int
	stop    context.CancelFunc
	running sync.WaitGroup

	lock    sync.Mutex
	changed sync.Cond
	waiting []byte
	// These count bytes from the start.
	accepted, sealed, delivered int64
	// ended is why no more is delivered.
	ended error
}

// AtLeastOnce returns a sink that delivers rows as they come, and holds up a checkpoint until those before it have arrived.
// Write waits once room bytes do.
func AtLeastOnce(ctx context.Context, carrier Carrier, room int) Sink {
	c := &deliverySink{carrier: carrier, room: room}
	c.changed.L = &c.lock
	ctx, c.stop = context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { c.end(ctx.Err()) })
	c.running.Go(func() {
		defer carrier.Close()
		var rows []byte
		for c.exchange(&rows) == nil {
			if err := carrier.Deliver(ctx, rows); err != nil {
				c.end(err)
				return
			}
		}
	})
	return c
}

// exchange takes back rows that have been delivered, and waits for the next.
func (c *deliverySink) exchange(rows *[]byte) error {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.delivered += int64(len(*rows))
	c.changed.Broadcast()
	err := c.await(func() bool { return len(c.waiting) > 0 })
	*rows, c.waiting = c.waiting, (*rows)[:0]
	c.changed.Broadcast()
	return err
}

// await is called with the lock held.
func (c *deliverySink) await(ready func() bool) error {
	for c.ended == nil && !ready() {
		c.changed.Wait()
	}
	return c.ended
}

func (c *deliverySink) end(cause error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.ended == nil {
		c.ended = cause
	}
	c.changed.Broadcast()
}

func (c *deliverySink) Write(rows []byte) error {
	c.lock.Lock()
	defer c.lock.Unlock()
	if err := c.await(func() bool { return len(c.waiting) < c.room }); err != nil {
		return err
	}
	c.waiting, c.accepted = append(c.waiting, rows...), c.accepted+int64(len(rows))
	c.changed.Broadcast()
	return nil
}

func (c *deliverySink) Seal() ([]byte, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.sealed = c.accepted
	return nil, nil
}

func (c *deliverySink) Sync() error {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.await(func() bool { return c.delivered >= c.sealed })
}

// Commit waits too, since a job without checkpoints does not call Sync.
func (c *deliverySink) Commit() error { return c.Sync() }

func (c *deliverySink) Trouble() Trouble { return c.carrier.Trouble() }

func (c *deliverySink) Close() error {
	c.Abort()
	return nil
}

func (c *deliverySink) Abort() {
	c.stop()
	c.running.Wait()
}
