package dataplane

import (
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
)

// membership is what the lead of a group has beyond the table. Only the coordinator changes it, under the group's lock.
type membership struct {
	book   *member.Book
	clocks *groupClocks
	output *sharedSink
	// revision is that of the table in force, and terms has what it says of each member, by slot.
	revision uint64
	terms    []terms
	// changes counts the steps by which it has come to that.
	changes uint64
	// lifts has the members that are to leave, and lifted those that have, until the table says so too.
	lifts  map[uint64]*lift
	lifted map[uint64]bool
	// sick has the members whose definitions do not run, or that cannot be lifted.
	sick map[uint64]pipeline.SickMember

	// nextEmit has, for each interval of the totals, when they next write what has changed.
	nextEmit map[time.Duration]time.Time
	// ledger lists the pages of the book. renumbered says that those
	// are an earlier attempt's, whose feeds and clocks had other slots.
	ledger     statemgr.Ledger
	renumbered bool
}

func newMembership(j *Job) *membership {
	if j.group.read.read.Subscription() != nil {
		j.topics = mqtt.NewTopics()
	}
	book := member.NewBook(j.group.table)
	return &membership{
		book: book, clocks: newGroupClocks(j, book), renumbered: true, nextEmit: map[time.Duration]time.Time{},
		lifts: map[uint64]*lift{}, lifted: map[uint64]bool{}, sick: map[uint64]pipeline.SickMember{},
	}
}

// ticks returns how far a barrier that starts now can take the clocks. It is nil for a job that is no group.
func (m *membership) ticks() (ticks []member.Tick) {
	if m != nil {
		m.clocks.with(func(dials *member.Dials) { ticks = dials.Ticks() })
	}
	return ticks
}

// turn adds to the keyed stage's emission what its kinds go by.
func (m *membership) turn(stage *progress, b *barrier, move *emission) {
	m.clocks.with(func(dials *member.Dials) { dials.Inform(b.ticks, stage.Ended, b.due, m.holds) })
	move.Group = &groupTurn{Ticks: b.ticks, Cuts: b.cut}
	for interval, next := range m.nextEmit {
		if !b.due.Before(next) {
			move.Group.Intervals, m.nextEmit[interval] = append(move.Group.Intervals, interval), following(next, interval, b.due)
		}
	}
	m.schedule(stage, b.due)
}

// schedule has barriers come when totals are to be written.
func (m *membership) schedule(stage *progress, now time.Time) {
	maps.DeleteFunc(m.nextEmit, func(interval time.Duration, _ time.Time) bool { return m.book.Intervals[interval] == 0 })
	for interval := range m.book.Intervals {
		if m.nextEmit[interval].IsZero() {
			m.nextEmit[interval] = now.Add(interval)
		}
	}
	if stage.nextEmit = (time.Time{}); len(m.nextEmit) > 0 && !stage.Ended {
		stage.nextEmit = slices.MinFunc(slices.Collect(maps.Values(m.nextEmit)), time.Time.Compare)
	}
}

// enter takes what the tasks of a group have said after a phase.
func (c *coordinator) enter(ordered *phase, said *receipt) {
	m, now := c.members, time.Now()
	m.clocks.with(func(dials *member.Dials) {
		if dials.Hear(said.Tally.Activity, now); ordered.Emit != nil {
			m.clocks.wakeAt = said.wakeAt()
		}
	})
	c.group.lock.Lock()
	defer c.group.lock.Unlock()
	m.book.Enter(&said.Tally)
	m.book.Weigh(now)
}

// wakeBy and wakeAt keep the least of some watermarks in a receipt, whose zero value stands for the end of time.
func (r *receipt) wakeBy(watermark int64) { r.Early = max(r.Early, statemgr.End-max(watermark, 0)) }

func (r *receipt) wakeAt() int64 { return statemgr.End - r.Early }
