package expression

import (
	"math"
	"math/bits"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
)

func dateTrunc(u unit, zone *time.Location) builder {
	return func(s site) (*term, error) {
		s.terms = s.terms[1:2]
		return s.strict(func(in row, out outcome) outcome {
			clock := wallClock{zone: zone}
			var period period
			for at, instant := range in.columns[0].Ints {
				var cause fault
				if u.length > 0 {
					clock.at(instant)
					tick := int64(u.length)
					out.Ints[at], cause = addTicks(instant, -floorRemainder(instant%tick+clock.offset*1e9, tick), 1)
				} else {
					out.Ints[at], cause = period.around(clock.at(instant), u, zone)
				}
				if cause != noFault && !out.IsNull(at) {
					out.fail(at, cause)
				}
			}
			return out
		}).mayFail(), nil
	}
}

func floorRemainder(x, by int64) int64 { return x - floorDivide(x, by)*by }

// period remembers where a unit of the calendar starts, since neighbours mostly fall on the same day.
type period struct {
	known bool
	day   int64
	start int64
	cause fault
}

func (p *period) around(wall time.Time, u unit, zone *time.Location) (int64, fault) {
	if number := floorDivide(wall.Unix(), int64(calendar.Day/time.Second)); !p.known || number != p.day {
		year, month, day := wall.Date()
		if u.months > 0 {
			month, day = month-(month-1)%time.Month(u.months), 1
		} else {
			day -= daysSinceMonday(wall) % u.days
		}
		p.known, p.day = true, number
		p.start, p.cause = instantOf(calendar.StartOfDay(year, month, day, zone))
	}
	return p.start, p.cause
}

// addTicks returns instant + count*tick.
func addTicks(instant, count, tick int64) (int64, fault) {
	room, size := uint64(math.MaxInt64-instant), uint64(count)
	if count < 0 {
		room, size = uint64(max(instant, -math.MaxInt64)+math.MaxInt64), -size
	}
	if high, low := bits.Mul64(size, uint64(tick)); high != 0 || low > room {
		return 0, timeRange
	}
	return instant + count*tick, noFault
}

func dateAdd(u unit, zone *time.Location) builder {
	const moreThanAllDays = 1 << 20
	return partial(func(r row) (int64, fault) {
		switch count, instant := r.int(1), r.int(2); {
		case u.length > 0:
			return addTicks(instant, count, int64(u.length))
		case count == 0:
			return instant, noFault
		case count < -moreThanAllDays || count > moreThanAllDays:
			return 0, timeRange
		default:
			return instantOf(u.add(time.Unix(0, instant).In(zone), int(count)))
		}
	})
}

// add keeps the time of day.
func (u unit) add(t time.Time, count int) time.Time {
	year, month, day := t.Date()
	if u.months > 0 {
		month += time.Month(count * u.months)
		day = min(day, time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day())
	}
	hour, minute, second := t.Clock()
	return time.Date(year, month, day+count*u.days, hour, minute, second, t.Nanosecond(), t.Location())
}

func dateDiff(u unit, zone *time.Location) builder {
	return partial(func(r row) (int64, fault) {
		from, to, sign := r.int(1), r.int(2), int64(1)
		if to < from {
			from, to, sign = to, from, -1
		}
		if u.length == 0 {
			return sign * u.between(wallTime(from, zone), wallTime(to, zone)), noFault
		}
		count := uint64(to-from) / uint64(u.length)
		if count > math.MaxInt64 {
			return 0, overflow
		}
		return sign * int64(count), noFault
	})
}

// wallTime returns what the clocks of a zone show, as a time in UTC.
func wallTime(instant int64, zone *time.Location) time.Time {
	moment := time.Unix(0, instant).In(zone)
	_, offset := moment.Zone()
	return moment.UTC().Add(time.Duration(offset) * time.Second)
}

// between returns how often the unit can be added to from without passing to.
func (u unit) between(from, to time.Time) int64 {
	var count int
	if u.months > 0 {
		count = (12*(to.Year()-from.Year()) + int(to.Month()-from.Month())) / u.months
	} else {
		count = int((to.Unix()-from.Unix())/int64(calendar.Day/time.Second)) / u.days
	}
	if u.add(from, count).After(to) {
		count--
	}
	return int64(max(count, 0))
}
