package pipeline

import (
	"io"
	"iter"
	"strings"
)

// manuscript is one pipeline whose YAML has been parsed, and that can be checked any number of times.
type manuscript struct {
	// Definition has no Name and no Variables, unless the manuscript was made from it.
	Definition
	excerpt excerpt
	// blank is the parser that each check starts from.
	blank parser
	// tree may be that of a stencil, with gaps for values. Its places are then not the document's own.
	tree      *node
	values    []string
	isStencil bool
}

// fresh returns a parser and a tree of its own, since checking changes both.
func (m *manuscript) fresh() (*parser, *node) {
	p := m.blank
	p.weight, p.outputs, p.variables = 0, map[string]bool{}, nil
	return &p, p.fill(m.tree, m.values)
}

// manuscripts yields the pipelines of a file, until the first error.
// With stencils, those that are alike share their text and their tree.
func (p *parser) manuscripts(source io.Reader, alike *stencils) iter.Seq[manuscript] {
	return func(yield func(manuscript) bool) {
		for text := range p.excerpts(source) {
			m := manuscript{Definition: Definition{File: p.file, Text: text.text, Directory: p.directory}, excerpt: text, blank: *p}
			if alike != nil {
				fitted, values := alike.fit(text.text)
				if tree := fitted.parsed(); tree != nil && tree.get("parameters") == nil {
					m.Text, m.Values, m.tree, m.values, m.isStencil = fitted.text, strings.Join(values, gap), tree, values, true
				}
			}
			if m.tree == nil {
				p.locateIn(&m)
			}
			switch {
			case m.tree == nil:
			case m.tree.get("parameters") != nil:
				for instance := range p.instances(m) {
					if !yield(instance) {
						return
					}
				}
			case !yield(m):
				return
			}
		}
	}
}

// locateIn gives a manuscript the tree of its own text, by which errors have their true places.
// That is nil if the text is empty or faulty.
func (p *parser) locateIn(m *manuscript) {
	m.tree, m.values, m.isStencil = p.document(m.excerpt), nil, false
	m.blank.lines, m.blank.linesBefore = p.lines, p.linesBefore
}

// parseInFull checks a pipeline of p's file, among the earlier ones. It returns the parser that did so, and nil after an error.
func (p *parser) parseInFull(m manuscript) (*parser, *Spec) {
	if m.isStencil {
		p.locateIn(&m)
	}
	if m.tree == nil {
		p.fail(&node{line: m.excerpt.before + 1}, holdsNoPipeline)
		return nil, nil
	}
	own, document := m.fresh()
	own.names, own.readsStdin = p.taken, p.readsStdin
	spec := own.pipeline(document)
	if p.readsStdin, p.err = own.readsStdin, own.err; p.err != nil {
		return nil, nil
	}
	return own, spec
}

// definition returns that of the manuscript that p has checked.
func (p *parser) definition(m manuscript, spec *Spec) Definition {
	m.Name, m.Variables, m.Code = spec.Name, p.variables, spec.Code.Needs()
	return m.Definition
}
