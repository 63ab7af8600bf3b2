// Package member keeps what a group's job knows of its members.
//
// The Table says what runs, and every worker of the job has one. It changes only while no task runs, so tasks read
// it without a lock. Members that are alike share its entries: a Shape, the Kind of each keyed step, the Reading that
// decodes their input, the Feed that counts it and the Clock that follows its time. Each lasts as long as a member has it.
//
// The Book is the lead's. It seats the members, adds up what tasks tally, and gives each checkpoint a Page of what changed.
//
// The first key of a member's state is its slot in the low half, which decides the key group, and a generation in the
// high half. No generation is used twice, so state that was given up is never taken for another's, wherever it still lies.
package member

import (
	"iter"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/match"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Table is the members of a group as tasks need them.
type Table struct {
	// Literals and Numbers hold those of each member, by slot.
	Literals [][]record.Literal
	Numbers  []uint64
	// Readings are in the order in which they came.
	Readings []*Reading
	// Topics leads from a message's topic to the feeds that hear it.
	Topics match.Topics[[]*Feed]
	// Arrivals are the clocks that go by arrival, and Broad those that go by the times of all records of the source.
	Arrivals, Broad []*Clock
	// Intervals counts the kinds that write their changes, by how often. Depth is the greatest that a kind has had.
	Intervals map[time.Duration]int
	Depth     int

	members slotTable[Member]
	// firsts has each member's first keyed step, by slot. It spares most rows the way to their member, which the cache rarely has.
	firsts   []firstUse
	numbered map[uint64]*Member
	shapes   map[*pipeline.Shape]*Shape
	kinds    map[kindKey]*Kind
	labels   uint32
	feeds    slotTable[Feed]
	clocks   slotTable[Clock]
	// stamping counts the clocks that go by the times in endless input.
	stamping int
	// advanced are the clocks that the last barrier moved.
	advanced []*Clock
}

// Member is one pipeline of a group.
type Member struct {
	*pipeline.Member
	Number uint64
	Slot   uint32
	// KeyGroup is that of all its state.
	KeyGroup uint16
	Shape    *Shape
	Feed     *Feed
	// Clock is nil unless a step goes by time.
	Clock *Clock
	// Generations matches Shape.Uses.
	Generations []uint32
}

type firstUse struct {
	*Use
	generation uint32
}

// Seat is where the lead has put a member. Slots count from 1.
type Seat struct {
	Number            uint64
	Slot, Feed, Clock uint32
	Generations       []uint32
	// Closed is that of the clock, for a table that does not have it yet.
	Closed int64
}

// Refit is what some changes to a table leave for tasks to do.
type Refit struct {
	// Strays is where state lies that is now dead, or belongs elsewhere.
	Strays []Stray
	// Awaited has what AppendAwaited gives for the members that have come.
	Awaited []int64
	// Dropped says that a shape, a kind or a reading is gone.
	Dropped bool
}

// Empty reports whether there is nothing to do.
func (r *Refit) Empty() bool { return len(r.Strays) == 0 && len(r.Awaited) == 0 && !r.Dropped }

// Stray is the place of some state.
type Stray struct {
	Kind     *Kind
	Clock    *Clock
	KeyGroup uint16
}

// NewTable returns a table with no members.
func NewTable() *Table {
	return &Table{
		Intervals: map[time.Duration]int{}, numbered: map[uint64]*Member{},
		shapes: map[*pipeline.Shape]*Shape{}, kinds: map[kindKey]*Kind{},
	}
}

// Len returns the number of members.
func (t *Table) Len() int { return len(t.numbered) }

// All yields the members in the order of their slots.
func (t *Table) All() iter.Seq[*Member] { return t.members.all() }

// At returns the member in the slot that is the low half of key, or nil.
func (t *Table) At(key int64) *Member { return t.members.at(uint32(key)) }

// Numbered returns the member with a number, or nil.
func (t *Table) Numbered(number uint64) *Member { return t.numbered[number] }

// UseOf returns the step whose state has a first key, or nil if that is dead.
func (t *Table) UseOf(key int64) *Use {
	slot, generation := uint32(key), uint32(key>>32)
	if int(slot) < len(t.firsts) && t.firsts[slot].generation == generation {
		return t.firsts[slot].Use
	}
	if m := t.members.at(slot); m != nil {
		if use := slices.Index(m.Generations, generation); use >= 0 {
			return m.Shape.Uses[use]
		}
	}
	return nil
}

// Key returns the first key of the member's state in one of its steps.
func (m *Member) Key(use *Use) int64 { return keyOf(m.Slot, m.Generations[use.Index]) }

// AppendAwaited appends the first key of each of the member's steps that watches for a first record.
func (m *Member) AppendAwaited(keys []int64) []int64 {
	for _, use := range m.Shape.Uses {
		if use.Kind.Awaits() {
			keys = append(keys, m.Key(use))
		}
	}
	return keys
}

func keyOf(slot, generation uint32) int64 { return int64(generation)<<32 | int64(slot) }

// ClockOf returns the clock by which the member's state of some kind goes, or nil.
func (m *Member) ClockOf(kind *Kind) *Clock {
	if !kind.timed() {
		return nil
	}
	return m.Clock
}

// Keeps reports whether the member's rejects are to be stored.
func (m *Member) Keeps() bool { return m.Rejection.Action != pipeline.Skip }

// Seat returns what puts the member in the same place of another table.
func (m *Member) Seat() Seat {
	seat := Seat{Number: m.Number, Slot: m.Slot, Feed: m.Feed.Slot, Generations: m.Generations}
	if m.Clock != nil {
		seat.Clock, seat.Closed = m.Clock.Slot, m.Clock.Closed
	}
	return seat
}

// Put adds a member, or replaces the one in its slot.
func (t *Table) Put(seat Seat, parsed *pipeline.Member, refit *Refit) *Member {
	var hash [1]uint64
	partitioner.HashKeys([]record.Column{{Type: record.Int, Ints: []int64{int64(seat.Slot)}}}, hash[:])
	m := &Member{
		Member: parsed, Number: seat.Number, Slot: seat.Slot, KeyGroup: uint16(partitioner.GroupOf(hash[0])),
		Shape: t.ShapeOf(parsed.Shape), Generations: seat.Generations,
	}
	// What both editions have is taken before it is let go, so that it stays.
	m.Shape.Members++
	t.joinFeed(m, seat.Feed)
	t.joinClock(m, &seat)
	if earlier := t.members.at(seat.Slot); earlier != nil {
		t.leave(earlier, m, refit)
	}
	t.members.put(m.Slot, m)
	refit.Awaited = m.AppendAwaited(refit.Awaited)
	t.Literals, t.Numbers, t.firsts = reaching(t.Literals, m.Slot), reaching(t.Numbers, m.Slot), reaching(t.firsts, m.Slot)
	t.numbered[m.Number], t.Literals[m.Slot], t.Numbers[m.Slot] = m, parsed.Literals, m.Number
	if len(m.Generations) > 0 {
		t.firsts[m.Slot] = firstUse{m.Shape.Uses[0], m.Generations[0]}
	}
	m.Feed.Reading.Index.Add(m.Slot, parsed)
	return m
}

// Remove takes out the member in a slot.
func (t *Table) Remove(slot uint32, refit *Refit) {
	t.leave(t.members.at(slot), nil, refit)
	t.members.put(slot, nil)
	t.Literals[slot] = nil
}

// leave lets go of all that a member has. next is its next edition, or nil.
func (t *Table) leave(m, next *Member, refit *Refit) {
	for _, use := range m.Shape.Uses {
		if next != nil {
			heir := slices.Index(next.Generations, m.Generations[use.Index])
			if heir >= 0 && next.Shape.Uses[heir].Kind == use.Kind && next.ClockOf(use.Kind) == m.ClockOf(use.Kind) {
				continue
			}
		}
		refit.Strays = append(refit.Strays, Stray{use.Kind, m.ClockOf(use.Kind), m.KeyGroup})
	}
	delete(t.numbered, m.Number)
	t.firsts[m.Slot] = firstUse{}
	m.Feed.Reading.Index.Remove(m.Slot)
	t.leaveClock(m)
	t.leaveFeed(m, refit)
	t.leaveShape(m.Shape, refit)
}
