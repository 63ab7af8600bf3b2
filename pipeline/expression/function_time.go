package expression

import (
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

func timeFunctions() []function {
	t, unit, zone := param("t", record.Time), fixed("unit", record.String), zoneParameter()
	layout, since := fixed("layout", record.String), unit.or(stringConstant("second"))
	return []function{
		{"dateTrunc", takes(unit, t, zone), record.Time, "the start of the unit that holds t; a week starts on Monday",
			"TSALPS_DATE_TRUNC({unit}, {t}, {zone})", withUnit(dateTrunc)},
		{"dateAdd", takes(unit, param("n", record.Int), t, zone), record.Time,
			"t plus n units; a day past the end of a month becomes its last",
			"TSALPS_TIMESTAMPADD({unit}, {n}, {t}, {zone})", withUnit(dateAdd)},
		{"dateDiff", takes(unit, param("from", record.Time), param("to", record.Time), zone), record.Int,
			"the whole units from one time to the other",
			"TSALPS_TIMESTAMPDIFF({unit}, {from}, {to}, {zone})", withUnit(dateDiff)},
		{"duration", takes(fixed("length", record.String)), record.Float, "the seconds in a length such as `90s`, `1h30m` or `2d`",
			"{length}", duration},
		{"formatTime", takes(t, layout, zone), record.String, "t in a Go layout, such as `2006-01-02 15:04`",
			"TSALPS_DATE_FORMAT({t}, {layout}, {zone})", withLayout(formatTime)},
		{"parseTime", takes(param("s", record.String), layout, zone), record.Time,
			"s read in a Go layout, and in zone if it names none", "TSALPS_TO_TIMESTAMP({s}, {layout}, {zone})", withLayout(parseTime)},
		{"epoch", takes(t, since), record.Int, "the whole seconds, or other units up to an hour, since 1970",
			"TSALPS_EPOCH({t}, {unit})", withTick(func(tick int64) builder {
				return total(func(r row) int64 { return floorDivide(r.int(0), tick) })
			})},
		{"fromEpoch", takes(param("n", record.Int), since), record.Time, "the time n seconds, or such units, after 1970",
			"TSALPS_FROM_EPOCH({n}, {unit})", withTick(func(tick int64) builder {
				return partial(func(r row) (int64, fault) { return addTicks(0, r.int(0), tick) })
			})},
	}
}

// unit is a fixed length, or else so many days or months of a calendar.
type unit struct {
	name         string
	length       time.Duration
	days, months int
}

func (s site) unit(argument int) (unit, error) {
	units := []unit{
		{name: "nanosecond", length: 1}, {name: "microsecond", length: time.Microsecond},
		{name: "millisecond", length: time.Millisecond},
		{name: "second", length: time.Second}, {name: "minute", length: time.Minute}, {name: "hour", length: time.Hour},
		{name: "day", days: 1}, {name: "week", days: 7},
		{name: "month", months: 1}, {name: "quarter", months: 3}, {name: "year", months: 12},
	}
	var names []string
	for _, u := range units {
		if slices.Contains([]string{u.name, u.name + "s"}, s.literal(argument)) {
			return u, nil
		}
		names = append(names, u.name)
	}
	return unit{}, errorAt(s.nodes[argument], "%s", suggest.Unknown("unit", s.literal(argument), names))
}

func withUnit(build func(unit, *time.Location) builder) builder {
	return func(s site) (*term, error) {
		u, err := s.unit(0)
		if err != nil {
			return nil, err
		}
		zone, err := s.zone()
		if err != nil {
			return nil, err
		}
		return build(u, zone)(s)
	}
}

func withTick(build func(nanos int64) builder) builder {
	return func(s site) (*term, error) {
		u, err := s.unit(1)
		if err != nil {
			return nil, err
		}
		if u.length == 0 {
			return nil, errorAt(s.nodes[1], "a %s has no fixed length; use dateAdd or dateDiff", u.name)
		}
		return build(int64(u.length))(s)
	}
}

const notALayout = `%q is not a Go time layout; write 2006-01-02 15:04:05 -0700 as it should look, such as "02/01/2006 15:04"`

func withLayout(build func(layout string, zone *time.Location) builder) builder {
	return func(s site) (*term, error) {
		if !calendar.IsLayout(s.literal(1)) {
			return nil, errorAt(s.nodes[1], notALayout, s.literal(1))
		}
		zone, err := s.zone()
		if err != nil {
			return nil, err
		}
		return build(s.literal(1), zone)(s)
	}
}

func duration(s site) (*term, error) {
	length, ok := calendar.ParseDuration(s.literal(0))
	if !ok {
		return nil, errorAt(s.nodes[0], "%q is not a duration such as 500ms, 10s, 5m, 1h30m or 2d", s.literal(0))
	}
	return constant(record.Column{Type: record.Float, Floats: []float64{length.Seconds()}}), nil
}

func formatTime(layout string, zone *time.Location) builder {
	return texts(func(dst []byte, r row) ([]byte, fault) {
		return time.Unix(0, r.int(0)).In(zone).AppendFormat(dst, layout), noFault
	})
}

func parseTime(layout string, zone *time.Location) builder {
	return partial(func(r row) (int64, fault) {
		moment, err := calendar.Parse(layout, r.text(0), zone)
		if err != nil {
			return 0, notTime
		}
		return instantOf(moment)
	})
}

func instantOf(moment time.Time) (int64, fault) {
	if nanos, fits := calendar.Nanos(moment); fits {
		return nanos, noFault
	}
	return 0, timeRange
}

// timeArithmetic counts lengths of time in seconds. It returns nil for operands that it does not take.
func timeArithmetic(operator string, left, right *term) *term {
	build, s := total(subtractTimes), site{terms: []*term{left, right}, result: record.Float}
	switch {
	case operator == "+" && left.isNumber() && right.result == record.Time:
		return timeArithmetic(operator, right, left)
	case left.result != record.Time || operator != "+" && operator != "-":
		return nil
	case right.isNumber():
		sign := 1 - 2*float64(bit(operator == "-"))
		s.terms[1], s.result = toFloat(right), record.Time
		build = partial(func(r row) (int64, fault) { return addSeconds(r.int(0), sign*r.float(1)) })
	case operator != "-" || right.result != record.Time:
		return nil
	}
	t, _ := build(s) // These builders check nothing.
	return t
}

// subtractTimes allows for a gap whose nanoseconds do not fit an int64.
func subtractTimes(r row) float64 {
	to, from := r.int(0), r.int(1)
	if to < from {
		return -float64(uint64(from-to)) / 1e9
	}
	return float64(uint64(to-from)) / 1e9
}

func addSeconds(instant int64, seconds float64) (int64, fault) {
	const longerThanAnyGap = 1 << 40
	whole := math.Trunc(seconds)
	if math.Abs(whole) > longerThanAnyGap {
		return 0, timeRange
	}
	return instantOf(time.Unix(int64(whole)+instant/1e9, instant%1e9+int64(math.Round((seconds-whole)*1e9))))
}
