package pipeline

import (
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/record"
)

// sourceField returns a field that is spelled the standard way under its own name.
func sourceField(name string, t record.Type) SourceField {
	field := SourceField{Field: record.Field{Name: name, Type: t}, Path: []string{name}}
	if t == record.Time {
		field.Zone = time.UTC
	}
	return field
}

func (p *parser) sourceFields(n *node) []SourceField {
	var fields []SourceField
	for _, e := range p.namedValues(n, "{author: string, score: int}") {
		if e.value.shape == mapping {
			fields = append(fields, p.detailedField(e.key.text, e.value))
		} else {
			fields = append(fields, sourceField(e.key.text, p.fieldType(e.value)))
		}
	}
	return fields
}

func (p *parser) fieldType(n *node) record.Type {
	types := vocabulary{kind: "type"}
	for t := record.String; t <= record.JSON; t++ {
		types.known = append(types.known, t.String())
	}
	return record.Type(slices.Index(types.known, p.word(n, types)) + int(record.String))
}

func (p *parser) detailedField(name string, n *node) SourceField {
	p.keys(n, vocabulary{kind: "key", known: []string{"type", "path", "layout", "zone"}})
	field := sourceField(name, p.fieldType(p.require(n, "type")))
	if path := n.get("path"); path != nil {
		field.Path = p.path(path)
	}
	layout, zone := n.get("layout"), n.get("zone")
	if field.Type != record.Time && (layout != nil || zone != nil) {
		p.fail(n, `only a time has "layout" and "zone", and %q is of type %s`, name, field.Type)
	}
	if layout != nil {
		field.Layout = p.layout(layout)
	}
	if zone != nil {
		field.Zone = p.zone(zone)
	}
	return field
}

// path takes keys joined by dots, or a list of keys, which may hold dots.
func (p *parser) path(n *node) []string {
	var keys []string
	for _, item := range p.list(n) {
		keys = append(keys, p.text(item))
	}
	if n.shape == scalar {
		keys = strings.Split(n.text, ".")
	}
	if len(keys) == 0 || len(keys) > maxNesting || slices.Contains(keys, "") {
		p.fail(n, "a path is 1 to %d keys, such as user.address.city", maxNesting)
	}
	return keys
}

// layout refuses one that spells no part of a time, which is most likely in another notation.
func (p *parser) layout(n *node) string {
	layout := p.text(n)
	named := []string{DayFirst, MonthFirst, Seconds, Milliseconds, Microseconds, Nanoseconds, Spreadsheet}
	if !slices.Contains(named, layout) && !calendar.IsLayout(layout) {
		p.fail(n, `the layout %q is not a Go time layout; write 2006-01-02 15:04:05 -0700 as the data would, `+
			`such as "02/01/2006 15:04", or leave it out for RFC 3339 and epoch times, or write one of %s`,
			layout, strings.Join(named, ", "))
	}
	return layout
}

func (p *parser) zone(n *node) *time.Location {
	zone, err := calendar.Zone(p.text(n))
	if err != nil {
		p.fail(n, "%v", err)
	}
	return zone
}
