package pipeline

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/pipeline/suggest"
)

// row is the parameters that make one pipeline of a template.
type row struct {
	columns, values []string
	// table is nil for the row of a Definition. Otherwise line is the row's place in it.
	table *table
	line  int
}

// instances yields a manuscript for each row of a template's table.
func (p *parser) instances(template manuscript) iter.Seq[manuscript] {
	return func(yield func(manuscript) bool) {
		_, document := template.fresh()
		at := slices.IndexFunc(document.entries, func(e entry) bool { return e.key.text == "parameters" })
		template.Text = p.withoutEntry(template.excerpt, document, at)
		shorn := *template.tree
		shorn.entries = slices.Delete(slices.Clone(shorn.entries), at, at+1)
		template.tree = &shorn

		t := p.table(document.entries[at].value, references(&shorn, nil))
		columns := slices.DeleteFunc(slices.Clone(t.wanted), func(name string) bool { return !slices.Contains(t.offered, name) })
		if len(columns) == 0 {
			p.fail(document.entries[at].value, "the template uses none of the table's columns, which are %s; write ${column} "+
				"where a value goes, and give a CSV file a first line that names its columns", suggest.List(t.offered))
		}
		template.Columns = strings.Join(columns, " ")
		for _, r := range t.rows {
			own := &row{columns: columns, table: t, line: r.line}
			for _, name := range columns {
				own.values = append(own.values, r.values[slices.Index(t.wanted, name)])
			}
			if template.blank.row, template.Values = own, strings.Join(own.values, gap); p.err != nil || !yield(template) {
				return
			}
		}
	}
}

// withoutEntry returns the text of a document without the lines of one of its entries.
func (p *parser) withoutEntry(text excerpt, document *node, at int) string {
	lines, key := strings.SplitAfter(text.text, "\n"), document.entries[at].key
	from, to := min(key.line-text.before, len(lines))-1, len(lines)
	for _, e := range document.entries {
		if line := e.key.line - 1 - text.before; line > from {
			to = min(to, line)
		}
	}
	startsLine := strings.HasPrefix(strings.TrimLeft(lines[from], ` "'`), key.text)
	rest := excerpt{text: strings.Join(slices.Delete(lines, from, to), "")}
	var check parser
	if left := check.document(rest); !startsLine || left == nil || len(left.entries) != len(document.entries)-1 {
		p.fail(key, `write "parameters" and its table on lines of their own, with no anchor that the rest uses`)
	}
	return rest.text
}

// references appends the names that the values of a tree refer to, each once.
func references(n *node, names []string) []string {
	pieces, _ := splitReferences(n.written)
	for _, c := range pieces {
		if c.variable != "" && !slices.Contains(names, c.variable) {
			names = append(names, c.variable)
		}
	}
	for _, item := range n.items {
		names = references(item, names)
	}
	for _, e := range n.entries {
		names = references(e.value, names)
	}
	return names
}

// value returns what a reference stands for, or false if it is to no column.
func (r *row) value(c piece) (string, bool) {
	if r == nil || !slices.Contains(r.columns, c.variable) {
		return "", false
	}
	if value := r.values[slices.Index(r.columns, c.variable)]; value != "" {
		return value, true
	}
	return c.text, true
}

// blame says which row an error is about, and which of its columns the faulty text refers to.
func (r *row) blame(text string) string {
	if r == nil || r.table == nil {
		return ""
	}
	var columns []string
	for _, name := range r.columns {
		if strings.Contains(text, "${"+name+"}") || strings.Contains(text, "${"+name+":-") {
			columns = append(columns, strconv.Quote(name))
		}
	}
	place := fmt.Sprintf("the row on line %d", r.line)
	if r.table.file != "" {
		place += " of " + r.table.file
	}
	if columns != nil {
		place += ", column " + strings.Join(columns, " or ")
	}
	return " (for " + place + ")"
}

// pieces cuts a scalar at its references, with the values of parameters already in its text.
func (p *parser) pieces(n *node, escape escaping) []piece {
	pieces, wellFormed := splitReferences(n.written)
	if !wellFormed {
		p.fail(n, `a variable is written ${NAME} or ${NAME:-default}; write $${ for a plain "${"`)
	}
	if p.row == nil {
		return pieces
	}
	if len(pieces) > maxFields {
		p.fail(n, "a value is made of more than %d parameters, variables and texts", maxFields)
		return nil
	}
	var (
		filled []piece
		before strings.Builder
	)
	for i, c := range pieces {
		if value, isParameter := p.row.value(c); isParameter {
			after := ""
			if i+1 < len(pieces) {
				after = pieces[i+1].outline()
			}
			escaped, err := escape(before.String(), value, after)
			p.checkValue(n, c, value, escaped, err)
			c = piece{text: escaped}
		}
		if value, _ := c.value(p.environment); before.Len() <= maxWeight {
			before.WriteString(value)
		} else {
			p.weigh(n, before.Len())
			return nil
		}
		if last := len(filled) - 1; c.variable == "" && last >= 0 && filled[last].variable == "" {
			filled[last].text += c.text
		} else if c != (piece{}) {
			filled = append(filled, c)
		}
	}
	return filled
}

// checkValue deals with the outcome of escaping the value of a parameter, whose place in n is c.
func (p *parser) checkValue(n *node, c piece, value, escaped string, err error) {
	switch at := n.part(n.key, "").of(c); {
	case value == "" && !c.hasDefault:
		p.fail(at, "the row has no %q; fill it in, or give a default as in ${%[1]s:-value}", c.variable)
	case err != nil:
		p.fail(at, "%v", err)
	case len(escaped) > len(value) && escaped == strconv.Quote(value):
		n.of(c).unquotedText = value
	}
}

// of narrows a place to one reference in it.
func (n *node) of(c piece) *node {
	n.blamed = "${" + c.variable + "}"
	return n
}
