package floor

import (
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

type parser struct{ *yaml.Parser }

// Read reads one item of "floors", which may ask for so many tasks at most.
func Read(file *yaml.Parser, item *yaml.Node, most int64) Floor {
	p := parser{file}
	p.Keys(item, "key", "tasks", "days", "from", "until", "zone")
	f := Floor{Tasks: int(p.Integer(p.Require(item, "tasks"), 1, 1, most))}
	if _, daily := parseTimeOfDay(p.Text(item.Get("from"))); daily || item.Get("days") != nil {
		p.weekly(&f, item)
	} else {
		p.dated(&f, item)
	}
	return f
}

func (p parser) dated(f *Floor, item *yaml.Node) {
	from, until := item.Get("from"), p.Require(item, "until")
	if from != nil {
		f.from = p.date(item, from, 0)
	}
	if f.until = p.date(item, until, 1); !f.until.After(f.from) {
		p.Fail(until, `"until" must come after "from"`)
	}
}

// date reads a date with a time. A date alone stands for the midnight so many days after its start.
func (p parser) date(item, n *yaml.Node, days int) time.Time {
	text := strings.Replace(p.Text(n), "T", " ", 1)
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.Parse(layout+"Z07:00", text); err == nil && layout != time.DateOnly {
			return t
		}
		if t, err := time.Parse(layout, text); err == nil {
			if layout == time.DateOnly {
				t = t.AddDate(0, 0, days)
			}
			return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, p.zoneOf(item))
		}
	}
	p.Fail(n, `%s be a date such as 2027-11-26 or "2027-11-26 06:00", not %q; `+
		`a weekly floor has a time of day such as 08:30 in both "from" and "until"`, n.Must(), n.Text)
	return time.Time{}
}

// zoneOf has no default, since the servers need not be where the user is.
func (p parser) zoneOf(item *yaml.Node) *time.Location {
	n := item.Get("zone")
	if n == nil || n.Text == time.Local.String() {
		p.Fail(item, `say whose clocks this floor goes by, with a "zone" such as Europe/Berlin or UTC`)
	} else if zone := p.Zone(n); zone != nil {
		return zone
	}
	return time.UTC
}

func (p parser) weekly(f *Floor, item *yaml.Node) {
	from, until := time.Duration(0), calendar.Day
	if item.Get("from") != nil || item.Get("until") != nil {
		from, until = p.timeOfDay(p.Require(item, "from"))%calendar.Day, p.timeOfDay(p.Require(item, "until"))
	}
	if f.length = until - from; f.length == 0 {
		p.Fail(item.Get("until"), `"from" and "until" are the same time; for whole days, give "days" alone`)
	} else if f.length < 0 {
		f.length += calendar.Day
	}
	for weekday, chosen := range p.weekdays(item.Get("days")) {
		if chosen {
			f.opens = append(f.opens, time.Duration(weekday)*calendar.Day+from)
		}
	}
	f.zone = p.zoneOf(item)
}

func (p parser) timeOfDay(n *yaml.Node) time.Duration {
	shown, ok := parseTimeOfDay(p.Text(n))
	if !ok {
		p.Fail(n, "%s be a time of day from 00:00 to 24:00 in a weekly floor, not %q", n.Must(), n.Text)
	}
	return shown
}

func parseTimeOfDay(text string) (time.Duration, bool) {
	for _, layout := range []string{"15:04", time.TimeOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return timeOfDay(t), true
		}
	}
	return calendar.Day, text == "24:00"
}

// weekdays reads days and ranges of days, such as "mon-fri" or "[sat, sun]". Left out, it is every day.
func (p parser) weekdays(n *yaml.Node) (chosen [7]bool) {
	if n == nil {
		return [7]bool{true, true, true, true, true, true, true}
	}
	for _, item := range p.List(n) {
		for span := range strings.SplitSeq(p.Text(item), ",") {
			first, last, ranged := strings.Cut(span, "-")
			if !ranged {
				last = first
			}
			weekday, end := p.weekday(item, first), p.weekday(item, last)
			for chosen[end] = true; weekday != end; weekday = (weekday + 1) % len(chosen) {
				chosen[weekday] = true
			}
		}
	}
	if !slices.Contains(chosen[:], true) {
		p.Fail(n, `"days" must name at least one day, such as mon-fri`)
	}
	return chosen
}

func (p parser) weekday(at *yaml.Node, name string) int {
	const short = len("mon")
	name = strings.ToLower(strings.TrimSpace(name))
	var known []string
	for weekday := time.Sunday; weekday <= time.Saturday; weekday++ {
		whole := strings.ToLower(weekday.String())
		if len(name) >= short && strings.HasPrefix(whole, name) {
			return int(weekday)
		}
		known = append(known, whole[:short])
	}
	p.Fail(at, "%s", suggest.Unknown("day", name, known))
	return 0
}
