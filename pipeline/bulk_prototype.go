package pipeline

import (
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/pipeline/digest"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// prototype is what a full parse of one document tells about all that are like it.
type prototype struct {
	// member and definition are the document's own, but for what a bulk parser fills in.
	member     Member
	definition Definition
	readsStdin bool
	// steps are in the order of the Spec.
	steps []prototypeStep
	// expressions and parameters have an item for each scalar of the document's outline.
	// An expression with no parameters is part of the shape as it stands.
	expressions []bool
	parameters  []*expression.Parameters
	slots       int
	// hasTwins says that the keys of its state may depend on any of its literals and destinations.
	hasTwins bool
}

type prototypeStep struct {
	// draft has no nodes, and item is the step's place in the document.
	*draft
	item int
	// keyedByLiterals says that its state key depends on literals that are open.
	keyedByLiterals bool
}

// learn parses a document in full, as itself and as a shape. It returns nil if the document has a fault.
func (b *bulkParser) learn(m document) *prototype {
	p, root := m.fresh()
	spec := p.pipeline(root)
	if p.Err != nil {
		return nil
	}
	spec.anchor(m.Directory)
	learned := &prototype{
		member: *spec.member(), definition: p.definition(m, spec), readsStdin: p.readsStdin,
	}
	for _, d := range p.drafts {
		learned.steps = append(learned.steps, prototypeStep{draft: d, item: slices.Index(root.Get("steps").Items, d.node)})
	}
	shape := learned.generalize(m, root)
	if member := &learned.member; member.Alone == "" {
		read := p.drafts[0]
		source := sourceKey(read)
		member.Source = groupKey(source, spec)
		member.Shape = b.shapes.intern(shapeKey(source, shape), &Shape{Spec: shape, Decoding: read.Operation.(*Read).decoding()})
	} else {
		member.StateKeys = nil
	}
	for _, d := range p.drafts {
		d.node, d.body = nil, nil
	}
	return learned
}

// generalize parses the document as a shape, and notes what that leaves open. own is the document, parsed as itself.
func (pr *prototype) generalize(m document, own *yaml.Node) *Spec {
	p, root := m.fresh()
	p.shaping = &shaping{}
	shape, why := p.pipeline(root), "its steps cannot be shared"
	if p.Err == nil {
		why, pr.slots = shape.whyShapeless(), p.shaping.slots
		shape.anchor(m.Directory)
		pr.keyStates(shape)
	} else {
		root = own
	}
	if pr.member.Alone == "" {
		pr.member.Alone = why
	}
	var s outline
	s.document(root)
	for _, n := range s.scalars {
		pr.expressions, pr.parameters = append(pr.expressions, n.IsExpression), append(pr.parameters, n.Parameters)
	}
	return shape
}

func (pr *prototype) keyStates(shape *Spec) {
	seen := map[string]bool{}
	for place, step := range shape.Steps {
		if !step.Keyed() {
			continue
		}
		step.stateKey = step.plainStateKey()
		pr.steps[place].keyedByLiterals = slices.ContainsFunc(step.traits(), func(t trait) bool {
			return expression.SpellsParameter(t.value)
		})
		pr.hasTwins, seen[step.stateKey] = pr.hasTwins || seen[step.stateKey], true
	}
	// Twins may also be spelled differently in a shape, as with 2 and 2.0.
	pr.hasTwins = pr.hasTwins || slices.ContainsFunc(pr.steps, func(step prototypeStep) bool {
		return step.Keyed() && step.stateKey != step.plainStateKey()
	})
}

func shapeKey(source string, shape *Spec) string {
	parts := []string{source}
	for _, step := range shape.Steps {
		parts = append(parts, step.signature)
		for _, from := range step.From {
			parts = append(parts, fmt.Sprint(slices.Index(shape.Steps, from)))
		}
	}
	return digest.Of(parts...)
}

// member returns s as a member with no shape.
func (s *Spec) member() *Member {
	m := &Member{Name: s.Name, Labels: s.Labels, Goals: s.Goals, Rejection: s.Rejection, Alone: s.Alone, Reads: s.Reads()}
	for _, step := range s.Steps {
		key := ""
		if step.Keyed() {
			key = step.stateKey
		}
		m.StepNames, m.StateKeys = append(m.StepNames, step.Name), append(m.StateKeys, key)
		if write, ok := step.Operation.(*Write); ok {
			m.Writes = append(m.Writes, write)
		}
	}
	return m
}

// admits reports whether a document that has the outline of the prototype's has its literals open in the same way.
func (pr *prototype) admits(other *prototype) bool {
	return slices.Equal(pr.expressions, other.expressions) &&
		slices.EqualFunc(pr.parameters, other.parameters, (*expression.Parameters).Equal)
}

// recheck checks a step of a document that is like the prototype's, up to that step.
func (p *parser) recheck(like prototypeStep, item *yaml.Node) *Step {
	step := &Step{Name: like.Name, From: like.From}
	p.check(&draft{Step: step, node: item, body: item.Get(like.kind.name), kind: like.kind, from: like.from, right: like.right})
	return step
}
