package mail

import (
	"context"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline/threads"
)

const (
	// creditBytes bounds what waits where records are large, or mail is small and frequent.
	creditBytes   = 4 << 20
	mailBaseBytes = 4 << 10
)

// Credit bounds the mail that one worker has on its way to one task. Mail from
// after a checkpoint is counted apart, so that it cannot keep out mail from before.
type Credit struct {
	threads threads.Scheduler

	lock  sync.Mutex
	freed sync.Cond
	spent [2]struct{ units, bytes int64 }
}

// Init has to come before any other use.
func (c *Credit) Init(scheduler threads.Scheduler) { c.threads, c.freed.L = scheduler, &c.lock }

// Spend waits until there is credit, or ctx ends. It returns how long that took.
func (c *Credit) Spend(ctx context.Context, l *Label, pace *Pace) (waited time.Duration) {
	if l.Units == 0 {
		return 0
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	spent := &c.spent[l.Round%2]
	exhausted := func() bool { return spent.units >= int64(CreditPortions*pace.Fitting()) || spent.bytes >= creditBytes }
	if exhausted() {
		began := time.Now()
		c.threads.Await(ctx, &c.freed, func() bool { return !exhausted() })
		waited = time.Since(began)
	}
	spent.units, spent.bytes = spent.units+l.Units, spent.bytes+l.Bytes+mailBaseBytes
	return waited
}

// Portions returns how many have been spent in a round.
func (c *Credit) Portions(round uint64, pace *Pace) int {
	c.lock.Lock()
	defer c.lock.Unlock()
	return int(c.spent[round%2].units) / pace.Fitting()
}

// Refund gives back what some mail has spent.
func (c *Credit) Refund(l *Label) {
	if l.Units == 0 {
		return
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	spent := &c.spent[l.Round%2]
	spent.units, spent.bytes = spent.units-l.Units, spent.bytes-l.Bytes-mailBaseBytes
	c.freed.Broadcast()
}
