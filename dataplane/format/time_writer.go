package format

import (
	"bytes"
	"encoding/binary"
	"strconv"
)

const (
	secondsPerDay = 24 * 60 * 60
	timePattern   = "0000-00-00T00:00:00Z"
)

// timeWriter gives the text of time.RFC3339Nano in UTC, several times faster.
// It remembers the last date, which the next time usually shares. The zero timeWriter is ready.
type timeWriter struct {
	days uint32
	date [dateLength]byte
}

func (w *timeWriter) appendTime(dst []byte, nanos int64) []byte {
	// Counting from 1 March 1600 makes every time positive, and puts each leap day at the end of a year.
	const daysToEpoch = 135_080
	seconds, fraction := nanos/1e9, nanos%1e9
	if fraction < 0 {
		seconds, fraction = seconds-1, fraction+1e9
	}
	elapsed := uint64(seconds + daysToEpoch*secondsPerDay)
	days, clock := uint32(elapsed/secondsPerDay), uint32(elapsed%secondsPerDay)
	if days != w.days {
		w.setDate(days)
	}
	dst = append(dst, timePattern...)
	text := dst[len(dst)-len(timePattern):]
	*(*[dateLength]byte)(text) = w.date
	putTwoDigits(text[11:], clock/3600)
	putTwoDigits(text[14:], clock/60%60)
	putTwoDigits(text[17:], clock%60)
	if fraction == 0 {
		return dst
	}
	// A leading 1 keeps the fraction's zeros, and then gives way to the point.
	point := len(dst) - 1
	dst = strconv.AppendInt(dst[:point], 1e9+fraction, 10)
	dst[point] = '.'
	return append(bytes.TrimRight(dst, "0"), 'Z')
}

func (w *timeWriter) setDate(days uint32) {
	year, month, day := civilDate(days)
	w.days = days
	copy(w.date[:], timePattern)
	putTwoDigits(w.date[0:], year/100)
	putTwoDigits(w.date[2:], year%100)
	putTwoDigits(w.date[5:], month)
	putTwoDigits(w.date[8:], day)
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

func putTwoDigits(dst []byte, value uint32) {
	tens := value * 103 >> 10 // value/10, for a value below 100
	binary.LittleEndian.PutUint16(dst, uint16(tens|(value-10*tens)<<8)|'0'|'0'<<8)
}
