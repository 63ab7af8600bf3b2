package member

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Book is the lead's record of a group: where each member sits, and what it has done.
type Book struct {
	*Table
	Dials Dials
	// Generation is the last that was given out.
	Generation uint32

	// accounts goes by slot.
	accounts []account
	// These are the members, the accounts and the feeds that the next page has to have.
	reseated, counted, fed marks
	heavyMembers           heavyMembers
}

type account struct {
	// records lacks what the member's feed has counted.
	records pipeline.RecordCounts
	// recent is the part of busy since the members were last weighed, and peak the most of that at one go.
	busy, recent, peak time.Duration
}

// Past is what a member has had before: in a checkpoint, in another group, or before an edit.
type Past struct {
	Slot    uint32
	Topic   string
	States  []State
	Records pipeline.RecordCounts
	// Clock is nil if it had none. Members that shared one share this.
	Clock *ClockLine
	// foreign says that it is from another group, whose reader has numbered the partitions in its own way.
	foreign bool
}

// time returns what a member's clock goes on from, or nil. As alone, the
// watermark belongs to the state that has followed it, and the partitions to the source.
func (p *Past) time(topic string, keepsTime bool) *ClockLine {
	switch {
	case p.Clock == nil || keepsTime:
		return p.Clock
	case p.Topic == topic:
		return &ClockLine{Closed: record.NoTime, Partitions: p.Clock.Partitions}
	default:
		return nil
	}
}

// State names the state of one keyed step.
type State struct {
	Key        string
	Generation uint32
}

// Amendment is one change of the members at work. It is not for use once the clocks have moved.
type Amendment struct {
	*Book
	Refit Refit
	// lines has the clocks of the members whose past was asked for.
	lines map[*Clock]*ClockLine
}

// NewBook returns the book of an empty table.
func NewBook(table *Table) *Book {
	return &Book{Table: table, Dials: Dials{table: table, arrived: record.NoTime, partitions: sourcePartitions{}}}
}

// Amend starts a change.
func (b *Book) Amend() *Amendment {
	return &Amendment{Book: b, lines: map[*Clock]*ClockLine{}}
}

// Records returns the counts that a member would have alone.
func (b *Book) Records(m *Member) pipeline.RecordCounts {
	records := b.accounts[m.Slot].records
	records.Add(pipeline.RecordCounts{Read: m.Feed.read, Rejected: m.Feed.rejected})
	return records
}

// Busy returns the time that a member has taken.
func (b *Book) Busy(m *Member) time.Duration { return b.accounts[m.Slot].busy }

// PastOf returns what a member of this book has now.
func (a *Amendment) PastOf(m *Member) Past {
	past := Past{Slot: m.Slot, Topic: m.Topic, States: m.states(), Records: a.Records(m)}
	if m.Clock != nil && a.lines[m.Clock] == nil {
		line := m.Clock.line()
		if a.lines[m.Clock] = &line; m.Clock.dial != nil {
			line.Partitions = m.Clock.dial.Saved()
		}
	}
	past.Clock = a.lines[m.Clock]
	return past
}

func (m *Member) states() []State {
	states := make([]State, len(m.Generations))
	for i, use := range m.Shape.Uses {
		states[i] = State{m.StateKeys[use.Place], m.Generations[i]}
	}
	return states
}

// Put seats a member that is new or edited. As alone, it keeps the state of the steps whose StateKey has stayed the same.
func (a *Amendment) Put(number uint64, parsed *pipeline.Member) *Member {
	if earlier := a.Numbered(number); earlier != nil {
		return a.Resume(number, parsed, a.PastOf(earlier))
	}
	return a.Resume(number, parsed, Past{})
}

