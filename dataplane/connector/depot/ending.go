package depot

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/statemgr/blob"
)

const (
	// stopPatience is how long a depot whose input was stopped goes on delivering, when a checkpoint can keep the rest.
	stopPatience = 3 * time.Second
	// abortPatience is how long one that is aborted waits for its turns to end.
	abortPatience = time.Second
)

// Drain tells a depot with checkpoints that its input has ended, and reports whether the last checkpoint may come.
// Until then it asks for others as it needs them. If finished, it waits for all destinations but those that have failed.
func (d *Depot) Drain(finished bool) bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.ending.IsZero() || d.finished != finished {
		d.ending, d.finished, d.sealedEarly = time.Now(), finished, false
	}
	d.examineAll()
	worthWaiting := func(l *lane) bool {
		if l.fault != nil {
			return finished && !l.fault.failed
		}
		return finished || l.Open != nil
	}
	if len(d.refusals) > 0 || slices.ContainsFunc(d.waiting.all, func(l *lane) bool { return l.fault == nil }) {
		d.options.Hurry()
	}
	return !finished && time.Since(d.ending) > stopPatience || len(d.refusals) == 0 && !d.owes(worthWaiting)
}

// Owes reports whether any rows are yet to show at a destination that has not failed.
func (d *Depot) Owes() bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.owes(func(l *lane) bool { return !l.hasFailed() })
}

// HasBacklog reports whether rows wait in the depot that a checkpoint left.
func HasBacklog(ctx context.Context, store blob.Store, resume connector.Resume) (bool, error) {
	d, err := Open(ctx, Options{Store: store}, resume)
	if err != nil {
		return false, err
	}
	defer d.stop()
	return len(d.nonEmpty) > 0, nil
}

func (d *Depot) owes(counts func(*lane) bool) bool {
	for l := range d.nonEmpty {
		if counts(l) {
			return true
		}
	}
	for _, l := range d.lanes {
		if l.has(isUnshown) && counts(l) {
			return true
		}
	}
	return false
}

// Conclude implements connector.Concluder. With no checkpoint to keep them, it waits for all rows that are not held.
func (d *Depot) Conclude(bool) error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.resumable() {
		return nil
	}
	if err := d.settleOrphans(); err != nil {
		return err
	}
	d.ending, d.finished = time.Now(), true
	d.await(0, func() bool {
		for _, l := range d.waiting.take() {
			d.release(l)
		}
		return d.scheduled == 0 && !d.owes(func(l *lane) bool { return l.Open != nil && !l.hasFailed() })
	})
	return d.ctx.Err()
}

// Close implements connector.Sink. A destination that fails to close has failed, which Sick then tells.
func (d *Depot) Close() error {
	defer d.Abort()
	d.lock.Lock()
	defer d.lock.Unlock()
	d.examineAll()
	var leaving []*lane
	for _, l := range d.lanes {
		idle := l.Open != nil && l.fault == nil && len(l.pieces) == 0 && !l.has(isUnshown)
		if idle && (l.link != nil || d.finished && l.Expected && (d.resumable() || !l.has(isContinued))) {
			l.marks, l.awaited, leaving = l.marks|isLeaving, 0, append(leaving, l)
			d.consider(l)
		}
	}
	patience := stopPatience
	if d.finished {
		patience = 0
	}
	d.await(patience, func() bool {
		for len(leaving) > 0 && !leaving[0].has(isScheduled) {
			leaving = leaving[1:]
		}
		return len(leaving) == 0
	})
	if d.resumable() {
		return d.unlocked(d.options.Settle)
	} else if d.owes(func(l *lane) bool { return l.Open == nil }) {
		return errors.New("the rows of stopped pipelines were not delivered, and without --data nothing keeps them")
	}
	return nil
}

// Abort implements connector.Sink.
func (d *Depot) Abort() {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.abort()
}

func (d *Depot) abort() {
	d.stop()
	// A turn that is stuck in the system, as on a pipe that nobody reads, aborts its own sink if it ever ends.
	began := time.Now()
	defer time.AfterFunc(abortPatience, d.wake).Stop()
	for len(d.busy) > 0 && time.Since(began) < abortPatience {
		d.rested.Wait()
	}
	for _, l := range d.lanes {
		if !d.busy[l] {
			d.disconnect(l)
		}
	}
	if !d.resumable() {
		d.pages.spent, d.pages.all = append(d.pages.spent, d.pages.all...), nil
		d.discard()
	}
}
