package pipeline

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// maxRemembered bounds each of a binder's tables.
const maxRemembered = 1 << 15

// binder makes members of a run of documents. It parses in full only the first of those that are alike.
//
// It finds that precedent by a key that grows in three steps. The keys of a document say which of its values are
// expressions. The outlines of those, and its other values, say which literals are open. The literals that are not
// open, and the way in which it reads and writes, settle the rest. A binder never explains a fault: the parser does.
type binder struct {
	shapes *shapeTable
	// defines says that the definitions of the precedents are used, so that they have to agree in their variables.
	defines    bool
	stencils   stencils
	precedents map[string]*precedent
	writes     map[knownWrite]boundWrite

	survey   survey
	wordings []expression.Wording
	key      []byte
}

// binding is the work on one document.
type binding struct {
	*binder
	*parser
	manuscript manuscript
	tree       *node
	// own is the document's own precedent, once it has been parsed in full.
	own *precedent
}

// bind returns nil for a document that has a fault.
func (b *binder) bind(m manuscript) (*Member, *precedent) {
	if m.tree == nil {
		return nil, nil
	}
	w := &binding{binder: b, manuscript: m}
	w.parser, w.tree = m.fresh()
	b.survey.document(w.tree)
	b.key = append(appendText(b.key[:0], m.surroundings()), b.survey.outline...)
	kin := w.precedent()
	if kin == nil || !w.addScalars(kin) {
		return nil, nil
	}
	names := w.addLinks(kin)
	if kin = w.precedent(); kin == nil {
		return nil, nil
	}
	own := Member{Name: w.pipelineName(w.tree), Labels: w.labels(w.tree.get("labels")), Goals: w.goals(w.tree)}
	own.Literals, own.Topic, own.Rejection = w.addLiterals(kin), w.addSource(), w.addRejection(own.Name)
	own.Writes = w.addWrites(kin, own.Rejection)
	w.addVariables()
	like := w.precedent()
	if like == nil {
		return nil, nil
	}
	if !kin.admits(like) { // Then the key has not told all.
		clear(b.precedents)
		return b.bind(m)
	}
	member := like.member
	member.Name, member.Labels, member.Goals = strings.Clone(own.Name), own.Labels, own.Goals
	member.Literals, member.Topic, member.Writes = own.Literals, own.Topic, own.Writes
	if own.Rejection.NamedAfter(own.Name) {
		member.Rejection = own.Rejection
	}
	member.StepNames, member.StateKeys = like.stepNames(names), w.stateKeys(like)
	if w.err != nil {
		return nil, nil
	}
	return &member, like
}

// precedent returns the one that has the key so far, which is the document's own if it is the first. It is nil after a fault.
func (w *binding) precedent() *precedent {
	if w.err != nil {
		return nil
	}
	w.key = append(w.key, endMark)
	if known := w.precedents[string(w.key)]; known != nil {
		return known
	}
	if w.own == nil {
		w.own = w.learn(w.manuscript)
	}
	if w.own != nil {
		remember(&w.precedents, string(w.key), w.own)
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
func (w *binding) addScalars(kin *precedent) bool {
	scalars := w.survey.scalars
	w.wordings = append(w.wordings, make([]expression.Wording, max(len(scalars)-len(w.wordings), 0))...)
	for i, n := range scalars {
		switch {
		case !kin.expressions[i]:
			w.key = n.appendSpelling(w.key)
		case w.wordings[i].Read(w.expressionText(n)):
			w.key = w.wordings[i].AppendOutline(w.key)
		default:
			return false
		}
	}
	return true
}

// appendSpelling adds a value to a key. One with references is spelled with them too, since a secret goes by those.
func (n *node) appendSpelling(key []byte) []byte {
	key = appendText(append(key, byte(n.shape), byte(n.style)), n.text)
	if n.text != n.written {
		key = appendText(append(key, '$'), n.written)
	}
	for _, item := range n.items {
		key = item.appendSpelling(key)
	}
	for _, e := range n.entries {
		key = e.value.appendSpelling(appendText(key, e.key.text))
	}
	return append(key, endMark)
}

// addLinks adds to the key which steps are read by name, and returns the names by item, or nil if the document gives none.
func (w *binding) addLinks(kin *precedent) (names []string) {
	if !w.survey.named && len(w.survey.links) == 0 {
		return nil
	}
	items, drafts := w.tree.get("steps").items, make([]*draft, len(kin.steps))
	for _, step := range kin.steps {
		item := items[step.item]
		drafts[step.item] = &draft{Step: &Step{}, node: item, body: item.get(step.kind.name)}
	}
	named := w.nameSteps(drafts)
	for _, link := range w.survey.links {
		w.key = binary.AppendVarint(w.key, int64(slices.Index(drafts, named[w.text(link)])))
	}
	return stepNames(drafts)
}

// stepNames puts the names of a document's items in the order of its Spec. It has the precedent's own where they are the same.
func (pr *precedent) stepNames(byItem []string) []string {
	names := pr.member.StepNames
	isNamed := func(step precedentStep, name string) bool { return byItem[step.item] == name }
	if byItem != nil && !slices.EqualFunc(pr.steps, names, isNamed) {
		names = make([]string, len(pr.steps))
		for place, step := range pr.steps {
			names[place] = byItem[step.item]
		}
	}
	return names
}

// addLiterals returns the literals that are open, and adds the others to the key.
func (w *binding) addLiterals(kin *precedent) []record.Literal {
	literals := make([]record.Literal, kin.slots)
	for i, parameters := range kin.parameters {
		n, valid := w.survey.scalars[i], true
		if parameters != nil {
			w.key, valid = parameters.Bind(&w.wordings[i], literals, w.key)
		} else if kin.expressions[i] {
			w.key = appendText(w.key, n.text)
		}
		if !valid {
			w.fail(n, "a time is not valid")
		}
	}
	return literals
}

// stateKeys returns those of the keyed steps, which are the precedent's unless they depend on what is open.
func (w *binding) stateKeys(like *precedent) []string {
	keys := like.member.StateKeys
	switch {
	case w.defines || like == w.own || keys == nil:
	case like.hasTwins:
		p, document := w.manuscript.fresh()
		if spec := p.pipeline(document); p.err == nil {
			spec.anchor(w.manuscript.Directory)
			return spec.member().StateKeys
		}
	case slices.ContainsFunc(like.steps, func(step precedentStep) bool { return step.keyedByLiterals }):
		keys = slices.Clone(keys)
		for place, step := range like.steps {
			if step.keyedByLiterals {
				if own := w.recheck(step, w.tree.get("steps").items[step.item]); w.err == nil {
					keys[place] = own.plainStateKey()
				}
			}
		}
	}
	return keys
}
