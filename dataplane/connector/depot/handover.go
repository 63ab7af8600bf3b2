package depot

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	handoverFormat = "handover 1"
	// A member leaves only if its lanes come to rest within handoverPatience, and then hold no more than handoverBytes.
	handoverPatience = time.Second
	handoverBytes    = 64 << 20
)

// ErrShared says that a member can never leave its depot.
var ErrShared = errors.New("it shares a file or a directory with other pipelines; give it one of its own first")

// ErrUnderWay says that nothing has been handed over, and that a later try may work.
var ErrUnderWay = errors.New("rows are still on their way to its destination")

// ErrDown says that nothing has been handed over, and that no try will work before a destination recovers.
var ErrDown = errors.New("its destination is down or far behind")

// Handover is the state of a sink of its own, for a write that has left a depot.
type Handover struct {
	// Continued says that the destination has the write's earlier rows, and is to be added to.
	Continued bool
	// Rows come before any others.
	Rows []byte
}

// HandoverIn returns the Handover that a sink's state is, if it is one.
func HandoverIn(resume connector.Resume) (handover Handover, found bool, err error) {
	if found = resume.Has(handoverFormat); found {
		err = resume.Decode(handoverFormat, &handover)
	}
	return handover, found, err
}

// Detach removes a member, and returns a Handover for each of its writes. It comes between a Commit and the next
// Seal, and that checkpoint must count together with the states. After an error the member is where it was.
func (d *Depot) Detach(number uint64) (states [][]byte, err error) {
	d.lock.Lock()
	defer d.lock.Unlock()
	m := d.members[number]
	if m == nil {
		return nil, nil
	}
	runs, err := d.gather(m)
	if err != nil {
		return nil, err
	}
	handovers := make([]Handover, len(m.routes))
	for i := range m.routes {
		handovers[i].Continued = m.routes[i].lane.has(isContinued)
		for _, l := range m.routes[i].lanes() {
			var others []byte
			for f := range frames(runs[l]) {
				if f.member == number && f.write == i {
					handovers[i].Rows = append(handovers[i].Rows, f.text...)
				} else {
					others = f.append(others, "")
				}
			}
			d.drop(l, len(l.pieces))
			d.prepend(l, others, piece{stretch: d.stretch, since: seconds(time.Now())})
			if runs[l] = others; l.Exclusive {
				d.erase(l)
			}
			d.consider(l)
		}
		state, err := connector.EncodeState(handoverFormat, handovers[i])
		if states = append(states, state); err != nil {
			return nil, err
		}
	}
	d.remove(number)
	return states, nil
}

// gather returns all that waits in a member's lanes, once they are at rest.
func (d *Depot) gather(m *member) (map[*lane][]byte, error) {
	runs := map[*lane][]byte{}
	for i := range m.routes {
		for _, l := range m.routes[i].lanes() {
			if runs[l] = nil; l.Exclusive && l.users > 1 {
				return nil, ErrShared
			}
		}
	}
	all := slices.Collect(maps.Keys(runs))
	restless := func(l *lane) bool {
		_, size := l.backlog()
		return l.has(isScheduled|isUnshown) || l.awaited != 0 || l.fault != nil || size > handoverBytes
	}
	d.await(handoverPatience, func() bool {
		return !slices.ContainsFunc(all, func(l *lane) bool { return l.has(isScheduled) && l.fault == nil })
	})
	for _, l := range all {
		if d.examine(l); l.fault != nil && time.Since(l.fault.Since) > 2*handoverPatience {
			return nil, fmt.Errorf("%w: %w", ErrDown, l.fault.Cause)
		}
	}
	if slices.ContainsFunc(all, restless) {
		return nil, ErrUnderWay
	}
	for _, l := range all {
		for _, p := range slices.Clone(l.pieces) {
			run, err := d.fetch(d, p)
			if runs[l] = append(runs[l], run...); err != nil {
				return nil, err
			}
		}
	}
	return runs, nil
}

// Quiet prepares a depot to be adopted: after its next checkpoint, none of its sinks waits for another.
// It lasts until end is called.
func (d *Depot) Quiet() (end func()) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.quiet = true
	d.await(handoverPatience, func() bool {
		for l := range d.busy {
			if l.Delivery == Staged && l.fault == nil {
				return false
			}
		}
		return true
	})
	return func() {
		d.lock.Lock()
		defer d.lock.Unlock()
		d.quiet = false
		for l := range d.nonEmpty {
			d.consider(l)
		}
	}
}

// Adopt takes over the destinations and the rows of another depot, whose members have been put in this one and
// to which nothing more is written. It aborts that one, unless it returns an error first because rows are under way.
func (d *Depot) Adopt(other *Depot) error {
	if err := other.freeze(); err != nil {
		return err
	}
	if err := other.options.Settle(); err != nil {
		return err
	}
	d.lock.Lock()
	defer d.lock.Unlock()
	theirs := slices.SortedFunc(maps.Values(other.lanes), func(a, b *lane) int { return a.lateness() - b.lateness() })
	for _, l := range theirs {
		if own := d.lanes[l.Key]; own != nil && l.has(isContinued) {
			if own.Exclusive && own.has(isContinued) {
				return fmt.Errorf("two groups of pipelines have written to the %s", l.Key)
			}
			if own.marks |= isContinued; own.Delivery == Replayed {
				own.state = l.state
			}
			d.touch(own)
		}
		if err := d.reroute(other, l); err != nil {
			return err
		}
	}
	d.refusals = append(d.refusals, other.refusals...)
	return nil
}

// freeze ends all delivery, unless a sink has rows that only a checkpoint of this depot can make it show.
func (d *Depot) freeze() error {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.examineAll()
	d.await(handoverPatience, func() bool { return d.scheduled <= len(d.sick.lanes) })
	if !d.atRest() {
		return ErrUnderWay
	}
	d.abort()
	return nil
}

// AtRest reports whether no rows are under way. Once all members are held, a few checkpoints make it so.
func (d *Depot) AtRest() bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.examineAll()
	return d.atRest() && !slices.ContainsFunc(d.waiting.all, func(l *lane) bool { return l.fault == nil })
}

func (d *Depot) atRest() bool {
	for _, l := range d.lanes {
		if l.has(isUnshown) || l.has(isScheduled) && l.fault == nil {
			return false
		}
	}
	return true
}
