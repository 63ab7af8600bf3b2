// Package floor has the least sizes that a user sets for a stage, on some dates or at some hours of the week.
package floor

import (
	"fmt"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
)

const week = 7 * calendar.Day

// Floor is a least size that the user sets for some of the time.
type Floor struct {
	Tasks int
	// A dated floor holds from from to just before until.
	from, until time.Time
	// A weekly floor has a zone. It holds for length from each of opens, which count
	// from Sunday's midnight. Both are what the zone's clocks show, so a clock change moves it.
	zone   *time.Location
	opens  []time.Duration
	length time.Duration
}

// String is equal for floors that hold alike.
func (f *Floor) String() string {
	return fmt.Sprintln(f.Tasks, f.from.Unix(), f.until.Unix(), f.zone, f.opens, f.length)
}

// Holds reports whether the floor is in force at any moment of a span, both ends included.
func (f *Floor) Holds(from, until time.Time) bool {
	if f.zone == nil {
		return from.Before(f.until) && !until.Before(f.from)
	}
	// Between two clock changes, the clocks keep pace with time.
	for from = from.In(f.zone); ; {
		_, change := from.ZoneBounds()
		if !change.After(from) || change.After(until) {
			return f.holdsOnClock(from, until.Sub(from))
		}
		if f.holdsOnClock(from, change.Sub(from)-1) {
			return true
		}
		from = change
	}
}

func (f *Floor) holdsOnClock(from time.Time, span time.Duration) bool {
	shown := time.Duration(from.Weekday())*calendar.Day + timeOfDay(from)
	for _, opening := range f.opens {
		if since := (shown - opening + week) % week; since < f.length || week-since <= span {
			return true
		}
	}
	return false
}

func timeOfDay(t time.Time) time.Duration {
	hour, minute, second := t.Clock()
	return time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(t.Nanosecond())
}
