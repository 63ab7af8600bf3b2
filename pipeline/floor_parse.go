package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// maxFloors bounds the floors of a stage, which the controller looks at several times a second.
const maxFloors = 1000

// floors gives a step's floors to its stage.
func (p *parser) floors(d *draft) {
	for _, item := range p.List(d.node.Get("floors")) {
		p.Keys(item, "key", "tasks", "days", "from", "until", "zone")
		f := floor{tasks: int(p.Integer(p.Require(item, "tasks"), 1, 1, MaxParallelism))}
		if _, daily := parseTimeOfDay(p.Text(item.Get("from"))); daily || item.Get("days") != nil {
			p.weekly(&f, item)
		} else {
			p.dated(&f, item)
		}
		switch most := d.Stage.Parallelism.Max; {
		case f.tasks > most:
			p.Fail(item.Get("tasks"),
				`a floor of %d is more than the %d that "parallelism" allows the stage %q; raise that, or lower this`,
				f.tasks, most, d.Stage.Name)
		case len(d.Stage.floors) == maxFloors:
			p.Fail(item, "a stage has at most %d floors", maxFloors)
		}
		if p.Err != nil {
			return
		}
		d.Stage.floors = append(d.Stage.floors, f)
		d.floors += fmt.Sprintln(f.tasks, f.from.Unix(), f.until.Unix(), f.zone, f.opens, f.length)
	}
}

func (p *parser) dated(f *floor, item *yaml.Node) {
	from, until := item.Get("from"), p.Require(item, "until")
	if from != nil {
		f.from = p.floorMoment(item, from, 0)
	}
	if f.until = p.floorMoment(item, until, 1); !f.until.After(f.from) {
		p.Fail(until, `"until" must come after "from"`)
	}
}

// floorMoment reads a date with a time. A date alone stands for the midnight so many days after its start.
func (p *parser) floorMoment(item, n *yaml.Node, days int) time.Time {
	text := strings.Replace(p.Text(n), "T", " ", 1)
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.Parse(layout+"Z07:00", text); err == nil && layout != time.DateOnly {
			return t
		}
		if t, err := time.Parse(layout, text); err == nil {
			if layout == time.DateOnly {
				t = t.AddDate(0, 0, days)
			}
			return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, p.floorZone(item))
		}
	}
	p.Fail(n, `%s be a date such as 2027-11-26 or "2027-11-26 06:00", not %q; `+
		`a weekly floor has a time of day such as 08:30 in both "from" and "until"`, n.Must(), n.Text)
	return time.Time{}
}

// floorZone has no default, since the servers need not be where the user is.
func (p *parser) floorZone(item *yaml.Node) *time.Location {
	n := item.Get("zone")
	if n == nil || n.Text == time.Local.String() {
		p.Fail(item, `say whose clocks this floor goes by, with a "zone" such as Europe/Berlin or UTC`)
	} else if zone := p.zone(n); zone != nil {
		return zone
	}
	return time.UTC
}

func (p *parser) weekly(f *floor, item *yaml.Node) {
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
	f.zone = p.floorZone(item)
}

func (p *parser) timeOfDay(n *yaml.Node) time.Duration {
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
func (p *parser) weekdays(n *yaml.Node) (chosen [7]bool) {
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

func (p *parser) weekday(at *yaml.Node, name string) int {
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
