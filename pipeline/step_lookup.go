package pipeline

import (
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// shortestRefresh leaves a table time to settle between two readings.
const shortestRefresh = 100 * time.Millisecond

// Lookup adds the fields of a reference table. Its Output is the Input, then the fields of Added.
type Lookup struct {
	// Table reads files, and has no event time.
	Table *Read
	// On holds positions in the Input, and Keys those in Table.Fields that they must equal.
	On, Keys []int
	// Added holds the other positions in Table.Fields.
	Added []int
	// Refresh is the time between two readings of the table, or 0 if it is read once.
	Refresh time.Duration
}

// Kind implements Operation.
func (*Lookup) Kind() string { return "lookup" }

func (l *Lookup) settings(*Step) []string {
	table := Step{Operation: l.Table}
	return []string{table.settings(), table.access(), fmt.Sprint(l.On, l.Keys, l.Refresh)}
}

func (*Lookup) whyAlone() string { return "it has a lookup" }

func (l *Lookup) anchor(directory string) { l.Table.anchor(directory) }

func (p *parser) lookup(d *draft) *Lookup {
	lookup := &Lookup{Table: &Read{}, Refresh: p.Period(d.body.Get("refresh"), 0)}
	p.source(d.body, lookup.Table, "on", "refresh")
	if !lookup.Table.Capabilities().Files {
		p.Fail(d.body.Get("url"), "a lookup reads its table from files, here or in S3 or HDFS; for a stream, use a read and a join")
	}
	var table record.Schema
	for _, field := range lookup.Table.Fields {
		table = append(table, field.Field)
	}
	if 0 < lookup.Refresh && lookup.Refresh < shortestRefresh {
		p.Fail(d.body.Get("refresh"), `"refresh" must be %s or more`, shortestRefresh)
	}
	p.lookupKeys(p.Require(d.body, "on"), d.Input, table, lookup)

	d.Output = slices.Clone(d.Input)
	for column, field := range table {
		switch {
		case slices.Contains(lookup.Keys, column):
		case d.Output.Index(field.Name) >= 0:
			p.Fail(d.body, `the records and the table both have %q; rename the table's, as in table_%[1]s: {type: %s, path: %[1]s}`,
				field.Name, field.Type)
		default:
			lookup.Added, d.Output = append(lookup.Added, column), append(d.Output, field)
		}
	}
	if len(lookup.Added) == 0 {
		p.Fail(d.body, `the lookup adds nothing; under "fields", declare a field of the table that is not in "on"`)
	}
	return lookup
}

func (p *parser) lookupKeys(on *yaml.Node, input, table record.Schema, lookup *Lookup) {
	for _, pair := range p.pairedNames(on) {
		column := p.field(pair.Key, input)
		if pair.Key == pair.Value && p.Err == nil && table.Index(pair.Key.Text) < 0 {
			p.Fail(pair.Key, `the table has no field %q; declare it under "fields", or write on: {%[1]s: ITS_NAME_IN_THE_TABLE}`,
				pair.Key.Text)
		}
		key := p.field(pair.Value, table)
		if p.Err != nil {
			return
		}
		if ours, theirs := input[column], table[key]; ours.Type != theirs.Type {
			p.Fail(pair.Value, "%q is of type %s in the records, and %q of type %s in the table; give them one type",
				ours.Name, ours.Type, theirs.Name, theirs.Type)
		}
		lookup.On, lookup.Keys = append(lookup.On, column), append(lookup.Keys, key)
	}
}
