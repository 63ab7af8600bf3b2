package pipeline

import (
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// maxOverlap is the most sliding windows that one record may fall in.
const maxOverlap = 1_000_000

// Window says which records of a key an aggregate takes together. The zero Window takes them all.
type Window struct {
	// A window of Size starts every Slide. Windows tumble if the two are equal.
	Size, Slide time.Duration
	// Zone is set for tumbling windows whose Size counts the days of a place.
	Zone *time.Location
	// Gap is the longest silence within a session.
	Gap time.Duration
	// Count is the number of records in a window.
	Count int64
}

// Timed reports whether the window is a stretch of event time.
func (w Window) Timed() bool { return w.Size > 0 || w.Gap > 0 }

// spelling is part of a state key.
func (w Window) spelling() string {
	switch {
	case w.Count > 0:
		return fmt.Sprint("count ", w.Count)
	case w.Gap > 0:
		return fmt.Sprint("session ", w.Gap)
	case w.Slide != w.Size:
		return fmt.Sprint(w.Size, " every ", w.Slide)
	case w.Zone != nil:
		return fmt.Sprint(w.Size, " in ", w.Zone)
	default:
		return w.Size.String()
	}
}

func (p *parser) window(d *draft, n *yaml.Node) Window {
	p.Keys(n, "window", "tumble", "slide", "size", "session", "count", "zone")
	window := Window{
		Size: p.Period(n.Get("size"), 0), Slide: p.Period(n.Get("slide"), 0), Gap: p.Period(n.Get("session"), 0),
		Count: p.Integer(n.Get("count"), 0, 1, math.MaxInt64),
	}
	tumble, zone, keys := n.Get("tumble"), n.Get("zone"), 1
	if window.Size > 0 && window.Slide > 0 || zone != nil && tumble != nil {
		keys = 2
	}
	switch {
	case zone != nil && tumble == nil:
		p.Fail(zone, `"zone" goes with tumbling days, as in {tumble: 1d, zone: Europe/Berlin}`)
	case len(n.Entries) != keys || (window.Size > 0) != (window.Slide > 0):
		p.Fail(n, "a window is one of {tumble: 1m}, {slide: 10s, size: 1m}, {session: 30s} and {count: 100}")
	case tumble != nil:
		window.Size = p.Period(tumble, 0)
		window.Slide, window.Zone = window.Size, p.windowZone(zone, window.Size)
	case window.Slide > window.Size:
		p.Fail(n.Get("slide"), `"slide" is longer than "size", so some records would fall in no window; swap the two`)
	case window.Slide > 0 && window.Size/window.Slide > maxOverlap:
		p.Fail(n.Get("slide"), `each record would fall in more than %d windows; make "slide" longer`, maxOverlap)
	}

	if window.Count > 0 {
		if d.shuffled != nil {
			p.Fail(n, "the rows of %q come in no set order, so they cannot be counted off; "+
				"put this step before it, or use a window of time", d.shuffled.Name)
		}
		return window
	}
	if d.timeless != nil {
		p.Fail(n, "the rows of %q have no event time, because it has no window of time; give it one, or remove this one",
			d.timeless.Name)
	}
	p.add(d, n, record.Field{Name: "window_start", Type: record.Time})
	p.add(d, n, record.Field{Name: "window_end", Type: record.Time})
	return window
}

func (p *parser) windowZone(n *yaml.Node, size time.Duration) *time.Location {
	if n == nil {
		return nil
	}
	if size%calendar.Day != 0 {
		p.Fail(n, `"zone" needs a window of whole days, such as {tumble: 1d}; shorter ones are aligned to the Unix epoch`)
	}
	return p.Zone(n)
}
