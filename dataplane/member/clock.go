package member

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/step"
)

// Clock is the watermark that some members would each have alone.
type Clock struct {
	Slot uint32
	Timing
	// Closed is the watermark as of the last barrier, and Before as of the one before that.
	Before, Closed int64
	// Origin is the watermark that it began with. On a clock by arrival no record is dated
	// earlier, which matters only if it goes on from event times that lay in the future.
	Origin int64
	// Ears follow the activity of the source for the steps that listen to it. A topic filter's clock has none.
	Ears    []*Ear
	members int

	// The rest is the lead's.

	dial      *eventtime.Dial
	published int64
	// heard is when the last record arrived, and atCut the dial as of the last checkpoint.
	heard time.Time
	atCut map[int]eventtime.Partition
}

// Timing is what a clock goes by. Members with equal timings share a clock, unless an edit has left their state at another time.
type Timing struct {
	// Time is the position of the event time in what Decoding gives. It is -1, and the rest is empty, for arrival.
	Decoding string
	Time     int
	Lateness time.Duration
	// Topic is empty for a clock that follows the whole source.
	Topic string
}

// Ear is the pulse of a source, for the steps that agree in how they listen.
type Ear struct {
	Hearing
	Pulse     step.Pulse
	listeners int
}

// Hearing is how a kind listens to its source.
type Hearing struct{ Patience, Behind time.Duration }

// Tick is a move of a clock at a barrier, with what its ears have heard.
type Tick struct {
	Clock  uint32
	Closed int64
	Heard  []Tidings
}

// Tidings is what an ear tells a turn.
type Tidings struct {
	Hearing
	step.Heard
}

// Hearing returns how the kind listens, if it does.
func (k *Kind) Hearing() Hearing { return Hearing{k.Patience, k.Behind} }

// ByArrival reports whether the clock goes by when records arrive, and not by what they say.
func (t *Timing) ByArrival() bool { return t.Time < 0 }

// isAhead reports whether the clock goes by arrival, and the present has yet to reach it.
func (c *Clock) isAhead() bool { return c.ByArrival() && c.Origin > time.Now().UnixNano() }

// Timed reports whether any step has a use for a clock.
func (s *Shape) Timed() bool {
	return slices.ContainsFunc(s.Uses, func(use *Use) bool { return use.Kind.timed() })
}

// timing returns what the members of a shape on some topic filter go by, if they are timed.
func (s *Shape) timing(topic string) (timing Timing, timed bool) {
	if !s.Timed() {
		return Timing{}, false
	}
	if s.Read.Time < 0 {
		return Timing{Time: -1}, true
	}
	if slices.ContainsFunc(s.Uses, func(use *Use) bool { return use.Kind.Patience > 0 }) {
		// The time of a device that has fallen silent stands still, so its silence shows only by that of the others.
		topic = ""
	}
	return Timing{s.Decoding, s.Read.Time, s.Read.Lateness, topic}, true
}

// Clock returns the one in a slot.
func (t *Table) Clock(slot uint32) *Clock { return t.clocks.at(slot) }

// Stamps reports whether any clock goes by the times in the records.
func (t *Table) Stamps() bool { return t.stamping > 0 }

// Advance moves the clocks for a barrier's turn.
func (t *Table) Advance(ticks []Tick) {
	for _, clock := range t.advanced {
		clock.Before = clock.Closed
	}
	clear(t.advanced)
	t.advanced = t.advanced[:0]
	for _, tick := range ticks {
		clock := t.clocks.at(tick.Clock)
		clock.Closed, t.advanced = tick.Closed, append(t.advanced, clock)
	}
}

// listOf returns the list that has a member's clock.
func (t *Table) listOf(m *Member) *[]*Clock {
	switch {
	case m.Clock.ByArrival():
		return &t.Arrivals
	case m.Clock.Topic == "":
		return &t.Broad
	default:
		return &m.Feed.Clocks
	}
}

func (t *Table) joinClock(m *Member, seat *Seat) {
	if seat.Clock == 0 {
		return
	}
	if m.Clock = t.clocks.at(seat.Clock); m.Clock == nil {
		timing, _ := m.Shape.timing(m.Topic)
		m.Clock = &Clock{Slot: seat.Clock, Timing: timing, Origin: seat.Closed, Before: seat.Closed, Closed: seat.Closed}
		t.clocks.put(seat.Clock, m.Clock)
		list := t.listOf(m)
		if *list = append(*list, m.Clock); !timing.ByArrival() {
			t.stamping++
		}
	}
	m.Clock.members++
	m.listen(1)
}

func (t *Table) leaveClock(m *Member) {
	if m.Clock == nil {
		return
	}
	m.listen(-1)
	if m.Clock.members--; m.Clock.members > 0 {
		return
	}
	t.clocks.put(m.Clock.Slot, nil)
	list := t.listOf(m)
	if *list = without(*list, m.Clock); !m.Clock.ByArrival() {
		t.stamping--
	}
}

// listen counts the member's steps in or out of its clock's ears.
func (m *Member) listen(count int) {
	for _, use := range m.Shape.Uses {
		if !use.Kind.Listens || m.Clock.Topic != "" {
			continue
		}
		ear := m.Clock.earFor(use.Kind.Hearing())
		if ear == nil {
			ear = &Ear{Hearing: use.Kind.Hearing()}
			m.Clock.Ears = append(m.Clock.Ears, ear)
		}
		if ear.listeners += count; ear.listeners == 0 {
			m.Clock.Ears = without(m.Clock.Ears, ear)
		}
	}
}

func (c *Clock) earFor(hearing Hearing) *Ear {
	if at := slices.IndexFunc(c.Ears, func(ear *Ear) bool { return ear.Hearing == hearing }); at >= 0 {
		return c.Ears[at]
	}
	return nil
}
