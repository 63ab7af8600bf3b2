// Package calendar reads zones, layouts and durations as users write them, and finds where local days start.
package calendar

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A container, or a small machine, may have no zones of its own.
)

const (
	// Day is the unit "d" of a duration.
	Day = 24 * time.Hour
	// MaxDuration is the longest that ParseDuration takes.
	MaxDuration = 3650 * Day
)

// ErrAbbreviation says that a time names its zone by letters that the expected zone does not use.
var ErrAbbreviation = errors.New("unknown zone abbreviation")

// Zone returns the zone with a name, or with a fixed offset.
func Zone(name string) (*time.Location, error) {
	if fixed, err := time.Parse("-07:00", name); err == nil {
		_, offset := fixed.Zone()
		return time.FixedZone(name, offset), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf(`unknown zone %q; write a name such as "Europe/Berlin", or an offset such as "+02:00"`, name)
	}
	return zone, nil
}

// IsLayout reports whether text spells some part of a time. If not, it is most likely in another notation than Go's.
func IsLayout(text string) bool {
	return time.Date(1999, time.November, 28, 10, 37, 48, 0, time.UTC).Format(text) != text
}

// MixesNotations reports whether a layout has a part such as HH or %d, or shows another year than Go's 2006.
func MixesNotations(layout string) bool {
	parts := regexp.MustCompile(`\b(19|20)\d\d\b|%[a-zA-Z]|(\b|T)(YYYY|yyyy|MM|DD|dd|HH|hh|mm|ss)\b`)
	return slices.ContainsFunc(parts.FindAllString(layout, -1), func(part string) bool { return part != "2006" })
}

// Parse is time.ParseInLocation, which would read an abbreviation that zone does not use, such as PST in Paris, as UTC.
func Parse(layout, text string, zone *time.Location) (time.Time, error) {
	moment, err := time.ParseInLocation(layout, text, zone)
	if found := moment.Location(); err == nil && found != zone && found != time.UTC && found.String() != "GMT" &&
		!strings.Contains(layout, "-07") && !strings.Contains(layout, "Z07") {
		return moment, ErrAbbreviation
	}
	return moment, err
}

// Nanos returns a moment as a column holds it, and reports whether it fits.
func Nanos(moment time.Time) (int64, bool) {
	nanos := moment.UnixNano()
	// An overflow wraps around by centuries, so the seconds no longer agree.
	gap := nanos/1e9 - moment.Unix()
	return nanos, 0 <= gap && gap <= 1 && nanos != math.MinInt64
}

// ParseDuration is time.ParseDuration with leading days of 24 hours.
func ParseDuration(text string) (time.Duration, bool) {
	var days time.Duration
	if count, rest, found := strings.Cut(text, "d"); found {
		hours, err := time.ParseDuration(count + "h")
		if err != nil || strings.Trim(count, "0123456789.") != "" || hours > MaxDuration/24 {
			return 0, false
		}
		if days, text = 24*hours, rest; rest == "" {
			return days, true
		}
	}
	d, err := time.ParseDuration(text)
	return days + d, err == nil && 0 <= d && d <= MaxDuration-days
}

// StartOfDay returns the first moment of a date, which is not midnight where the clocks skip that.
func StartOfDay(year int, month time.Month, day int, zone *time.Location) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if start.Day() != time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Day() && start.Hour() != 0 {
		_, start = start.ZoneBounds()
	} else if change, _ := start.ZoneBounds(); !change.IsZero() && start.Sub(change) < Day {
		// Where the clocks go back over midnight, that comes twice.
		_, before := change.Add(-1).Zone()
		_, after := start.Zone()
		if earlier := start.Add(time.Duration(after-before) * time.Second); earlier.Before(change) {
			return earlier
		}
	}
	return start
}
