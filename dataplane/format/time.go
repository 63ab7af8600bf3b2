package format

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/calendar"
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
	switch layout {
	case "", pipeline.DayFirst, pipeline.MonthFirst:
	case pipeline.Seconds:
		return parseCount(text, 9)
	case pipeline.Milliseconds:
		return parseCount(text, 6)
	case pipeline.Microseconds:
		return parseCount(text, 3)
	case pipeline.Nanoseconds:
		return parseCount(text, 0)
	case pipeline.Spreadsheet:
		return parseSerial(text, zone)
	default:
		return parseLayout(text, layout, zone)
	}
	var (
		nanos int64
		p     problem
	)
	if len(text) >= dateLength && text[4] == '-' && text[7] == '-' {
		nanos, p = parseCalendar(text, zone)
	} else {
		nanos, p = parseEpoch(text)
	}
	if p == notTime {
		return parseTyped(text, layout, zone)
	}
	return nanos, p
}

// parseEpoch reads a count of seconds, milli-, micro- or nanoseconds.
func parseEpoch(text []byte) (int64, problem) {
	if count, ok := parsePlainInt(text); ok {
		return epochNanos(count)
	}
	number, ok := parseDecimal(text)
	if !ok {
		return 0, notTime
	}
	count, _ := number.scaled(0) // an overflow here is one below too
	power, _, _ := epochUnit(count)
	return parseCount(text, power)
}

// compactDate is the spelling of a date that is also a valid count of seconds.
const compactDate = "20060102"

// spellsDate reports whether the digits of a count are also a date from 1900 to 2199.
func spellsDate(count int64) bool {
	return 1900_00_00 < count && count < 2200_00_00 && date{int(count / 1e4), int(count / 100 % 100), int(count % 100)}.exists()
}

func isCompactDate(text []byte) bool {
	count, err := strconv.ParseInt(string(text), 10, 64)
	return err == nil && len(text) == len(compactDate) && spellsDate(count)
}

func epochNanos(count int64) (int64, problem) {
	if spellsDate(count) {
		return 0, dateOrCount
	}
	if _, nanos, most := epochUnit(count); -most <= count && count <= most {
		return count * nanos, 0
	}
	return 0, timeRange
}

// parseCount reads a count since the epoch, whose unit is ten to the power nanoseconds.
func parseCount(text []byte, power int) (int64, problem) {
	number, ok := parseDecimal(text)
	if !ok {
		return 0, notLayout
	}
	nanos, p := number.scaled(power)
	if p == intRange || nanos == record.NoTime {
		return 0, timeRange
	}
	return nanos, 0
}

// parseSerial reads a spreadsheet's count of days to the millisecond, which is all that it holds.
func parseSerial(text []byte, zone *time.Location) (int64, problem) {
	const lastSerial = 1e6
	days, p := parseFloat(text)
	if p != 0 || days < 0 || days > lastSerial {
		return 0, notLayout
	}
	millis := int(math.Round(days * secondsPerDay * 1000))
	return date{1899, 12, 30}.at(millis/1000, millis%1000*1e6, zone)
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
	day := date{100*century + year, twoDigits(text, 5), twoDigits(text, 8)}
	switch {
	case century > 99 || year > 99 || !day.exists():
		return 0, notTime
	case len(text) == dateLength:
		return day.at(0, 0, zone)
	case len(text) < minutesLength || text[10] != 'T' && text[10] != ' ' && text[10] != 't' || text[13] != ':':
		return 0, notTime
	}
	second, nanos, rest := cutSeconds(text[minutesLength:])
	return day.atClock(clock{twoDigits(text, 11), twoDigits(text, 14), second, nanos}, rest, zone)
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
	switch moment, err := calendar.Parse(layout, asString(text), zone); {
	case err == nil:
		return unixNanos(moment)
	case errors.Is(err, calendar.ErrAbbreviation):
		return 0, unknownZone
	}
	return 0, notLayout
}

func unixNanos(moment time.Time) (int64, problem) {
	if nanos, ok := calendar.Nanos(moment); ok {
		return nanos, 0
	}
	return 0, timeRange
}
