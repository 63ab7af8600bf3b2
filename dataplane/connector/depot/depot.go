// Package depot is one sink for many pipelines, its members, each with destinations of its own.
//
// Rows wait in a lane for each destination, and what waits at a seal is part of the checkpoint. So neither
// a write nor a checkpoint ever waits for a destination. A lane with work gets a turn on a goroutine, in which
// it drives an ordinary connector.Sink. One without costs no goroutine, timer or buffer.
package depot

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// Options connect a depot to its job.
type Options struct {
	// Name tells it from the job's others.
	Name string
	// Store holds the job's checkpoints, and is nil if it takes none.
	Store blob.Store
	// Insist makes a call to the store, again and again if the job waits out its faults.
	Insist func(try func() error) error
	// Hurry asks for the next checkpoint now.
	Hurry func()
	// Settle makes durable what Replayed destinations have taken so far. It is only called under checkpoints.
	Settle func() error
}

// Depot is a connector.Sink of the runs that AppendRows makes. Any goroutine may call its other methods.
type Depot struct {
	options Options
	resume  connector.Resume
	// job is done when the job has ended, and ctx also when delivery has.
	job, ctx context.Context
	stop     context.CancelFunc
	// full is set while the backlog is at its bound.
	full atomic.Bool

	// lock guards the rest, and all members, lanes, limiters and pages. rested tells of the end of a turn.
	lock     sync.Mutex
	rested   sync.Cond
	members  map[uint64]*member
	lanes    map[string]*lane
	limiters map[string]*limiter
	pages    pageStore
	index    index
	sick     sickList
	// loose has the lanes with rows in no page, waiting those that a commit gives work, and orphans those that no route leads to.
	loose, waiting, orphans lanes
	// nonEmpty has the lanes with rows, busy those in a turn, and open the Costly ones whose sinks are open between turns.
	nonEmpty, busy, open map[*lane]bool
	// scheduled counts the lanes that are in a turn or in line for one.
	scheduled int
	refusals  []connector.Refusal
	// Stretches are numbered from 1: stretch is the one being written.
	stretch, committed uint32
	// hurried says that the coming checkpoint was asked for, and sealedEarly that the last one was.
	hurried, sealedEarly bool
	// quiet keeps Staged lanes from starting another stretch.
	quiet bool
	// ending is when the input ended, and finished says that all of it was read.
	ending   time.Time
	finished bool
}

// Open returns the depot that a checkpoint left. All members must be put in before its first Write or Seal.
func Open(ctx context.Context, options Options, resume connector.Resume) (*Depot, error) {
	d := &Depot{
		options: options, resume: resume, job: ctx, stretch: 1,
		members: map[uint64]*member{}, lanes: map[string]*lane{}, limiters: map[string]*limiter{},
		nonEmpty: map[*lane]bool{}, busy: map[*lane]bool{}, open: map[*lane]bool{},
		loose: lanes{mark: isLoose}, waiting: lanes{mark: isWaiting}, orphans: lanes{mark: isOrphan},
		pages: newPageStore(options, resume), index: index{recent: lanes{mark: isRecent}}, sick: sickList{lanes: map[*lane]bool{}},
	}
	d.rested.L = &d.lock
	d.ctx, d.stop = context.WithCancel(ctx)
	if err := d.restore(); err != nil {
		d.stop()
		return nil, err
	}
	context.AfterFunc(d.ctx, d.wake)
	return d, nil
}

func (d *Depot) resumable() bool { return d.options.Store != nil }

func (d *Depot) wake() {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.rested.Broadcast()
}

// Write implements connector.Sink. It waits only for the store, once the rows in memory are too many.
func (d *Depot) Write(run []byte) error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if err := d.settleOrphans(); err != nil {
		return err
	}
	for f := range frames(run) {
		if r := d.routeOf(f); r != nil {
			d.post(r, f)
		}
	}
	return d.spill()
}

// Seal implements connector.Sink. The state stays the same while nothing happens.
func (d *Depot) Seal() ([]byte, error) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if err := d.settleOrphans(); err != nil || !d.resumable() {
		return nil, err
	}
	d.pack()
	d.stretch++
	d.sealedEarly, d.hurried = d.hurried && d.ending.IsZero(), false
	state, err := d.save()
	d.pages.seal()
	return state, err
}

// Sync implements connector.Sink.
func (d *Depot) Sync() error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if err := d.store(&d.pages.sealed); err != nil {
		return err
	}
	return d.unlocked(d.options.Settle)
}

// Commit implements connector.Sink. It lets go of the rows that waited for it, and does not wait until they show.
func (d *Depot) Commit() error {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.committed = d.stretch - 1
	for _, l := range d.waiting.take() {
		d.release(l)
	}
	if d.resumable() {
		d.sweep()
	}
	d.discard()
	d.compact()
	return nil
}

// Refused implements connector.Refuser.
func (d *Depot) Refused() (refusals []connector.Refusal) {
	d.lock.Lock()
	defer d.lock.Unlock()
	refusals, d.refusals = d.refusals, nil
	d.index.changed = d.index.changed || len(refusals) > 0
	return refusals
}

// Full reports whether the backlog is at its bound. Write takes rows all the same: it is the input that has to wait.
func (d *Depot) Full() bool { return d.full.Load() }

// unlocked makes a call that may take its time.
func (d *Depot) unlocked(call func() error) error {
	d.lock.Unlock()
	defer d.lock.Lock()
	return call()
}

// await waits for turns to end until something holds, or its patience is spent. A patience of 0 has no end.
func (d *Depot) await(patience time.Duration, holds func() bool) {
	began := time.Now()
	if patience > 0 {
		defer time.AfterFunc(patience, d.wake).Stop()
	}
	for !holds() && d.ctx.Err() == nil && (patience == 0 || time.Since(began) < patience) {
		d.rested.Wait()
	}
}
