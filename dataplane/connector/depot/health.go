package depot

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// The pause before a lane is tried again doubles from shortestPause to longestPause, unless its destination asks for more.
	shortestPause, longestPause = 20 * time.Millisecond, 5 * time.Second
	// slowAfter is how long rows wait for a destination that tells of no trouble before it counts as sick.
	slowAfter = 5 * time.Second
)

var errSlow = errors.New("its destination takes rows more slowly than they come")

// fault is what is wrong with a lane.
type fault struct {
	connector.Trouble
	// failed says that trying again will not help.
	failed bool
	// retry is set during the pause before the next try.
	retry *time.Timer
	pause time.Duration
}

// sickList has the lanes with a fault.
type sickList struct {
	lanes map[*lane]bool
	// members have a sick lane, those with a failed one first. It is nil if it has to be worked out again.
	members []uint64
}

// Sickness is how a member's output fares.
type Sickness struct {
	Member uint64
	// Trouble has no Cause if all is well. It is that of the member's write of the index Write.
	connector.Trouble
	Write int
	// Failed says that a destination refuses for good. Its backlog is kept for the next Put or Hold.
	Failed bool
	// Rows and Bytes wait for the member's destinations, those of other members that share them included.
	Rows, Bytes int64
}

func (d *Depot) markSick(l *lane, trouble connector.Trouble) {
	if l.fault == nil {
		l.fault, d.sick.lanes[l], d.sick.members = &fault{Trouble: trouble}, true, nil
	}
	l.fault.Cause = trouble.Cause
}

// noteFailure takes the error of a turn.
func (d *Depot) noteFailure(l *lane, err error) {
	d.markSick(l, connector.Trouble{Cause: err, Since: time.Now()})
	a := l.fault
	// Only an exact lane still has the rows that its sink dropped with the error.
	postponed, asked := errors.AsType[*connector.Postponement](err)
	if passes := asked || connector.LacksRoom(err) && d.isExact(l); !passes {
		a.failed, d.sick.members = true, nil
		return
	}
	a.pause = min(max(2*a.pause, shortestPause), longestPause)
	wait := a.pause/2 + rand.N(a.pause/2)
	if asked {
		wait = max(wait, postponed.Wait)
	}
	a.retry = time.AfterFunc(wait, func() {
		d.lock.Lock()
		defer d.lock.Unlock()
		a.retry = nil
		d.consider(l)
	})
}

// heal ends a lane's sickness, unless it is one of being slow and the rows that wait are still old.
func (d *Depot) heal(l *lane) {
	if l.fault == nil || errors.Is(l.fault.Cause, errSlow) && l.isSlow() {
		return
	}
	if l.fault.retry != nil {
		l.fault.retry.Stop()
	}
	l.fault, d.sick.members = nil, nil
	delete(d.sick.lanes, l)
}

func (l *lane) hasFailed() bool { return l.fault != nil && l.fault.failed }

func (l *lane) isSlow() bool {
	return len(l.pieces) > 0 && time.Since(time.Unix(int64(l.pieces[0].since)+1, 0)) > slowAfter
}

// retry gives a lane that has failed another chance, and any other the turn that is its due.
func (d *Depot) retry(l *lane) {
	if l.hasFailed() {
		d.heal(l)
	}
	d.consider(l)
}

// examine asks about a lane whose turn may be waiting out a trouble.
func (d *Depot) examine(l *lane) {
	if !d.busy[l] || l.link == nil {
		return
	}
	if trouble := connector.TroubleOf(l.link.sink); trouble.Cause != nil {
		d.markSick(l, trouble)
	} else if l.fault == nil && l.isSlow() {
		d.markSick(l, connector.Trouble{Cause: errSlow, Since: time.Unix(int64(l.pieces[0].since), 0)})
	}
}

func (d *Depot) examineAll() {
	for l := range d.busy {
		d.examine(l)
	}
}

// Sick returns how many members are sick, and at most so many of them, those that have failed first.
func (d *Depot) Sick(most int) (count int, few []Sickness) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.examineAll()
	sick := d.sickMembers()
	for _, number := range sick[:min(max(most, 0), len(sick))] {
		few = append(few, d.health(number))
	}
	return len(sick), few
}

// Failure returns an error once all members have failed.
func (d *Depot) Failure() error {
	d.lock.Lock()
	defer d.lock.Unlock()
	if sick := d.sickMembers(); len(sick) > 0 && len(sick) == len(d.members) {
		if last := d.health(sick[len(sick)-1]); last.Failed {
			return last.Cause
		}
	}
	return nil
}

// sickMembers looks at all members only when something has changed for a sick lane that several share.
func (d *Depot) sickMembers() []uint64 {
	if d.sick.members != nil {
		return d.sick.members
	}
	suspects := map[uint64]*member{}
	for l := range d.sick.lanes {
		if l.users > 1 {
			suspects = d.members
			break
		} else if l.users == 1 {
			suspects[l.owner] = d.members[l.owner]
		}
	}
	failed, troubled := []uint64{}, []uint64{}
	for number, m := range suspects {
		if worst, _ := m.worst(); worst != nil && worst.failed {
			failed = append(failed, number)
		} else if worst != nil {
			troubled = append(troubled, number)
		}
	}
	slices.Sort(failed)
	slices.Sort(troubled)
	failed = append(failed, troubled...)
	d.sick.members = failed
	return failed
}

// worst returns the gravest fault of a member, if it has any, and the index of that write.
func (m *member) worst() (worst *fault, write int) {
	for i, r := range m.routes {
		a := r.lane.fault
		if r.lane.behind != nil {
			a = cmp.Or(a, r.lane.behind.fault)
		}
		if a != nil && (worst == nil || a.failed && !worst.failed) {
			worst, write = a, i
		}
	}
	return worst, write
}

// Health tells of one member, as of the last call of Sick.
func (d *Depot) Health(number uint64) Sickness {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.health(number)
}

func (d *Depot) health(number uint64) Sickness {
	s, m := Sickness{Member: number}, d.members[number]
	if m == nil {
		return s
	}
	if worst, write := m.worst(); worst != nil {
		s.Trouble, s.Failed, s.Write = worst.Trouble, worst.failed, write
	}
	for i := range m.routes {
		for _, l := range m.routes[i].lanes() {
			rows, bytes := l.backlog()
			s.Rows, s.Bytes = s.Rows+rows, s.Bytes+bytes
		}
	}
	return s
}

// Trouble tells of what holds up all members: a backlog at its bound,
// or rows that the end of a run without checkpoints waits for.
func (d *Depot) Trouble() (trouble connector.Trouble) {
	d.lock.Lock()
	defer d.lock.Unlock()
	if d.Full() && d.ending.IsZero() {
		return connector.Trouble{Since: d.pages.filled, Cause: fmt.Errorf("no input is read while %d GiB of rows wait for their "+
			"destinations; mend or delete the sick pipelines, and start or delete the stopped ones", mostBacklogBytes>>30)}
	}
	if d.ending.IsZero() || d.resumable() {
		return trouble
	}
	d.examineAll()
	for l := range d.sick.lanes {
		if !l.fault.failed {
			return l.fault.Trouble
		}
	}
	return trouble
}
