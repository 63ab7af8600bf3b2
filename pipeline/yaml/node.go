package yaml

import (
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/tsalps/tsalps/pipeline/expression"
)

// maxWeight bounds a pipeline with its aliases and variables expanded, in bytes of text plus one for each value.
const maxWeight = 4 * MaxDocumentBytes

// Shape is the sort of a node. Stored digests hold these numbers.
type Shape uint8

// The shapes.
const (
	Nothing Shape = iota
	Scalar
	Sequence
	Mapping
)

func (s Shape) String() string {
	return [...]string{"nothing", "a single value", "a list", "a mapping"}[s]
}

type style uint8

const (
	plain style = iota
	quoted
	block
)

// Node is a YAML value with its aliases, merges and variables resolved. Scalars
// stay text, since the key decides their type. A nil node is a key left out.
type Node struct {
	Shape        Shape
	Line, Column int
	// Text is a scalar's value, and Written is the same before its variables were replaced.
	Text, Written string
	style         style
	Items         []*Node
	Entries       []Entry
	// pieces make up a scalar until it is settled, or taken for a secret.
	pieces []Piece
	// Key is set on the value of an entry, to name it in errors.
	Key string
	// weight is what an alias of this node adds to the file.
	weight int

	// IsExpression is set once the scalar has been taken for one, and Parameters once that is open.
	IsExpression bool
	Parameters   *expression.Parameters
	// blamed is the reference that an error is about, if that is known.
	blamed string
	// unquotedText is the last value of a parameter that became a string with no quotes around its place.
	unquotedText string
}

// Entry is a key of a mapping, with its value.
type Entry struct{ Key, Value *Node }

// IsPlain reports whether a scalar is written with no quotes, and not as a block.
func (n *Node) IsPlain() bool { return n.style == plain }

// Get returns the value of a key, or nil.
func (n *Node) Get(key string) *Node {
	if n != nil {
		for _, e := range n.Entries {
			if e.Key.Text == key {
				return e.Value
			}
		}
	}
	return nil
}

func (p *Parser) convert(tree ast.Node) *Node {
	if tree == nil || p.Err != nil {
		return FileStart()
	}
	n, before := placeOf(tree.GetToken()), p.weight
	switch tree := tree.(type) {
	case *ast.AnchorNode:
		n = p.convert(tree.Value)
		p.anchors[tree.Name.GetToken().Value] = n
	case *ast.AliasNode:
		n = p.alias(n, tree.Value.GetToken().Value)
	case *ast.MappingNode:
		n.Shape, n.Entries = Mapping, p.entries(tree)
		if !tree.IsFlowStyle && len(tree.Values) > 0 {
			first := placeOf(tree.Values[0].Key.GetToken())
			n.Line, n.Column = first.Line, first.Column
		}
	case *ast.SequenceNode:
		n.Shape = Sequence
		for _, item := range tree.Values {
			n.Items = append(n.Items, p.convert(item))
		}
	case *ast.NullNode:
	case ast.ScalarNode:
		n = scalarOf(tree)
		p.expand(n, Verbatim)
		p.weight += len(n.Text)
	default:
		p.Fail(n, "pipeline files do not use this part of YAML; if it is text, %s", quoteAdvice)
	}
	p.weigh(n, 1)
	n.weight = p.weight - before
	return n
}

func (p *Parser) weigh(n *Node, weight int) {
	if p.weight += weight; p.weight > maxWeight {
		p.Fail(n, "aliases and variables make the pipeline larger than %d MiB", maxWeight>>20)
	}
}

func scalarOf(tree ast.Node) *Node {
	t := tree.GetToken()
	n := placeOf(t)
	n.Shape, n.Written = Scalar, t.Value
	if literal, ok := tree.(*ast.LiteralNode); ok {
		n.style, n.Written = block, literal.Value.Value
	} else if t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType {
		n.style = quoted
	}
	n.Written = unmaskReferences(n.Written)
	n.Text = n.Written
	return n
}

func (p *Parser) alias(at *Node, name string) *Node {
	anchored := p.anchors[name]
	if anchored == nil {
		p.Fail(at, `YAML reads "*" as an alias, and no anchor %q comes before; if this is a glob, %s`, name, quoteAdvice)
		return at
	}
	p.weight += anchored.weight
	twin := *anchored
	return &twin
}

func (p *Parser) entries(tree *ast.MappingNode) []Entry {
	var entries, merged []Entry
	seen := map[string]bool{}
	for _, pair := range tree.Values {
		key, value := scalarOf(pair.Key), p.convert(pair.Value)
		switch pair.Key.(type) {
		case *ast.MergeKeyNode:
			for _, source := range p.List(value) {
				merged = append(merged, p.Pairs(source)...)
			}
			continue
		case *ast.AliasNode, *ast.AnchorNode, *ast.MappingKeyNode:
			p.Fail(key, "a key must be plain or quoted text")
		}
		switch {
		case pair.Start == nil || pair.Start.Type != token.MappingValueType:
			p.Fail(key, `YAML reads %q as a key with no value; write "key: value", and if a value has a comma, %s`,
				withoutSecret(key.Text), quoteAdvice)
		case seen[key.Text]:
			p.Fail(key, "the key %q appears twice", key.Text)
		case value.Shape == Nothing:
			value.Line, value.Column = key.Line, key.Column
		}
		p.weight += len(key.Text)
		value.Key, seen[key.Text] = key.Text, true
		entries = append(entries, Entry{key, value})
	}
	var inherited []Entry
	for _, e := range merged {
		if !seen[e.Key.Text] {
			inherited, seen[e.Key.Text] = append(inherited, e), true
		}
	}
	return append(inherited, entries...)
}

// Part returns a piece of a scalar as a value of its own, in the same place.
func (n *Node) Part(key, text string) *Node {
	return &Node{Shape: Scalar, Line: n.Line, Column: n.Column, Written: n.Written, style: n.style, Key: key, Text: text}
}
