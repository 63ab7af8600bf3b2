package format

import (
	"math"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	dateLength     = len("2006-01-02")
	minutesLength  = len("2006-01-02T15:04")
	fractionDigits = 9
)

// parseTime reads a time as nanoseconds since the epoch, dropping finer digits.
// An empty layout means the standard spellings.
func parseTime(text []byte, layout string, zone *time.Location) (int64, problem) {
	switch {
	case layout != "":
		return parseLayout(text, layout, zone)
	case len(text) >= dateLength && text[4] == '-' && text[7] == '-':
		return parseCalendar(text, zone)
	}
	return parseEpoch(text)
}

// parseEpoch reads a count of seconds, milli-, micro- or nanoseconds.
func parseEpoch(text []byte) (int64, problem) {
	if count, ok := parsePlainInt(text); ok {
		if _, nanos, most := epochUnit(count); -most <= count && count <= most {
			return count * nanos, 0
		}
		return 0, timeRange
	}
	number, ok := parseDecimal(text)
	if !ok {
		return 0, notTime
	}
	count, _ := number.scaled(0) // an overflow here is one below too
	power, _, _ := epochUnit(count)
	nanos, p := number.scaled(power)
	if p == intRange || nanos == record.NoTime {
		return 0, timeRange
	}
	return nanos, 0
}

// epochUnit tells the unit of a count by its size, which is right for any time since March 1973.
// It returns the unit's nanoseconds as a power of ten and as a number, and the largest count that fits.
func epochUnit(count int64) (power int, nanos, most int64) {
	switch size := max(count, -count); {
	case size < 1e11:
		return 9, 1e9, math.MaxInt64 / int64(1e9)
	case size < 1e14:
		return 6, 1e6, math.MaxInt64 / int64(1e6)
	case size < 1e17:
		return 3, 1e3, math.MaxInt64 / int64(1e3)
	}
	return 0, 1, math.MaxInt64
}

// parseCalendar reads a date, which may go on with a time of day, a fraction and an offset.
func parseCalendar(text []byte, zone *time.Location) (int64, problem) {
	century, year := twoDigits(text, 0), twoDigits(text, 2)
	month, day := time.Month(twoDigits(text, 5)), twoDigits(text, 8)
	if century > 99 || year > 99 {
		return 0, notTime
	}
	year += 100 * century
	if month < time.January || month > time.December || day < 1 || day > 28 && day > daysIn(year, month) {
		return 0, notTime
	}
	if len(text) == dateLength {
		return unixNanos(time.Date(year, month, day, 0, 0, 0, 0, zone))
	}
	if len(text) < minutesLength || text[10] != 'T' && text[10] != ' ' && text[10] != 't' || text[13] != ':' {
		return 0, notTime
	}
	const leapSecond = 60
	hour, minute := twoDigits(text, 11), twoDigits(text, 14)
	second, nanos, rest := cutSeconds(text[minutesLength:])
	offset, ok := 0, true
	if len(rest) > 0 {
		offset, ok = parseOffset(rest)
		zone = time.UTC
	}
	if !ok || hour > 23 || minute > 59 || second > leapSecond {
		return 0, notTime
	}
	return unixNanos(time.Date(year, month, day, hour, minute-offset, second, nanos, zone))
}

func daysIn(year int, month time.Month) int {
	return time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// twoDigits reads the number at text[at:at+2]. For other text it returns 100, too much for any part of a time.
func twoDigits(text []byte, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return 100
	}
	return int(tens)*10 + int(ones)
}

// cutSeconds reads a colon, the seconds and their fraction, if text starts with them.
func cutSeconds(text []byte) (second, nanos int, rest []byte) {
	if len(text) < len(":05") || text[0] != ':' {
		return 0, 0, text
	}
	nanos, rest = cutFraction(text[len(":05"):])
	return twoDigits(text, 1), nanos, rest
}

// cutFraction reads the fraction of a second, if text starts with one.
func cutFraction(text []byte) (nanos int, rest []byte) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigit(text[1]) {
		return 0, text
	}
	digits, rest := cutDigits(text[1:])
	digits = digits[:min(len(digits), fractionDigits)]
	return int(appendDigits(0, digits)) * int(math.Pow10(fractionDigits-len(digits))), rest
}

// parseOffset reads Z, UTC, GMT, +07, +0700 or +07:00, after an optional space, as minutes east of UTC.
func parseOffset(text []byte) (minutes int, ok bool) {
	if text[0] == ' ' {
		text = text[1:]
	}
	switch string(text) {
	case "Z", "z", "UTC", "GMT":
		return 0, true
	}
	west, digits := cutSign(text)
	switch {
	case len(digits) == len(text):
		return 0, false
	case len(digits) == len("0700"), len(digits) == len("07:00") && digits[2] == ':':
		minutes = twoDigits(digits, len(digits)-2)
	case len(digits) != len("07"):
		return 0, false
	}
	hours := twoDigits(digits, 0)
	ok = hours <= 23 && minutes <= 59
	if west {
		return -(60*hours + minutes), ok
	}
	return 60*hours + minutes, ok
}

func parseLayout(text []byte, layout string, zone *time.Location) (int64, problem) {
	moment, err := time.ParseInLocation(layout, asString(text), zone)
	if err != nil {
		return 0, notLayout
	}
	// Package time reads an abbreviation that zone does not use, such as PST in Paris, as if it were UTC.
	if found := moment.Location(); found != zone && found != time.UTC && found.String() != "GMT" &&
		!strings.Contains(layout, "-07") && !strings.Contains(layout, "Z07") {
		return 0, unknownZone
	}
	return unixNanos(moment)
}

func unixNanos(moment time.Time) (int64, problem) {
	nanos := moment.UnixNano()
	// An overflow wraps around by centuries, so the seconds no longer agree.
	if gap := nanos/1e9 - moment.Unix(); gap < 0 || gap > 1 || nanos == record.NoTime {
		return 0, timeRange
	}
	return nanos, 0
}
