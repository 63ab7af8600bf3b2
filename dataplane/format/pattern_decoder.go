package format

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/regex"
)

// patternDecoder makes fields of the named groups of a regular expression. It passes over blank lines.
type patternDecoder struct {
	loneCR

	program *regex.Program
	fields  []pipeline.SourceField
	// groups holds the groups that have each field's name. The first that takes part in a match counts.
	groups [][]int
}

func newPatternDecoder(source string, fields []pipeline.SourceField) *patternDecoder {
	d := &patternDecoder{program: regex.Compile(regexp.MustCompile(source)), fields: fields, groups: make([][]int, len(fields))}
	for i, field := range fields {
		for group, name := range d.program.Regexp.SubexpNames() {
			if name == field.Path[0] {
				d.groups[i] = append(d.groups[i], group)
			}
		}
	}
	return d
}

func (d *patternDecoder) Decode(origin record.Origin, arena *record.Arena) (record.Batch, []record.Failure) {
	rows := cellRows{rowSet: textRows(origin, arena), marks: marks{decimal: '.'}}
	d.watch(&rows.origin)
	valid, lines := rows.checkEncoding(), len(rows.origin.Lines)
	columns := arena.Columns(len(d.fields))
	for i := range columns {
		columns[i] = record.Column{Type: record.String, Text: origin.Text, Spans: arena.Spans(lines), Nulls: arena.Bools(lines)}
	}
	search := d.program.NewSearch()
	for line, span := range rows.origin.Lines {
		switch text := rows.origin.Line(line); {
		case len(text) == 0:
		case search.Match(text):
			d.note(columns, len(rows.lines), span.Start, search.Captures)
			rows.lines = append(rows.lines, uint32(line))
		case len(bytes.TrimSpace(text)) == 0:
		case search.Furthest == len(text):
			rows.failLine(line, "the line ends before the pattern does")
		default:
			rows.failLine(line, fmt.Sprintf("the line does not match the pattern %s", place(text, search.Furthest)))
		}
	}
	for i := range columns {
		switch columns[i] = columns[i].Slice(0, len(rows.lines)); d.fields[i].Type {
		case record.String:
		case record.JSON:
			columns[i] = rows.asJSON(&d.fields[i], columns[i])
		default:
			columns[i] = rows.scalars(&d.fields[i], columns[i].Spans)
		}
	}
	if !valid {
		return rows.finishApart(columns)
	}
	return rows.finish(columns)
}

// note sets a row of each column to what was captured in the line at start.
func (d *patternDecoder) note(columns []record.Column, row int, start uint32, captures []int) {
	for i, groups := range d.groups {
		span, null := record.Span{Start: start, End: start}, true
		for _, group := range groups {
			if from, to := captures[2*group], captures[2*group+1]; null && from >= 0 {
				span, null = record.Span{Start: start + uint32(from), End: start + uint32(to)}, false
			}
		}
		columns[i].Spans[row], columns[i].Nulls[row] = span, null
	}
}
