package member

import (
	"bytes"
	"encoding/gob"

	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
)

// Page is one checkpoint's part of a book: the lines that have changed, and those of a few shards in turn,
// so that a statemgr.Ledger can let older pages go. A line's shard is its slot, modulo their number.
type Page struct {
	Members []Line
	Counts  []CountLine
	Feeds   []FeedLine
	Clocks  []ClockLine

	// seated are the members whose lines are yet to be added. They never change, so records need not wait for that.
	seated []*Member
}

// Line is a member as it is stored. Its Number is 0 if the slot has fallen vacant.
type Line struct {
	Slot, Feed, Clock uint32
	Number            uint64
	States            []State
}

// CountLine is what a member has counted beyond its feed.
type CountLine struct {
	Slot uint32
	pipeline.RecordCounts
}

// FeedLine is a feed as it is stored.
type FeedLine struct {
	Slot           uint32
	Topic          string
	Read, Rejected int64
}

// ClockLine is a clock as it is stored.
type ClockLine struct {
	Slot       uint32
	Closed     int64
	Partitions map[int]eventtime.Partition
	Ears       []Ear
}

// Lines returns how many lines the book has, and how many of them have changed. A watermark by arrival
// that merely moves is no change: it has to be saved only with what it has made a step write or forget.
func (b *Book) Lines() (all, changed int) {
	all = 2*b.Len() + len(b.feeds.slots) + len(b.clocks.slots)
	return all, len(b.reseated.slots) + len(b.counted.slots) + len(b.fed.slots) + len(b.Dials.unsaved.slots)
}

// Page returns what has changed since the last, and some shards whole.
func (b *Book) Page(whole statemgr.Range) *Page {
	page := &Page{}
	for _, slot := range b.reseated.takeWith(whole, len(b.members.slots)) {
		if m := b.members.at(slot); m != nil {
			page.seated = append(page.seated, m)
		} else {
			page.Members = append(page.Members, Line{Slot: slot})
		}
	}
	counted := b.counted.takeWith(whole, len(b.accounts))
	page.Counts = make([]CountLine, len(counted))
	for i, slot := range counted {
		page.Counts[i] = CountLine{slot, b.accounts[slot].records}
	}
	for _, slot := range b.fed.takeWith(whole, len(b.feeds.slots)) {
		if feed := b.feeds.at(slot); feed != nil {
			page.Feeds = append(page.Feeds, FeedLine{slot, feed.Topic, feed.read, feed.rejected})
		}
	}
	for _, clock := range b.Arrivals {
		b.Dials.unsaved.mark(clock.Slot)
	}
	for _, slot := range b.Dials.unsaved.takeWith(whole, len(b.clocks.slots)) {
		if clock := b.clocks.at(slot); clock != nil {
			page.Clocks = append(page.Clocks, clock.line())
		}
	}
	return page
}

// takeWith is take, with those of so many slots added that lie in some shards.
func (m *marks) takeWith(shards statemgr.Range, slots int) []uint32 {
	for shard := shards.From; shard < shards.To; shard++ {
		for slot := shard; slot < slots; slot += statemgr.Shards {
			m.mark(uint32(slot))
		}
	}
	return m.take()
}

// Len returns the number of lines.
func (p *Page) Len() int {
	return len(p.Members) + len(p.seated) + len(p.Counts) + len(p.Feeds) + len(p.Clocks)
}

// Encode returns the page as it is stored.
func (p *Page) Encode() ([]byte, error) {
	for _, m := range p.seated {
		line := Line{Slot: m.Slot, Feed: m.Feed.Slot, Number: m.Number, States: m.states()}
		if m.Clock != nil {
			line.Clock = m.Clock.Slot
		}
		p.Members = append(p.Members, line)
	}
	p.seated = nil
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(p)
	return data.Bytes(), err
}

// Saved is a book as a checkpoint has it. The zero Saved has no members.
type Saved struct {
	members slotTable[Line]
	counts  []pipeline.RecordCounts
	feeds   slotTable[FeedLine]
	clocks  slotTable[ClockLine]
}

// Read takes in a page, which must be later than those before.
func (s *Saved) Read(data []byte) error {
	var page Page
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&page); err != nil {
		return err
	}
	for _, line := range page.Members {
		s.members.put(line.Slot, &line)
		s.counts = reaching(s.counts, line.Slot)
	}
	for _, line := range page.Counts {
		s.counts = reaching(s.counts, line.Slot)
		s.counts[line.Slot] = line.RecordCounts
	}
	for _, line := range page.Feeds {
		s.feeds.put(line.Slot, &line)
	}
	for _, line := range page.Clocks {
		s.clocks.put(line.Slot, &line)
	}
	return nil
}

// Pasts returns what each member had, by its number.
func (s *Saved) Pasts() map[uint64]Past {
	pasts := make(map[uint64]Past, len(s.members.slots))
	for line := range s.members.all() {
		if feed := s.feeds.at(line.Feed); line.Number != 0 && feed != nil {
			past := Past{
				Slot: line.Slot, Topic: feed.Topic, States: line.States, Records: s.counts[line.Slot], Clock: s.clocks.at(line.Clock),
			}
			past.Records.Add(pipeline.RecordCounts{Read: feed.Read, Rejected: feed.Rejected})
			pasts[line.Number] = past
		}
	}
	return pasts
}

// AtCut returns a member's clock as of the last cut, and the zero line if it has none.
func (m *Member) AtCut() ClockLine {
	if m.Clock == nil {
		return ClockLine{}
	}
	return m.Clock.line()
}
