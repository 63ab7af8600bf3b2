package format

import "time"

const (
	secondsPerDay = 24 * 60 * 60
	// Counting days from 1 March 1600 makes every time positive, and puts each leap day at the end of a year.
	daysToEpoch = 135_080
)

type date struct{ year, month, day int }

type clock struct{ hour, minute, second, nanos int }

func (d date) exists() bool {
	return 1 <= d.month && d.month <= 12 && 1 <= d.day && (d.day <= 28 || d.day <= daysIn(d.year, time.Month(d.month)))
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// atClock returns a time of that day, at the offset that the text spells or, if it is empty, in zone.
func (d date) atClock(c clock, offset []byte, zone *time.Location) (int64, problem) {
	const leapSecond = 60
	east, ok := 0, true
	if len(offset) > 0 {
		east, ok = parseOffset(offset)
		zone = time.UTC
	}
	if !ok || c.hour > 23 || c.minute > 59 || c.second > leapSecond {
		return 0, notTime
	}
	return d.at((c.hour*60+c.minute-east)*60+c.second, c.nanos, zone)
}

// at returns the moment at which the clocks of zone are so far past the start of that day.
func (d date) at(seconds, nanos int, zone *time.Location) (int64, problem) {
	const firstYear, lastYear = 1700, 2200 // Between these no time overflows.
	if zone != time.UTC || d.year < firstYear || d.year > lastYear || seconds > 2*secondsPerDay {
		return unixNanos(time.Date(d.year, time.Month(d.month), d.day, 0, 0, seconds, nanos, zone))
	}
	month := uint32(d.month+9) % 12 // from March
	year := uint32(d.year-1600) - month/10
	days := int64(365*year+year/4-year/100+year/400+(153*month+2)/5) + int64(d.day) - 1
	return ((days-daysToEpoch)*secondsPerDay+int64(seconds))*1e9 + int64(nanos), 0
}

// civilDate returns the date so many days after 1 March 1600.
func civilDate(days uint32) (year, month, day uint32) {
	// Counted in quarters of a day, centuries and years each have one length.
	const centuryQuarters, yearQuarters, fiveMonths = 146_097, 1461, 153
	quarters := 4*days + 3
	century, quarters := quarters/centuryQuarters, quarters%centuryQuarters|3
	year, day = 1600+100*century+quarters/yearQuarters, quarters%yearQuarters/4
	// From March on, the lengths of the months repeat after five.
	month, day = (5*day+2)/fiveMonths+3, (5*day+2)%fiveMonths/5+1
	nextYear := month / 13
	return year + nextYear, month - 12*nextYear, day
}
