package member

import (
	"time"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
)

// Tally is what some tasks have done for members since the last barrier.
type Tally struct {
	Members, Feeds []Count
	Activity       []Activity
	// Longest is the most time that was charged at one go.
	Longest time.Duration
}

// Count is the part of a Tally for one member or feed.
type Count struct {
	Slot uint32
	pipeline.RecordCounts
	Busy time.Duration
}

// Activity is when the records were that a clock with ears has seen.
type Activity struct {
	Clock    uint32
	Activity step.Activity
}

// Add takes over another tally.
func (t *Tally) Add(other Tally) {
	t.Members, t.Feeds = joined(t.Members, other.Members), joined(t.Feeds, other.Feeds)
	t.Activity, t.Longest = joined(t.Activity, other.Activity), max(t.Longest, other.Longest)
}

// joined copies only the shorter of two lists, whose order is of no matter.
func joined[T any](a, b []T) []T {
	if len(a) < len(b) {
		a, b = b, a
	}
	return append(a, b...)
}

// Tallier keeps a Tally for one task.
type Tallier struct {
	members, feeds counter
	activity       []Activity
	longest        time.Duration
}

// counter lists counts in the order in which their slots came.
type counter struct {
	counts []Count
	// places has, by slot, the position in counts, if the count there is for that slot.
	places []uint32
	// earlier is the length of the last list, which the next is likely to have too.
	earlier int
}

func (c *counter) of(slot uint32) *Count {
	c.places = reaching(c.places, slot)
	if place := c.places[slot]; int(place) < len(c.counts) && c.counts[place].Slot == slot {
		return &c.counts[place]
	}
	if c.counts == nil {
		c.counts = make([]Count, 0, c.earlier+c.earlier/4+1)
	}
	c.places[slot], c.counts = uint32(len(c.counts)), append(c.counts, Count{Slot: slot})
	return &c.counts[len(c.counts)-1]
}

func (c *counter) take() (counts []Count) {
	counts, c.counts, c.earlier = c.counts, nil, len(c.counts)
	return counts
}

// Member returns the count of the member whose slot is the low half of key. It is good until the next call.
func (t *Tallier) Member(key int64) *Count { return t.members.of(uint32(key)) }

// Feed is Member for a feed.
func (t *Tallier) Feed(feed *Feed) *Count { return t.feeds.of(feed.Slot) }

// Charge divides some time evenly among rows, given their members.
func (t *Tallier) Charge(keys []int64, elapsed time.Duration) {
	if len(keys) == 0 {
		return
	}
	share := elapsed / time.Duration(len(keys))
	t.longest = max(t.longest, elapsed)
	for _, key := range keys {
		t.Member(key).Busy += share
	}
}

// Activity returns where to note the records that a clock sees.
func (t *Tallier) Activity(clock *Clock) *step.Activity {
	for i := range t.activity {
		if t.activity[i].Clock == clock.Slot {
			return &t.activity[i].Activity
		}
	}
	t.activity = append(t.activity, Activity{Clock: clock.Slot})
	return &t.activity[len(t.activity)-1].Activity
}

// Take returns the tally, and starts the next.
func (t *Tallier) Take() Tally {
	taken := Tally{Members: t.members.take(), Feeds: t.feeds.take(), Activity: t.activity, Longest: t.longest}
	t.activity, t.longest = nil, 0
	return taken
}
