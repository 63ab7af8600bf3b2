// Package template makes many pipelines of one: it reads the table under "parameters", from the file itself or from
// CSV or JSON, and says how a value of it is spelled in an expression.
package template

import (
	"iter"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Template is a document that has "parameters", parted from its table.
type Template struct {
	// Text and Tree are the document without that key.
	Text string
	Tree *yaml.Node
	// Columns are those of the table that the document uses.
	Columns []string

	table *table
}

// Read takes apart the parser's present document, which has this tree. The path of a table starts at directory.
func Read(p *yaml.Parser, tree *yaml.Node, directory string) *Template {
	root := p.Begin(tree, nil)
	at := slices.IndexFunc(root.Entries, func(e yaml.Entry) bool { return e.Key.Text == "parameters" })
	t := &Template{Text: withoutEntry(p, p.Source, root, at), Tree: new(*tree)}
	t.Tree.Entries = slices.Delete(slices.Clone(tree.Entries), at, at+1)
	parameters := root.Entries[at].Value
	t.table = readTable(p, parameters, references(t.Tree, nil), directory)
	t.Columns = slices.DeleteFunc(slices.Clone(t.table.wanted), func(name string) bool {
		return !slices.Contains(t.table.offered, name)
	})
	if len(t.Columns) == 0 {
		p.Fail(parameters, "the template uses none of the table's columns, which are %s; write ${column} "+
			"where a value goes, and give a CSV file a first line that names its columns", suggest.List(t.table.offered))
	}
	return t
}

// Rows yields the parameters of each pipeline.
func (t *Template) Rows() iter.Seq[*yaml.Row] {
	return func(yield func(*yaml.Row) bool) {
		for _, r := range t.table.rows {
			row := &yaml.Row{Columns: t.Columns, File: t.table.file, Line: r.line, Offered: t.table.offered}
			for _, name := range t.Columns {
				row.Values = append(row.Values, r.values[slices.Index(t.table.wanted, name)])
			}
			if !yield(row) {
				return
			}
		}
	}
}

// withoutEntry returns the text of a document without the lines of one of its entries.
func withoutEntry(p *yaml.Parser, text yaml.Excerpt, root *yaml.Node, at int) string {
	lines, key := strings.SplitAfter(text.Text, "\n"), root.Entries[at].Key
	from, to := min(key.Line-text.Before, len(lines))-1, len(lines)
	for _, e := range root.Entries {
		if line := e.Key.Line - 1 - text.Before; line > from {
			to = min(to, line)
		}
	}
	startsLine := strings.HasPrefix(strings.TrimLeft(lines[from], ` "'`), key.Text)
	rest := yaml.Excerpt{Text: strings.Join(slices.Delete(lines, from, to), "")}
	var check yaml.Parser
	if left := check.Parse(rest); !startsLine || left == nil || len(left.Entries) != len(root.Entries)-1 {
		p.Fail(key, `write "parameters" and its table on lines of their own, with no anchor that the rest uses`)
	}
	return rest.Text
}

// references appends the names that the values of a tree refer to, each once.
func references(n *yaml.Node, names []string) []string {
	pieces, _ := yaml.SplitReferences(n.Written)
	for _, c := range pieces {
		if c.Variable != "" && !slices.Contains(names, c.Variable) {
			names = append(names, c.Variable)
		}
	}
	for _, item := range n.Items {
		names = references(item, names)
	}
	for _, e := range n.Entries {
		names = references(e.Value, names)
	}
	return names
}
