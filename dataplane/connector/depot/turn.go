package depot

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// A turn takes about turnBytes of rows. A Staged lane has only one for each checkpoint, and takes stagedBytes.
	turnBytes, stagedBytes = 1 << 20, 256 << 20
	// mostOpen is how many Costly sinks stay open between their turns.
	mostOpen = 64
)

// turn is one spell of work for a lane. It is done without the lock, on a copy of what it needs.
type turn struct {
	*Depot
	lane *lane
	to   Destination
	from Opening
	// link is the lane's, or else the one that the turn opens.
	link   *link
	pieces []piece
	// show has the sink commit what it has, leave has it closed, and park has it closed until it is needed again.
	show, leave, park bool
	inOrder           bool

	// sent has the frames of the rows at hand. A message's Partition is its frame's index.
	sent     []frame
	refusals []connector.Refusal
	// unsent is the frames that a postponed turn puts back in place of its pieces. It is nil if none has arrived.
	unsent []byte
	state  []byte
}

// serve gives a lane its turn, and reports whether it was sick and still is.
func (d *Depot) serve(l *lane) bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	wasSick := l.fault != nil
	if d.ctx.Err() == nil && d.hasWork(l) {
		t := d.plan(l)
		d.busy[l] = true
		err := d.unlocked(t.run)
		delete(d.busy, l)
		t.conclude(err)
	}
	l.marks &^= isScheduled
	d.scheduled--
	d.consider(l)
	d.rested.Broadcast()
	if !d.ending.IsZero() && d.resumable() && l.fault == nil {
		d.options.Hurry()
	}
	return wasSick && l.fault != nil
}

func (d *Depot) plan(l *lane) *turn {
	t := &turn{
		Depot: d, lane: l, to: l.Destination, link: l.link, state: l.state,
		from: Opening{State: l.state, Continued: l.has(isContinued)}, show: l.has(isDue), leave: l.has(isLeaving),
	}
	if l.marks &^= isDue | isLeaving; l.link == nil {
		_, t.from.Owed = l.backlog()
		t.park = l.Costly && len(d.open)+len(d.busy) >= mostOpen && !d.makeRoom()
	}
	delete(d.open, l)
	exact, room := d.isExact(l), turnBytes
	switch {
	case t.leave || l.Delivery == Gate || exact && (t.show || l.Delivery == Replayed && l.state == nil):
		return t
	case exact && l.Delivery == Staged:
		room = stagedBytes
	}
	t.show = t.show || !exact && (l.Delivery == Prompt || !d.ending.IsZero())
	// Lanes with a long backlog go through the pages side by side, so that each is read about once.
	for i, unread := 0, 0; i < len(l.pieces) && room > 0 && (!exact || l.pieces[i].stretch <= l.released); i++ {
		if p := l.pieces[i]; p.page != nil && p.page.data == nil && l.Delivery != Staged {
			if unread++; unread > 1 {
				break
			}
		}
		room, l.taken = room-int(l.pieces[i].size), l.taken+1
	}
	if l.fault != nil && !errors.Is(l.fault.Cause, errSlow) {
		l.recovered = seconds(time.Now())
	}
	t.pieces = slices.Clone(l.pieces[:l.taken])
	t.inOrder = l.taken > 0 && l.pieces[0].since <= l.recovered
	return t
}

// makeRoom closes a sink that is open between its turns, if there is one that has nothing to commit.
func (d *Depot) makeRoom() bool {
	for l := range d.open {
		if !l.has(isScheduled|isUnshown) && (d.resumable() || l.Delivery == Prompt) {
			d.disconnect(l)
			return true
		}
	}
	return false
}

// disconnect aborts the sink of a lane that is not in a turn.
func (d *Depot) disconnect(l *lane) {
	if l.link != nil {
		l.link.abort()
		l.link = nil
		delete(d.open, l)
	}
}

func (k *link) abort() {
	if k.cancel(); k.sink != nil {
		k.sink.Abort()
	}
}

func (t *turn) run() error {
	err := t.connect()
	if err == nil && t.link.sink != nil {
		err = t.drive(t.link.sink)
	}
	if _, postponed := errors.AsType[*connector.Postponement](err); err != nil && !postponed || t.park || t.leave {
		t.link.abort()
		t.link = nil
	} else if t.link.sink == nil {
		t.link.cancel()
		t.link = nil
	}
	return err
}

func (t *turn) connect() error {
	if t.link != nil {
		return nil
	}
	ctx, cancel := context.WithCancel(t.ctx)
	sink, err := t.to.Open(ctx, t.from)
	if t.link = (&link{cancel: cancel}); err == nil {
		t.link.sink = sink
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	t.lane.link = t.link // So its trouble shows, and it can be interrupted.
	return err
}

func (t *turn) drive(sink connector.Sink) (err error) {
	if err := t.send(sink); err != nil {
		return err
	}
	exact := t.resumable() && t.to.Delivery != Prompt
	// With no checkpoint to come back from, a sink can only be closed for good.
	closes := t.leave || t.park && !t.resumable()
	if t.show = t.show || closes && !exact; t.show {
		if err := t.commit(sink); err != nil {
			return err
		}
	}
	if exact && !t.leave {
		if t.state, err = sink.Seal(); err == nil {
			err = sink.Sync()
		}
		if t.link.sealed = true; err == nil && (len(t.pieces) == 0 || t.to.Delivery == Replayed) {
			err = t.commit(sink)
		}
	}
	if err == nil && closes {
		if err = sink.Close(); err == nil {
			t.lock.Lock()
			defer t.lock.Unlock()
			t.link.sink = nil
		}
	}
	return err
}

func (t *turn) commit(sink connector.Sink) error {
	if !t.link.sealed {
		if _, err := sink.Seal(); err != nil {
			return err
		}
	}
	t.link.sealed = false
	return sink.Commit()
}

// conclude takes the outcome of a turn into its lane.
func (t *turn) conclude(err error) {
	l, emptied := t.lane, t.lane.has(isEmptied)
	l.link, l.taken, l.marks = t.link, 0, l.marks&^isEmptied
	if l.link != nil && l.Costly {
		t.open[l] = true
	}
	switch {
	case t.ctx.Err() != nil:
		t.disconnect(l)
		return
	case emptied:
		t.disconnect(l)
		t.heal(l)
		return
	case err != nil && t.unsent == nil:
		t.noteFailure(l, err)
		return
	}
	t.Depot.refusals = append(t.Depot.refusals, t.refusals...)
	t.drop(l, len(t.pieces))
	if err != nil {
		t.prepend(l, t.unsent, t.pieces[0])
		t.noteFailure(l, err)
		return
	}
	t.heal(l)
	t.record()
	if l.Delivery == Gate {
		l.passed = seconds(time.Now())
		t.moveRows(l, l.behind)
	}
}

// record notes what the sink of a turn that went well now has.
func (t *turn) record() {
	l, wrote := t.lane, len(t.pieces) > 0
	marks, first := l.marks, l.state == nil
	if wrote && (l.Exclusive || l.Costly) {
		l.marks |= isContinued
	}
	switch exact := t.isExact(l); {
	case t.show:
		l.marks &^= isUnshown | isDue
	case !exact && wrote:
		l.marks |= isUnshown
	case exact && l.Delivery == Staged && wrote:
		l.marks, l.awaited, t.hurried = l.marks|isUnshown, t.stretch, true
		t.options.Hurry()
	case exact && l.Delivery == Replayed && first:
		l.awaited = t.stretch
	}
	if marks != l.marks || !bytes.Equal(l.state, t.state) {
		l.state = t.state
		t.touch(l)
	}
}
