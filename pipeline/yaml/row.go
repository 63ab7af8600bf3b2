package yaml

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxPieces bounds those of one value of a template.
const maxPieces = 1000

// Row is the parameters that make one pipeline of a template.
type Row struct {
	Columns, Values []string
	// Line is its place in its table, or 0 if that is not at hand. File is empty for a table in the pipeline file.
	File string
	Line int
	// Offered names all columns of the table, used or not.
	Offered []string
}

// value returns what a reference stands for, or false if it is to no column.
func (r *Row) value(c Piece) (string, bool) {
	if r == nil || !slices.Contains(r.Columns, c.Variable) {
		return "", false
	}
	if value := r.Values[slices.Index(r.Columns, c.Variable)]; value != "" {
		return value, true
	}
	return c.Text, true
}

// blame says which row an error is about, and which of its columns the faulty text refers to.
func (r *Row) blame(text string) string {
	if r == nil || r.Line == 0 {
		return ""
	}
	var columns []string
	for _, name := range r.Columns {
		if strings.Contains(text, "${"+name+"}") || strings.Contains(text, "${"+name+":-") {
			columns = append(columns, strconv.Quote(name))
		}
	}
	place := fmt.Sprintf("the row on line %d", r.Line)
	if r.File != "" {
		place += " of " + r.File
	}
	if columns != nil {
		place += ", column " + strings.Join(columns, " or ")
	}
	return " (for " + place + ")"
}

// pieces cuts a scalar at its references, with the values of parameters already in its text.
func (p *Parser) pieces(n *Node, escape Escaping) []Piece {
	pieces, wellFormed := SplitReferences(n.Written)
	if !wellFormed {
		p.Fail(n, `a variable is written ${NAME} or ${NAME:-default}; write $${ for a plain "${"`)
	}
	if p.Row == nil {
		return pieces
	}
	if len(pieces) > maxPieces {
		p.Fail(n, "a value is made of more than %d parameters, variables and texts", maxPieces)
		return nil
	}
	var (
		filled []Piece
		before strings.Builder
	)
	for i, c := range pieces {
		if value, isParameter := p.Row.value(c); isParameter {
			after := ""
			if i+1 < len(pieces) {
				after = pieces[i+1].Outline()
			}
			escaped, err := escape(before.String(), value, after)
			p.checkValue(n, c, value, escaped, err)
			c = Piece{Text: escaped}
		}
		if value, _ := c.Value(p.Environment); before.Len() <= maxWeight {
			before.WriteString(value)
		} else {
			p.weigh(n, before.Len())
			return nil
		}
		if last := len(filled) - 1; c.Variable == "" && last >= 0 && filled[last].Variable == "" {
			filled[last].Text += c.Text
		} else if c != (Piece{}) {
			filled = append(filled, c)
		}
	}
	return filled
}

// checkValue deals with the outcome of escaping the value of a parameter, whose place in n is c.
func (p *Parser) checkValue(n *Node, c Piece, value, escaped string, err error) {
	switch at := n.Part(n.Key, "").of(c); {
	case value == "" && !c.HasDefault:
		p.Fail(at, "the row has no %q; fill it in, or give a default as in ${%[1]s:-value}", c.Variable)
	case err != nil:
		p.Fail(at, "%v", err)
	case len(escaped) > len(value) && escaped == strconv.Quote(value):
		n.of(c).unquotedText = value
	}
}

// of narrows a place to one reference in it.
func (n *Node) of(c Piece) *Node {
	n.blamed = "${" + c.Variable + "}"
	return n
}

// Escaping returns how the value of a parameter is written between two texts so that it stays one value, or why it cannot be.
type Escaping func(before, value, after string) (string, error)

// Verbatim is the Escaping that leaves a value as it is.
func Verbatim(_, value, _ string) (string, error) { return value, nil }
