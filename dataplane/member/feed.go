package member

import (
	"slices"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/match"
	"github.com/tsalps/tsalps/pipeline"
)

// Reading is one way to decode the source, with the index of the members that decode it so.
type Reading struct {
	Decoding string
	Read     *pipeline.Read
	Decoder  format.Decoder
	Index    *match.Index
	// Whole is the one feed of a source that has no topics.
	Whole   *Feed
	members int
}

// Feed is the input that some members would have alone: the records of one topic filter, or all, in one reading.
type Feed struct {
	Slot    uint32
	Reading *Reading
	Topic   string
	// Clocks are those that go by the times of a topic filter's records.
	Clocks []*Clock
	// Keepers counts the members that store their rejects.
	Keepers, members int
	// read and rejected are the lead's counts. A member's are ahead of these, or behind, by what its account says.
	read, rejected int64
}

// Gone reports whether the reading has left its table.
func (r *Reading) Gone() bool { return r.members == 0 }

// Feed returns the one in a slot.
func (t *Table) Feed(slot uint32) *Feed { return t.feeds.at(slot) }

// Reading returns the one that decodes in some way, or nil.
func (t *Table) Reading(decoding string) *Reading {
	if at := slices.IndexFunc(t.Readings, func(r *Reading) bool { return r.Decoding == decoding }); at >= 0 {
		return t.Readings[at]
	}
	return nil
}

// feedFor returns the slot of the feed that a member belongs to, which is vacant if there is none yet.
func (t *Table) feedFor(m *pipeline.Member) uint32 {
	reading := t.Reading(m.Shape.Decoding)
	if reading != nil && reading.Whole != nil {
		return reading.Whole.Slot
	}
	for _, feed := range t.feedsOn(m.Topic) {
		if feed.Reading == reading {
			return feed.Slot
		}
	}
	return t.feeds.vacancy()
}

func (t *Table) feedsOn(filter string) []*Feed {
	feeds, _ := t.Topics.Get(filter)
	return feeds
}

func (t *Table) joinFeed(m *Member, slot uint32) {
	if m.Feed = t.feeds.at(slot); m.Feed == nil {
		m.Feed = t.newFeed(m, slot)
	}
	m.Feed.members++
	if m.Feed.Reading.members++; m.Keeps() {
		m.Feed.Keepers++
	}
}

func (t *Table) newFeed(m *Member, slot uint32) *Feed {
	feed := &Feed{Slot: slot, Reading: t.Reading(m.Shape.Decoding), Topic: m.Topic}
	if t.feeds.put(slot, feed); feed.Reading == nil {
		feed.Reading = &Reading{
			Decoding: m.Shape.Decoding, Read: m.Shape.Read, Decoder: format.NewDecoder(m.Shape.Read), Index: match.New(),
		}
		t.Readings = append(t.Readings, feed.Reading)
	}
	if feed.Topic == "" {
		feed.Reading.Whole = feed
	} else {
		t.Topics.Put(feed.Topic, append(t.feedsOn(feed.Topic), feed))
	}
	return feed
}

func (t *Table) leaveFeed(m *Member, refit *Refit) {
	feed := m.Feed
	if feed.Reading.members--; feed.Reading.Gone() {
		t.Readings, refit.Dropped = without(t.Readings, feed.Reading), true
	}
	if m.Keeps() {
		feed.Keepers--
	}
	if feed.members--; feed.members > 0 {
		return
	}
	if t.feeds.put(feed.Slot, nil); feed.Topic == "" {
		return
	}
	if others := without(t.feedsOn(feed.Topic), feed); len(others) > 0 {
		t.Topics.Put(feed.Topic, others)
	} else {
		t.Topics.Delete(feed.Topic)
	}
}

func without[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(items, func(other T) bool { return other == item })
}
