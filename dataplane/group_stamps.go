package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline/record"
)

// chunkStamps is the times of a chunk's records for each clock that goes by them, and then their watermarks.
type chunkStamps struct {
	clocks            []stampedClock
	times, watermarks []int64
	// rows matches times. stretches says, by the slot of a clock, which part of them is its own.
	rows      []uint32
	stretches []record.Span
}

func (s *chunkStamps) emptied() chunkStamps {
	return chunkStamps{clocks: s.clocks[:0], times: s.times[:0], rows: s.rows[:0], stretches: s.stretches}
}

// add lists some rows of a batch, which rise.
func (s *chunkStamps) add(clock *member.Clock, batch *record.Batch, rows []uint32) {
	if lacking := int(clock.Slot) + 1 - len(s.stretches); lacking > 0 {
		s.stretches = append(s.stretches, make([]record.Span, lacking)...)
	}
	s.stretches[clock.Slot] = record.Span{Start: uint32(len(s.rows)), End: uint32(len(s.rows) + len(rows))}
	s.clocks, s.rows = append(s.clocks, stampedClock{clock.Slot, len(rows)}), append(s.rows, rows...)
	for _, row := range rows {
		s.times = append(s.times, timeOf(batch, clock.Time, row))
	}
}

// watermark returns that which a row met on a clock.
func (s *chunkStamps) watermark(clock *member.Clock, row uint32) int64 {
	stretch := s.stretches[clock.Slot]
	at := int(row)
	if clock.Topic != "" {
		at, _ = slices.BinarySearch(s.rows[stretch.Start:stretch.End], row)
	}
	return s.watermarks[int(stretch.Start)+at]
}

// timeOf is eventTimes for one row.
func timeOf(batch *record.Batch, field int, row uint32) int64 {
	switch {
	case field < 0:
		return batch.Arrival.UnixNano()
	case batch.Columns[field].IsNull(int(row)):
		return record.NoTime
	default:
		return batch.Columns[field].Ints[row]
	}
}

// stamp gets the chunk's watermarks, notes its activity for the steps that listen, and reports whether the job still runs.
func (r *runner) stamp() (running bool) {
	in, arena := &r.chunk, r.task.arena
	for _, clock := range r.table.Broad {
		batch := &r.decodingOf(r.table.Reading(clock.Decoding)).batch
		rows := arena.Indexes(batch.Rows)
		for row := range rows {
			rows[row] = uint32(row)
		}
		in.stamps.add(clock, batch, rows)
	}
	if in.Turn != 0 {
		if in.stamps.watermarks, running = r.task.stamp(in.Message, in.stamps.times, in.stamps.clocks); !running {
			return false
		}
	}
	for _, clock := range r.table.Broad {
		if stretch := in.stamps.stretches[clock.Slot]; len(clock.Ears) > 0 {
			stamped := record.Batch{Rows: stretch.Len(), Times: in.stamps.times[stretch.Start:stretch.End]}
			if in.Turn != 0 {
				stamped.Watermarks = in.stamps.watermarks[stretch.Start:stretch.End]
			}
			r.tally.Activity(clock).Note(&stamped, arena)
		}
	}
	for _, clock := range r.table.Arrivals {
		if len(clock.Ears) > 0 {
			arrived := record.Batch{Rows: int(in.Records), Arrival: time.Unix(0, max(in.Batch.Arrival.UnixNano(), clock.Origin))}
			arrived.Times = eventTimes(&arrived, -1, arena)
			r.tally.Activity(clock).Note(&arrived, arena)
		}
	}
	return true
}

// date gives each row the time of its record, and the watermark that it met on its member's clock.
func (r *runner) date(shape *member.Shape, rows *record.Batch) {
	in, arena := &r.chunk, r.task.arena
	rows.Times = arena.Ints(rows.Rows)
	for row, line := range rows.Lines {
		rows.Times[row] = timeOf(&in.current.batch, shape.Read.Time, in.current.rows[line])
	}
	isAhead := func(clock *member.Clock) bool { return clock.Origin > in.Batch.Arrival.UnixNano() }
	switch byArrival := shape.Read.Time < 0; {
	case !shape.Timed():
	case byArrival && slices.ContainsFunc(r.table.Arrivals, isAhead):
		for row, slot := range member.OwnersOf(rows) {
			rows.Times[row] = max(rows.Times[row], r.table.At(slot).Clock.Origin)
		}
	case !byArrival && in.Turn != 0:
		rows.Watermarks = arena.Ints(rows.Rows)
		for row, slot := range member.OwnersOf(rows) {
			rows.Watermarks[row] = in.stamps.watermark(r.table.At(slot).Clock, in.current.rows[rows.Lines[row]])
		}
	}
}
