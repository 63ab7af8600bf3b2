package expression

import (
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/tsalps/tsalps/pipeline/record"
)

// maxOpen bounds the literals of one expression that are tried as parameters. A list counts as one.
const maxOpen = 128

// openMark starts the spelling of a parameter.
const openMark = "‹"

// Parameters says which literals of an expression each member of a group has for itself.
type Parameters struct {
	open []*openLiteral
	// first is the first of its slots among a member's literals. If quotes is set, the last holds the member's own text.
	first  int
	quotes bool
	// shape is the tokens, with the types of the literals that are open and the values of the others.
	shape string
}

// Open makes an expression serve all members of a group whose own differ from it only in their literals.
// It reads those from the batch, in the slots from first on. A literal that has to be a constant stays one.
// The expression must have been compiled for a schema that has a member, and must not be in use yet.
func (e *Expression) Open(first int) *Parameters {
	var wording Wording
	e.parameters = &Parameters{first: first}
	allowed := []bool(nil)
	if wording.Read(e.source) {
		allowed = make([]bool, len(wording.literals))
		e.allow(&wording, allowed, 0, min(len(allowed), maxOpen))
	}
	c, root := e.recompile(&wording, allowed)
	e.parameters.open = slices.SortedFunc(maps.Values(c.opening.opened), func(a, b *openLiteral) int {
		return a.position - b.position
	})
	shape, open := wording.outline, e.parameters.open
	for position, literal := range wording.literals {
		if len(open) == 0 || open[0].position != position {
			shape = literal.appendValue(shape)
			continue
		}
		open[0].slot, shape = first+len(e.parameters.open)-len(open), appendText(shape, open[0].String())
		open = open[1:]
	}
	e.parameters.shape = string(shape)
	if e.parameters.quotes = root.canFail; root.canFail {
		c.used[0] = true
	}
	e.root, e.fields, e.guard = root, slices.Sorted(maps.Keys(c.used)), c.guard(e.tree)
	ast.Walk(&e.tree, c.opening)
	e.guard.spell()
	return e.parameters
}

// allow opens as many of a range of literals as leave the expression valid, which spares every function a rule of its own.
func (e *Expression) allow(wording *Wording, allowed []bool, from, to int) {
	filled(allowed[from:to], true)
	if _, root := e.recompile(wording, allowed); root != nil && root.result == e.root.result {
		return
	}
	if clear(allowed[from:to]); to-from > 1 {
		e.allow(wording, allowed, from, (from+to)/2)
		e.allow(wording, allowed, (from+to)/2, to)
	}
}

func (e *Expression) recompile(wording *Wording, allowed []bool) (*compiler, *term) {
	c := e.compiler
	c.repeats = 0
	c.used, c.compiled = map[int]bool{}, map[ast.Node]*term{}
	c.opening = &opening{wording: wording, allowed: allowed, opened: map[ast.Node]*openLiteral{}}
	root, err := c.compile(e.tree)
	if err != nil {
		return nil, nil
	}
	return &c, root
}

// Visit puts a name in the place of an open literal, so that the tree is spelled the same for all members.
func (o *opening) Visit(node *ast.Node) {
	if literal := o.opened[*node]; literal != nil {
		*node = &ast.IdentifierNode{Value: literal.String()}
	}
}

func (p *openLiteral) String() string {
	name := p.kind.String()
	switch p.class {
	case largeInt, largeFloat:
		name = "large " + name
	case stringList, numberList:
		name += "s"
	default:
	}
	return openMark + name + "›"
}

// SpellsParameter reports whether a text may hold the spelling of an open expression that has a parameter.
func SpellsParameter(text string) bool { return strings.Contains(text, openMark) }

// String is equal for open expressions that compute the same from the same literals. It is not for people.
func (p *Parameters) String() string { return p.shape }

// End returns the slot after the last that the expression uses.
func (p *Parameters) End() int { return p.first + len(p.open) + int(bit(p.quotes)) }

// Equal reports whether two expressions with one outline have the same literals open, in the same way.
func (p *Parameters) Equal(other *Parameters) bool {
	if p == nil || other == nil {
		return p == other
	}
	return p.first == other.first && p.quotes == other.quotes &&
		slices.EqualFunc(p.open, other.open, func(a, b *openLiteral) bool { return *a == *b })
}

// Bind fills in the slots for a member whose wording has the expression's outline, and appends to key its
// literals that are not open. It reports whether the member's own expression is valid if one with that key is.
func (p *Parameters) Bind(w *Wording, slots []record.Literal, key []byte) (_ []byte, valid bool) {
	open := p.open
	for position, literal := range w.literals {
		if len(open) == 0 || open[0].position != position {
			key = literal.appendValue(key)
			continue
		}
		if slots[open[0].slot], valid = open[0].bind(literal); !valid {
			return key, false
		}
		open = open[1:]
	}
	if p.quotes {
		slots[p.End()-1] = record.Literal{Text: w.source}
	}
	return key, true
}

// quote gives failures the reasons that each row's member would have had alone.
func (p *Parameters) quote(failures []record.Failure, faults []fault, f frame) {
	var (
		source string
		own    [faultKinds]string
	)
	for i := range failures {
		row := failures[i].Row
		if text := f.literals[f.members()[row]][p.End()-1].Text; text != source {
			source, own = text, reasons(text)
		}
		failures[i].Reason = own[faults[row]]
	}
}
