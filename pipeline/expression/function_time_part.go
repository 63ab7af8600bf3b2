package expression

import (
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/record"
)

func zoneParameter() parameter { return fixed("zone", record.String).or(stringConstant("UTC")) }

func timeParts() []function {
	part := func(name, help, field string, of func(time.Time) int) function {
		return function{
			name, takes(param("t", record.Time), zoneParameter()), record.Int, help,
			"TSALPS_EXTRACT('" + field + "', {t}, {zone})", small(timePart(of)),
		}
	}
	return []function{
		part("year", "the year", "YEAR", time.Time.Year),
		part("quarter", "1 to 4", "QUARTER", func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		part("month", "1 to 12", "MONTH", func(t time.Time) int { return int(t.Month()) }),
		part("week", "the ISO week, 1 to 53", "WEEK", func(t time.Time) int {
			_, week := t.ISOWeek()
			return week
		}),
		part("day", "the day of the month", "DAY", time.Time.Day),
		part("weekday", "1 for Monday to 7 for Sunday", "ISODOW", func(t time.Time) int { return daysSinceMonday(t) + 1 }),
		part("dayOfYear", "1 to 366", "DOY", time.Time.YearDay),
		part("hour", "0 to 23", "HOUR", time.Time.Hour),
		part("minute", "0 to 59", "MINUTE", time.Time.Minute),
		part("second", "0 to 59", "SECOND", time.Time.Second),
	}
}

func daysSinceMonday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// zone returns the zone that a call's last argument names.
func (s site) zone() (*time.Location, error) {
	last := len(s.terms) - 1
	zone, err := calendar.Zone(s.literal(last))
	if err != nil {
		return nil, errorAt(s.nodes[last], "%v", err)
	}
	return zone, nil
}

func timePart(of func(time.Time) int) builder {
	return func(s site) (*term, error) {
		zone, err := s.zone()
		if err != nil {
			return nil, err
		}
		return columnwise(func(times record.Column, arena *record.Arena) record.Column {
			parts, clock := record.NewColumn(record.Int, len(times.Ints), arena), wallClock{zone: zone}
			for row, instant := range times.Ints {
				parts.Ints[row] = int64(of(clock.at(instant)))
			}
			return parts
		})(s)
	}
}

// wallClock remembers a zone's offset until that changes, since finding it takes a search.
type wallClock struct {
	zone *time.Location
	// offset holds in [from, to). All are in seconds.
	from, to, offset int64
}

// at returns what the clocks show, to the second, as a time in UTC.
func (c *wallClock) at(instant int64) time.Time {
	second := floorDivide(instant, int64(time.Second))
	if second < c.from || second >= c.to {
		c.find(second)
	}
	return time.Unix(second+c.offset, 0).UTC()
}

func (c *wallClock) find(second int64) {
	moment := time.Unix(second, 0).In(c.zone)
	from, to := moment.ZoneBounds()
	_, offset := moment.Zone()
	if c.from, c.to, c.offset = from.Unix(), to.Unix(), int64(offset); to.IsZero() {
		c.to = math.MaxInt64
	}
}

func floorDivide(x, by int64) int64 { return x/by + x%by>>63 }
