package pipeline

import (
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline/calendar"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// sourceField returns a field that is spelled the standard way under its own name.
func sourceField(name string, t record.Type) SourceField {
	field := SourceField{Field: record.Field{Name: name, Type: t}, Path: []string{name}}
	if t == record.Time {
		field.Zone = time.UTC
	}
	return field
}

func (p *parser) sourceFields(n *yaml.Node) []SourceField {
	var fields []SourceField
	for _, e := range p.namedValues(n, "{author: string, score: int}") {
		if e.Value.Shape == yaml.Mapping {
			fields = append(fields, p.detailedField(e.Key.Text, e.Value))
		} else {
			fields = append(fields, sourceField(e.Key.Text, p.fieldType(e.Value)))
		}
	}
	return fields
}

func (p *parser) fieldType(n *yaml.Node) record.Type {
	var types []string
	for t := record.String; t <= record.JSON; t++ {
		types = append(types, t.String())
	}
	return record.Type(slices.Index(types, p.Word(n, "type", types...)) + int(record.String))
}

func (p *parser) detailedField(name string, n *yaml.Node) SourceField {
	p.Keys(n, "key", "type", "path", "layout", "zone")
	field := sourceField(name, p.fieldType(p.Require(n, "type")))
	if path := n.Get("path"); path != nil {
		field.Path = p.path(path)
	}
	layout, zone := n.Get("layout"), n.Get("zone")
	if field.Type != record.Time && (layout != nil || zone != nil) {
		p.Fail(n, `only a time has "layout" and "zone", and %q is of type %s`, name, field.Type)
	}
	if layout != nil {
		field.Layout = p.layout(layout)
	}
	if zone != nil {
		field.Zone = p.Zone(zone)
	}
	return field
}

// path takes keys joined by dots, or a list of keys, which may hold dots.
func (p *parser) path(n *yaml.Node) []string {
	var keys []string
	for _, item := range p.List(n) {
		keys = append(keys, p.Text(item))
	}
	if n.Shape == yaml.Scalar {
		keys = strings.Split(n.Text, ".")
	}
	if len(keys) == 0 || len(keys) > yaml.MaxNesting || slices.Contains(keys, "") {
		p.Fail(n, "a path is 1 to %d keys, such as user.address.city", yaml.MaxNesting)
	}
	return keys
}

// layout refuses one that is most likely in another notation than Go's.
func (p *parser) layout(n *yaml.Node) string {
	layout := p.Text(n)
	named := []string{DayFirst, MonthFirst, Seconds, Milliseconds, Microseconds, Nanoseconds, Spreadsheet}
	if !slices.Contains(named, layout) && (!calendar.IsLayout(layout) || !p.stored && calendar.MixesNotations(layout)) {
		p.Fail(n, `the layout %q is not a Go time layout; write 2006-01-02 15:04:05 -0700 as the data would, `+
			`such as "02/01/2006 15:04", or leave it out for RFC 3339 and epoch times, or write one of %s`,
			layout, strings.Join(named, ", "))
	}
	return layout
}
