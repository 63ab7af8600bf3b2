package pipeline

import (
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/tsalps/tsalps/pipeline/expression"
)

// maxWeight bounds a pipeline with its aliases and variables expanded, in bytes of text plus one for each value.
const maxWeight = 4 * maxDocumentBytes

type shape uint8

const (
	nothing shape = iota
	scalar
	sequence
	mapping
)

func (s shape) String() string {
	return [...]string{"nothing", "a single value", "a list", "a mapping"}[s]
}

type style uint8

const (
	plain style = iota
	quoted
	block
)

// node is a YAML value with its aliases, merges and variables resolved. Scalars
// stay text, since the key decides their type. A nil node is a key left out.
type node struct {
	shape        shape
	line, column int
	// text is a scalar's value, and written is the same before its variables were replaced.
	text, written string
	style         style
	items         []*node
	entries       []entry
	// pieces make up a scalar until it is settled, or taken for a secret.
	pieces []piece
	// key is set on the value of an entry, to name it in errors.
	key string
	// weight is what an alias of this node adds to the file.
	weight int

	// isExpression is set once the scalar has been taken for one, and parameters once that is open.
	isExpression bool
	parameters   *expression.Parameters
	// blamed is the reference that an error is about, if that is known.
	blamed string
	// unquotedText is the last value of a parameter that became a string with no quotes around its place.
	unquotedText string
}

type entry struct{ key, value *node }

func (n *node) get(key string) *node {
	if n != nil {
		for _, e := range n.entries {
			if e.key.text == key {
				return e.value
			}
		}
	}
	return nil
}

func (p *parser) convert(tree ast.Node) *node {
	if tree == nil || p.err != nil {
		return fileStart()
	}
	n, before := placeOf(tree.GetToken()), p.weight
	switch tree := tree.(type) {
	case *ast.AnchorNode:
		n = p.convert(tree.Value)
		p.anchors[tree.Name.GetToken().Value] = n
	case *ast.AliasNode:
		n = p.alias(n, tree.Value.GetToken().Value)
	case *ast.MappingNode:
		n.shape, n.entries = mapping, p.entries(tree)
		if !tree.IsFlowStyle && len(tree.Values) > 0 {
			first := placeOf(tree.Values[0].Key.GetToken())
			n.line, n.column = first.line, first.column
		}
	case *ast.SequenceNode:
		n.shape = sequence
		for _, item := range tree.Values {
			n.items = append(n.items, p.convert(item))
		}
	case *ast.NullNode:
	case ast.ScalarNode:
		n = scalarOf(tree)
		p.expand(n, verbatim)
		p.weight += len(n.text)
	default:
		p.fail(n, "pipeline files do not use this part of YAML; if it is text, %s", quoteAdvice)
	}
	p.weigh(n, 1)
	n.weight = p.weight - before
	return n
}

func (p *parser) weigh(n *node, weight int) {
	if p.weight += weight; p.weight > maxWeight {
		p.fail(n, "aliases and variables make the pipeline larger than %d MiB", maxWeight>>20)
	}
}

func scalarOf(tree ast.Node) *node {
	t := tree.GetToken()
	n := placeOf(t)
	n.shape, n.written = scalar, t.Value
	if literal, ok := tree.(*ast.LiteralNode); ok {
		n.style, n.written = block, literal.Value.Value
	} else if t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType {
		n.style = quoted
	}
	n.written = unmaskReferences(n.written)
	n.text = n.written
	return n
}

func (p *parser) alias(at *node, name string) *node {
	anchored := p.anchors[name]
	if anchored == nil {
		p.fail(at, `YAML reads "*" as an alias, and no anchor %q comes before; if this is a glob, %s`, name, quoteAdvice)
		return at
	}
	p.weight += anchored.weight
	twin := *anchored
	return &twin
}

func (p *parser) entries(tree *ast.MappingNode) []entry {
	var entries, merged []entry
	seen := map[string]bool{}
	for _, pair := range tree.Values {
		key, value := scalarOf(pair.Key), p.convert(pair.Value)
		switch pair.Key.(type) {
		case *ast.MergeKeyNode:
			for _, source := range p.list(value) {
				merged = append(merged, p.pairs(source)...)
			}
			continue
		case *ast.AliasNode, *ast.AnchorNode, *ast.MappingKeyNode:
			p.fail(key, "a key must be plain or quoted text")
		}
		switch {
		case pair.Start == nil || pair.Start.Type != token.MappingValueType:
			p.fail(key, `YAML reads %q as a key with no value; write "key: value", and if a value has a comma, %s`,
				withoutSecret(key.text), quoteAdvice)
		case seen[key.text]:
			p.fail(key, "the key %q appears twice", key.text)
		case value.shape == nothing:
			value.line, value.column = key.line, key.column
		}
		p.weight += len(key.text)
		value.key, seen[key.text] = key.text, true
		entries = append(entries, entry{key, value})
	}
	var inherited []entry
	for _, e := range merged {
		if !seen[e.key.text] {
			inherited, seen[e.key.text] = append(inherited, e), true
		}
	}
	return append(inherited, entries...)
}

// part returns a piece of a scalar as a value of its own, in the same place.
func (n *node) part(key, text string) *node {
	return &node{shape: scalar, line: n.line, column: n.column, written: n.written, style: n.style, key: key, text: text}
}
