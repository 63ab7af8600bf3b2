package pipeline

import (
	"io"
	"iter"
	"strings"

	"github.com/tsalps/tsalps/pipeline/template"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// document is one pipeline whose YAML has been parsed, and that can be checked any number of times.
type document struct {
	// Definition has no Name and no Variables, unless the document was made from it.
	Definition
	excerpt yaml.Excerpt
	// blank is the parser that each check starts from.
	blank parser
	// tree may be that of a shared text, with gaps for values. Its places are then not the document's own.
	tree     *yaml.Node
	values   []string
	isShared bool
}

// fresh returns a parser and a tree of its own, since checking changes both.
func (m *document) fresh() (*parser, *yaml.Node) {
	p := m.blank
	p.outputs = map[string]bool{}
	return &p, p.Begin(m.tree, m.values)
}

// documents yields the pipelines of a file, until the first error.
// Given alike, those that differ only in words share their text and their tree.
func (p *parser) documents(source io.Reader, alike *yaml.SharedTexts) iter.Seq[document] {
	return func(yield func(document) bool) {
		for text := range p.Excerpts(source) {
			m := document{Definition: Definition{File: p.File, Text: text.Text, Directory: p.directory}, excerpt: text, blank: *p}
			if alike != nil {
				fitted, values := alike.Fit(text.Text)
				if tree := fitted.Tree(); tree != nil && tree.Get("parameters") == nil {
					m.Text, m.Values, m.tree, m.values, m.isShared = fitted.Text, strings.Join(values, yaml.Gap), tree, values, true
				}
			}
			if m.tree == nil {
				p.locateIn(&m)
			}
			switch {
			case m.tree == nil:
			case m.tree.Get("parameters") != nil:
				for instance := range p.rowDocuments(m) {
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

// rowDocuments yields a document for each row of a template's table.
func (p *parser) rowDocuments(m document) iter.Seq[document] {
	return func(yield func(document) bool) {
		t := template.Read(&p.Parser, m.tree, p.directory)
		m.Text, m.tree, m.Columns = t.Text, t.Tree, strings.Join(t.Columns, " ")
		for row := range t.Rows() {
			if m.blank.Row, m.Values = row, strings.Join(row.Values, yaml.Gap); p.Err != nil || !yield(m) {
				return
			}
		}
	}
}

// locateIn gives a document the tree of its own text, by which errors have their true places.
// That is nil if the text is empty or faulty.
func (p *parser) locateIn(m *document) {
	m.tree, m.values, m.isShared = p.Parse(m.excerpt), nil, false
	m.blank.Source = m.excerpt
}

// parseInFull checks a pipeline of p's file, among the earlier ones. It returns the parser that did so, and nil after an error.
func (p *parser) parseInFull(m document) (*parser, *Spec) {
	if m.isShared {
		p.locateIn(&m)
	}
	if m.tree == nil {
		p.Fail(&yaml.Node{Line: m.excerpt.Before + 1}, holdsNoPipeline)
		return nil, nil
	}
	own, root := m.fresh()
	own.names, own.readsStdin = p.taken, p.readsStdin
	spec := own.pipeline(root)
	if p.readsStdin, p.Err = own.readsStdin, own.Err; p.Err != nil {
		return nil, nil
	}
	return own, spec
}

// definition returns that of the document that p has checked.
func (p *parser) definition(m document, spec *Spec) Definition {
	m.Name, m.Variables, m.Code = spec.Name, p.Variables, spec.Code.Needs()
	return m.Definition
}
