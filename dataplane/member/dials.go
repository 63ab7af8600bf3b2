package member

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/eventtime"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// Dials moves the watermarks of a group's clocks, on the lead. Its caller keeps the order of the source, and a lock.
type Dials struct {
	table *Table
	// moved are the clocks whose watermark has moved since the last barrier, and
	// turned those whose dials have since the last cut. unsaved are those that the next page has to have.
	moved, turned, unsaved marks
	// arrived is the watermark by arrival.
	arrived int64
	// partitions and trusted are what the source has told so far, for the dials that are made later.
	partitions sourcePartitions
	trusted    bool
}

// Arrived returns the watermark by arrival.
func (d *Dials) Arrived() int64 { return d.arrived }

// Arrive moves the watermark by arrival, if that is forward.
func (d *Dials) Arrive(watermark int64) { d.arrived = max(d.arrived, watermark) }

// Moved reports whether a watermark by event time has moved since the last barrier.
func (d *Dials) Moved() bool { return len(d.moved.slots) > 0 }

// Stamp follows the times of some records for one clock, and fills in the watermark that each met.
// A stream that has been silent for longer than idle has rested meanwhile.
func (d *Dials) Stamp(slot uint32, run *eventtime.Run, times, watermarks []int64, idle time.Duration) {
	clock := d.table.clocks.at(slot)
	if clock.Topic != "" && !clock.heard.IsZero() && run.Arrival.Sub(clock.heard) >= idle {
		// No news tells of the silence of one topic, which matters only to the record that ends it.
		clock.dial.Rest(run.Partition, clock.heard.Add(idle), clock.published)
		d.publish(clock)
	}
	for row := range watermarks {
		watermarks[row] = clock.published
	}
	clock.dial.Observe(run, times, watermarks)
	clock.heard = run.Arrival
	d.publish(clock)
}

// Note says that a partition has had records.
func (d *Dials) Note(id int, name string) { d.partitions[id] = partition{name: name} }

// Wake has the watermarks wait for a partition.
func (d *Dials) Wake(id int, name string) {
	d.Note(id, name)
	d.tell(func(clock *Clock) { clock.dial.Wake(id, name) })
}

// Rest marks a partition idle.
func (d *Dials) Rest(id int, now time.Time) {
	d.partitions.rest(id)
	d.tell(func(clock *Clock) { clock.dial.Rest(id, now, clock.published) })
}

// TrustIdle stops the wait for the partitions that were idle at the checkpoint.
func (d *Dials) TrustIdle() {
	d.trusted = true
	d.tell(func(clock *Clock) { clock.dial.TrustIdle() })
}

// tell gives news of the source to the clocks that follow all of it.
func (d *Dials) tell(news func(*Clock)) {
	for _, clock := range d.table.Broad {
		news(clock)
		d.publish(clock)
	}
}

// Wait reports whether the passing of time can move a watermark, with no further record.
func (d *Dials) Wait() bool {
	return len(d.table.Arrivals) > 0 || slices.ContainsFunc(d.table.Broad, func(clock *Clock) bool { return clock.dial.Waits() })
}

func (d *Dials) publish(clock *Clock) {
	d.turned.mark(clock.Slot)
	if reach := clock.dial.Reach(); clock.dial.Started() && min(reach.Least, reach.Furthest) > clock.published {
		clock.published = min(reach.Least, reach.Furthest)
		d.moved.mark(clock.Slot)
	}
}

// FarAhead returns, in order, the partitions for which no clock waits.
func (d *Dials) FarAhead() (ahead []int) {
	for i, clock := range d.table.Broad {
		if own := clock.dial.FarAhead(clock.published); i == 0 {
			ahead = own
		} else {
			ahead = slices.DeleteFunc(ahead, func(partition int) bool { return !slices.Contains(own, partition) })
		}
	}
	return ahead
}

// Save notes the dials as they stand at a cut.
func (d *Dials) Save() {
	for _, slot := range d.turned.take() {
		if clock := d.table.clocks.at(slot); clock != nil && !clock.ByArrival() {
			if saved := clock.dial.Saved(); !maps.Equal(saved, clock.atCut) {
				clock.atCut = saved
				d.unsaved.mark(slot)
			}
		}
	}
}

// Ticks returns how far a barrier that starts now can take the clocks.
func (d *Dials) Ticks() (ticks []Tick) {
	for _, clock := range d.table.Arrivals {
		ticks = append(ticks, Tick{Clock: clock.Slot, Closed: max(clock.Closed, d.arrived)})
	}
	for _, clock := range d.table.Broad {
		ticks = append(ticks, Tick{Clock: clock.Slot, Closed: clock.published})
	}
	for _, slot := range d.moved.take() {
		if clock := d.table.clocks.at(slot); clock != nil && !clock.ByArrival() {
			if d.unsaved.mark(slot); clock.Topic != "" {
				ticks = append(ticks, Tick{Clock: slot, Closed: clock.published})
			}
		}
	}
	return ticks
}

