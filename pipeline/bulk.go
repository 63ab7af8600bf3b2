package pipeline

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// maxRemembered bounds each of a bulk parser's tables.
const maxRemembered = 1 << 15

// bulkParser makes members of a run of documents. It parses in full only the first of those that are alike.
//
// It finds that prototype by a key that grows in three steps. The keys of a document say which of its values are
// expressions. The outlines of those, and its other values, say which literals are open. The literals that are not
// open, and the way in which it reads and writes, settle the rest. A bulk parser never explains a fault: the parser does.
type bulkParser struct {
	shapes *shapeTable
	// defines says that the definitions of the prototypes are used, so that they have to agree in their variables.
	defines    bool
	texts      yaml.SharedTexts
	prototypes map[string]*prototype
	writes     map[writesKey]matchedWrites

	outline  outline
	wordings []expression.Wording
	key      []byte
}

// bulkMatch is the work on one document.
type bulkMatch struct {
	*bulkParser
	*parser
	document document
	tree     *yaml.Node
	// own is the document's own prototype, once it has been parsed in full.
	own *prototype
}

// match returns nil for a document that has a fault.
func (b *bulkParser) match(m document) (*Member, *prototype) {
	if m.tree == nil {
		return nil, nil
	}
	w := &bulkMatch{bulkParser: b, document: m}
	w.parser, w.tree = m.fresh()
	b.outline.document(w.tree)
	b.key = append(yaml.AppendText(b.key[:0], m.surroundings()), b.outline.structure...)
	similar := w.prototype()
	if similar == nil || !w.addScalars(similar) {
		return nil, nil
	}
	names := w.addLinks(similar)
	if similar = w.prototype(); similar == nil {
		return nil, nil
	}
	own := Member{Name: w.pipelineName(w.tree), Labels: label.Read(&w.Parser, w.tree.Get("labels")), Goals: w.goals(w.tree)}
	own.Literals, own.Topic, own.Rejection = w.addLiterals(similar), w.addSource(), w.addRejection(own.Name)
	own.Writes = w.addWrites(similar, own.Rejection)
	w.addVariables()
	like := w.prototype()
	if like == nil {
		return nil, nil
	}
	if !similar.admits(like) { // Then the key has not told all.
		clear(b.prototypes)
		return b.match(m)
	}
	member := like.member
	member.Name, member.Labels, member.Goals = strings.Clone(own.Name), own.Labels, own.Goals
	member.Literals, member.Topic, member.Writes = own.Literals, own.Topic, own.Writes
	if own.Rejection.NamedAfter(own.Name) {
		member.Rejection = own.Rejection
	}
	member.StepNames, member.StateKeys = like.stepNames(names), w.stateKeys(like)
	if w.Err != nil {
		return nil, nil
	}
	return &member, like
}

// prototype returns the one that has the key so far, which is the document's own if it is the first. It is nil after a fault.
func (w *bulkMatch) prototype() *prototype {
	if w.Err != nil {
		return nil
	}
	w.key = append(w.key, yaml.EndMark)
	if known := w.prototypes[string(w.key)]; known != nil {
		return known
	}
	if w.own == nil {
		w.own = w.learn(w.document)
	}
	if w.own != nil {
		remember(&w.prototypes, string(w.key), w.own)
	}
	return w.own
}

func remember[K comparable, V any](table *map[K]V, key K, value V) {
	if *table == nil || len(*table) >= maxRemembered {
		*table = map[K]V{}
	}
	(*table)[key] = value
}

// addScalars adds the values to the key, but for the literals of expressions.
func (w *bulkMatch) addScalars(similar *prototype) bool {
	scalars := w.outline.scalars
	w.wordings = append(w.wordings, make([]expression.Wording, max(len(scalars)-len(w.wordings), 0))...)
	for i, n := range scalars {
		switch {
		case !similar.expressions[i]:
			w.key = n.AppendSpelling(w.key)
		case w.wordings[i].Read(w.expressionText(n)):
			w.key = w.wordings[i].AppendOutline(w.key)
		default:
			return false
		}
	}
	return true
}

// addLinks adds to the key which steps are read by name, and returns the names by item, or nil if the document gives none.
func (w *bulkMatch) addLinks(similar *prototype) (names []string) {
	if !w.outline.named && len(w.outline.links) == 0 {
		return nil
	}
	items, drafts := w.tree.Get("steps").Items, make([]*draft, len(similar.steps))
	for _, step := range similar.steps {
		item := items[step.item]
		drafts[step.item] = &draft{Step: &Step{}, node: item, body: item.Get(step.kind.name)}
	}
	named := w.nameSteps(drafts)
	for _, link := range w.outline.links {
		w.key = binary.AppendVarint(w.key, int64(slices.Index(drafts, named[w.Text(link)])))
	}
	return stepNames(drafts)
}

// stepNames puts the names of a document's items in the order of its Spec. It has the prototype's own where they are the same.
func (pr *prototype) stepNames(byItem []string) []string {
	names := pr.member.StepNames
	isNamed := func(step prototypeStep, name string) bool { return byItem[step.item] == name }
	if byItem != nil && !slices.EqualFunc(pr.steps, names, isNamed) {
		names = make([]string, len(pr.steps))
		for place, step := range pr.steps {
			names[place] = byItem[step.item]
		}
	}
	return names
}

// addLiterals returns the literals that are open, and adds the others to the key.
func (w *bulkMatch) addLiterals(similar *prototype) []record.Literal {
	literals := make([]record.Literal, similar.slots)
	for i, parameters := range similar.parameters {
		n, valid := w.outline.scalars[i], true
		if parameters != nil {
			w.key, valid = parameters.Bind(&w.wordings[i], literals, w.key)
		} else if similar.expressions[i] {
			w.key = yaml.AppendText(w.key, n.Text)
		}
		if !valid {
			w.Fail(n, "a time is not valid")
		}
	}
	return literals
}

// stateKeys returns those of the keyed steps, which are the prototype's unless they depend on what is open.
func (w *bulkMatch) stateKeys(like *prototype) []string {
	keys := like.member.StateKeys
	switch {
	case w.defines || like == w.own || keys == nil:
	case like.hasTwins:
		p, root := w.document.fresh()
		if spec := p.pipeline(root); p.Err == nil {
			spec.anchor(w.document.Directory)
			return spec.member().StateKeys
		}
	case slices.ContainsFunc(like.steps, func(step prototypeStep) bool { return step.keyedByLiterals }):
		keys = slices.Clone(keys)
		for place, step := range like.steps {
			if step.keyedByLiterals {
				if own := w.recheck(step, w.tree.Get("steps").Items[step.item]); w.Err == nil {
					keys[place] = own.plainStateKey()
				}
			}
		}
	}
	return keys
}
