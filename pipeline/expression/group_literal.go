package expression

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
)

// openLiteral is a literal whose value is that of each row's member.
type openLiteral struct {
	// position is its place among the literals of the wording, and slot that among a member's.
	position, slot int
	class          class
	// kind is the type that its value is stored as, or that of its items.
	kind record.Type
}

func (p *openLiteral) isSmall() bool { return p.class == smallInt || p.class == smallFloat }

// term reads the literal as a value of some type, which must hold it exactly or be what it would be converted to.
func (p *openLiteral) term(kind record.Type) *term {
	if p.kind != record.Time { // A time keeps its text too, for the other side of a < b < c.
		p.kind = kind
	}
	t := newTerm(kind, func(f frame) value {
		out := record.NewColumn(kind, f.rows, f.arena)
		switch members := f.members(); kind {
		case record.Float:
			for row, member := range members {
				out.Floats[row] = math.Float64frombits(f.literals[member][p.slot].Bits)
			}
		case record.String:
			out.Text = p.gatherText(f, out.Spans)
		default:
			for row, member := range members {
				out.Ints[row] = int64(f.literals[member][p.slot].Bits)
			}
		}
		return value{Column: out}
	})
	if t.open = p; p.isSmall() {
		return t.atMost(maxSmall)
	}
	return t
}

func (f frame) members() []int64 { return f.columns[0].Ints[:f.rows] }

// gatherText copies a member's string once for each run of its rows, with a newline after it as in a cloned column.
func (p *openLiteral) gatherText(f frame, spans []record.Span) []byte {
	members, size := f.members(), 0
	for row, member := range members {
		if row > 0 && member == members[row-1] {
			spans[row] = spans[row-1]
			continue
		}
		spans[row] = span(size, size+len(f.literals[member][p.slot].Text))
		size += spans[row].Len() + 1
	}
	text := f.arena.Text(size)
	for row, member := range members {
		if row == 0 || member != members[row-1] {
			copy(text[spans[row].Start:], f.literals[member][p.slot].Text)
			text[spans[row].End] = '\n'
		}
	}
	return text
}

// holds returns the test of whether a value is in the literal, which is a list.
func (p *openLiteral) holds(sought *term) *term {
	p.kind = sought.result
	return newTerm(record.Bool, func(f frame) value {
		in := sought.eval(f)
		out := f.derive(record.Bool, in, value{})
		for row, member := range f.members() {
			_, out.Bools[row] = slices.BinarySearchFunc(f.literals[member][p.slot].Items, literalAt(&in.Column, row), compareLiterals)
		}
		return out
	}, sought, newTerm(record.List, nil))
}

// literalAt returns a row as an item of a list. Its Text is the column's own.
func literalAt(column *record.Column, row int) record.Literal {
	switch column.Type {
	case record.String:
		text := column.Bytes(row)
		return record.Literal{Text: unsafe.String(unsafe.SliceData(text), len(text))}
	case record.Float:
		return record.Literal{Bits: math.Float64bits(column.Floats[row] + 0)} // The sum has no negative zero.
	default:
		return record.Literal{Bits: uint64(column.Ints[row])}
	}
}

func compareLiterals(a, b record.Literal) int {
	return cmp.Or(cmp.Compare(a.Bits, b.Bits), strings.Compare(a.Text, b.Text))
}

// bind returns a member's value for the literal, or false if that should be a time and is none.
func (p *openLiteral) bind(s spelled) (record.Literal, bool) {
	if s.items == nil {
		return s.as(p.kind)
	}
	items := make([]record.Literal, 0, len(s.items))
	for _, item := range s.items {
		literal, ok := item.as(p.kind)
		switch {
		case !ok:
			return literal, false
		case p.kind == record.Time:
			items = append(items, record.Literal{Bits: literal.Bits})
		case p.kind == record.String || item.fits(p.kind):
			items = append(items, literal)
		}
	}
	slices.SortFunc(items, compareLiterals)
	items = slices.CompactFunc(items, func(a, b record.Literal) bool { return compareLiterals(a, b) == 0 })
	return record.Literal{Items: items}, true
}

func (s spelled) as(kind record.Type) (record.Literal, bool) {
	switch {
	case kind == record.Time:
		instant, cause := readTime(s.text)
		return record.Literal{Bits: uint64(instant), Text: s.text}, cause == noFault
	case kind == record.String:
		return record.Literal{Text: s.text}, true
	case kind == record.Float:
		return record.Literal{Bits: math.Float64bits(s.real)}, true
	case s.class.isInt():
		return record.Literal{Bits: uint64(s.whole)}, true
	default:
		return record.Literal{Bits: uint64(int64(s.real))}, true
	}
}

// fits reports whether a number of some type can equal s.
func (s spelled) fits(kind record.Type) bool {
	if s.class.isInt() {
		return kind == record.Int || compareExactly(s.whole, s.real) == 0
	}
	return kind == record.Float || compareExactly(int64(s.real), s.real) == 0
}

// opening is the part of a compiler that leaves literals open.
type opening struct {
	wording *Wording
	// allowed flags the literals that may be left open, and opened holds those that have been.
	allowed []bool
	opened  map[ast.Node]*openLiteral
}

// open returns nil for a node that is no literal, or has to be a constant.
func (c *compiler) open(node ast.Node) *openLiteral {
	if c.opening == nil {
		return nil
	}
	position, found := c.opening.wording.at(node.Location().From)
	if !found || !c.opening.allowed[position] {
		return nil
	}
	switch node := node.(type) {
	case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.ArrayNode, *ast.UnaryNode:
		if c.opening.opened[node] == nil { // The middle of a < b < c comes twice.
			c.opening.opened[node] = &openLiteral{position: position, class: c.opening.wording.literals[position].class}
		}
		c.used[0] = true
		return c.opening.opened[node]
	default:
		return nil
	}
}

// scalar returns the term of a literal that is no list, and else nil.
func (p *openLiteral) scalar() *term {
	switch {
	case p == nil || p.class == stringList || p.class == numberList:
		return nil
	case p.class == aString:
		return p.term(record.String)
	case p.class.isInt():
		return p.term(record.Int)
	default:
		return p.term(record.Float)
	}
}

// compared returns an operand of a comparison. An int is then as good as the float that equals it, and the two make one shape.
func (t *term) compared() *term {
	if t.open != nil && t.open.class == smallInt {
		return t.open.term(record.Float)
	}
	return t
}