// Hear gives the ears what tasks have noted.
func (d *Dials) Hear(noted []Activity, now time.Time) {
	for _, activity := range noted {
		for _, ear := range d.table.clocks.at(activity.Clock).Ears {
			ear.Pulse.Hear(&step.Schedule{Patience: ear.Patience}, activity.Activity, now)
		}
		d.unsaved.mark(activity.Clock)
	}
}

// Inform adds to some ticks what the ears of their clocks have to tell. held reports whether a member's rows are kept back.
func (d *Dials) Inform(ticks []Tick, ended bool, now time.Time, held func(*Member) bool) {
	spokesman := sync.OnceValues(func() (*Member, *Use) { return d.table.spokesman(held) })
	for i := range ticks {
		tick, clock := &ticks[i], d.table.clocks.at(ticks[i].Clock)
		for _, ear := range clock.Ears {
			from, to := step.Shift(clock.Closed, -ear.Behind), step.Shift(tick.Closed, -ear.Behind)
			if ended {
				to = statemgr.End
			}
			heard := ear.Pulse.Tell(&step.Schedule{Patience: ear.Patience}, from, to, now)
			if len(heard.News) > 0 {
				d.unsaved.mark(clock.Slot)
				if m, use := spokesman(); m.Clock == clock && use.Kind.Hearing() == ear.Hearing {
					heard.Member = m.Key(use)
				} else {
					heard.News = nil
				}
			}
			tick.Heard = append(tick.Heard, Tidings{ear.Hearing, heard})
		}
	}
}

// spokesman returns the one step that writes the news of the source for the whole group. It is the first of those with
// the least patience, which see every outage that any other does. One whose rows are held back is the last resort.
func (t *Table) spokesman(held func(*Member) bool) (member *Member, use *Use) {
	for m := range t.All() {
		for _, own := range m.Shape.Uses {
			if own.Kind.Patience == 0 {
				continue
			}
			if member == nil || held(member) && !held(m) || held(member) == held(m) && own.Kind.Patience < use.Kind.Patience {
				member, use = m, own
			}
		}
	}
	return member, use
}

// set gives a new clock the past that it goes on from.
func (d *Dials) set(clock *Clock, past *ClockLine, foreign bool) {
	if d.unsaved.mark(clock.Slot); past == nil {
		past = &ClockLine{Closed: record.NoTime}
	}
	if clock.published = past.Closed; clock.ByArrival() {
		if !clock.isAhead() {
			d.Arrive(past.Closed)
		}
		return
	}
	partitions := past.Partitions
	if foreign {
		partitions = d.partitions.renumbered(partitions)
	}
	if clock.dial, clock.atCut = eventtime.NewDial(clock.Lateness, partitions), partitions; clock.Topic == "" {
		// The source does not repeat its news.
		if d.partitions.brief(clock.dial, partitions, clock.published); d.trusted {
			clock.dial.TrustIdle()
		}
		clock.atCut = clock.dial.Saved()
	}
	d.publish(clock)
}

// recall gives a member's ears that have heard nothing yet what those of its earlier clock had. After
// an edit of its patience, the nearest does: else the end of an outage would find all its keys silent.
func (m *Member) recall(past *ClockLine) {
	if m.Clock == nil || past == nil || len(past.Ears) == 0 {
		return
	}
	for _, use := range m.Shape.Uses {
		ear := m.Clock.earFor(use.Kind.Hearing())
		if ear == nil || len(ear.Pulse.Recent) > 0 {
			continue
		}
		gap := func(saved Ear) time.Duration {
			if (saved.Patience == 0) != (ear.Patience == 0) {
				return math.MaxInt64
			}
			return (saved.Patience - ear.Patience).Abs() + (saved.Behind - ear.Behind).Abs()
		}
		nearest := slices.MinFunc(past.Ears, func(a, b Ear) int { return cmp.Compare(gap(a), gap(b)) })
		if gap(nearest) < math.MaxInt64 {
			ear.Pulse = nearest.Pulse
		}
	}
}

// line returns a clock as of the last cut.
func (c *Clock) line() ClockLine {
	line := ClockLine{Slot: c.Slot, Closed: c.Closed, Partitions: c.atCut}
	for _, ear := range c.Ears {
		line.Ears = append(line.Ears, *ear)
	}
	return line
}