// Resume seats a member that goes on from a past. All whose slots are to stay must come before any that is given one.
func (a *Amendment) Resume(number uint64, parsed *pipeline.Member, past Past) *Member {
	shape, keepsTime := a.ShapeOf(parsed.Shape), false
	seat := Seat{Number: number, Slot: past.Slot, Feed: a.feedFor(parsed), Generations: make([]uint32, len(shape.Uses))}
	if seat.Slot == 0 {
		seat.Slot = a.members.vacancy()
	}
	for i, use := range shape.Uses {
		kept := slices.IndexFunc(past.States, func(state State) bool { return state.Key == parsed.StateKeys[use.Place] })
		if keepsTime = keepsTime || kept >= 0 && use.Kind.timed(); kept >= 0 && past.Slot != 0 {
			seat.Generations[i] = past.States[kept].Generation
		} else {
			a.Generation++
			seat.Generations[i] = a.Generation
		}
	}
	line := past.time(parsed.Topic, keepsTime)
	isNew := a.chooseClock(&seat, shape, parsed.Topic, line, keepsTime && line != nil)
	earlier := a.members.at(seat.Slot)
	m := a.Table.Put(seat, parsed, &a.Refit)
	if isNew {
		a.Dials.set(m.Clock, line, past.foreign)
	}
	m.recall(past.Clock)
	a.open(m, past.Records, earlier != nil)
	return m
}

// chooseClock fills in a seat's clock, and reports whether that is a new one. A member shares any clock
// with its timing, unless it keeps state that has come to another time: its windows would be skipped or written twice.
func (a *Amendment) chooseClock(seat *Seat, shape *Shape, topic string, past *ClockLine, keepsTime bool) (isNew bool) {
	timing, timed := shape.timing(topic)
	if !timed {
		return false
	}
	candidates := slices.Concat(a.Arrivals, a.Broad)
	if feed := a.feeds.at(seat.Feed); feed != nil {
		candidates = append(candidates, feed.Clocks...)
	}
	if earlier := a.members.at(seat.Slot); earlier != nil && earlier.Clock != nil {
		candidates = slices.Insert(candidates, 0, earlier.Clock)
	}
	for _, clock := range candidates {
		if clock.Timing == timing && (keepsTime && clock.Closed == past.Closed || !keepsTime && !clock.isAhead()) {
			seat.Clock, seat.Closed = clock.Slot, clock.Closed
			return false
		}
	}
	if seat.Clock, seat.Closed = a.clocks.vacancy(), record.NoTime; past != nil {
		seat.Closed = past.Closed
	}
	return true
}

// open starts a member's account at some counts.
func (b *Book) open(m *Member, records pipeline.RecordCounts, edited bool) {
	if b.accounts = reaching(b.accounts, m.Slot); !edited {
		b.accounts[m.Slot] = account{}
	}
	records.Add(pipeline.RecordCounts{Read: -m.Feed.read, Rejected: -m.Feed.rejected})
	b.accounts[m.Slot].records = records
	b.reseated.mark(m.Slot)
	b.counted.mark(m.Slot)
	b.fed.mark(m.Feed.Slot)
}

// Remove takes a member out.
func (a *Amendment) Remove(m *Member) {
	a.Table.Remove(m.Slot, &a.Refit)
	a.reseated.mark(m.Slot)
}

// Adopt seats a member of another group, whose change theirs is, and enters in keys what becomes of the first keys of its state.
func (a *Amendment) Adopt(m *Member, parsed *pipeline.Member, theirs *Amendment, keys map[int64]int64) *Member {
	past := theirs.PastOf(m)
	past.Slot, past.foreign = 0, true
	adopted := a.Resume(m.Number, parsed, past)
	for i, generation := range m.Generations {
		keys[keyOf(m.Slot, generation)] = keyOf(adopted.Slot, adopted.Generations[i])
	}
	return adopted
}

// Enter adds what tasks have tallied.
func (b *Book) Enter(tally *Tally) {
	for _, count := range tally.Members {
		account := &b.accounts[count.Slot]
		account.busy, account.recent = account.busy+count.Busy, account.recent+count.Busy
		account.peak = max(account.peak, min(count.Busy, tally.Longest, longestWait))
		if b.heavyMembers.busy.mark(count.Slot); count.RecordCounts != (pipeline.RecordCounts{}) {
			account.records.Add(count.RecordCounts)
			b.counted.mark(count.Slot)
		}
	}
	for _, count := range tally.Feeds {
		feed := b.feeds.at(count.Slot)
		feed.read, feed.rejected = feed.read+count.Read, feed.rejected+count.Rejected
		b.fed.mark(count.Slot)
	}
}
