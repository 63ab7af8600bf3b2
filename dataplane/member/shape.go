package member

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
)

// Shape is a pipeline.Shape, prepared to run.
type Shape struct {
	*pipeline.Shape
	Needs step.Analysis
	Read  *pipeline.Read
	// Uses are its keyed steps, and Writes its writes, in the order of its steps.
	Uses    []*Use
	Writes  []*pipeline.Step
	Members int
}

// Use is a keyed step of a shape. It lifts the partials, and its kind keeps them.
type Use struct {
	// Label is not 0, and is that of no other use.
	Label uint32
	Shape *Shape
	// Index is its place among the shape's uses, and Place among its steps.
	Index, Place int
	Keyed        *step.Keyed
	Kind         *Kind
}

// Kind is what a keyed step does, in whichever shapes. All its members share its stores and its turns.
type Kind struct {
	// Label is not 0, and is that of no other kind.
	Label uint32
	*step.Keyed
	kindKey
	uses int
}

type kindKey struct {
	signature string
	// Depth is how many keyed steps its rows can have been through before, and Behind how far behind the watermark they can be.
	Depth  int
	Behind time.Duration
}

// Step returns the step of the shape.
func (u *Use) Step() *pipeline.Step { return u.Shape.Spec.Steps[u.Place] }

// Frontier returns how far the kind can go at a watermark.
func (k *Kind) Frontier(watermark int64) int64 { return k.Keyed.Frontier(watermark, k.Behind) }

// Gone reports whether the kind has left its table.
func (k *Kind) Gone() bool { return k.uses == 0 }

func (k *Kind) timed() bool { return k.Trigger == step.ByWatermark || k.Listens }

// PlaceOf returns that of a step among the shape's.
func (s *Shape) PlaceOf(at *pipeline.Step) int { return slices.Index(s.Spec.Steps, at) }

// UseOf returns that of a keyed step.
func (s *Shape) UseOf(at *pipeline.Step) *Use {
	return s.Uses[slices.IndexFunc(s.Uses, func(use *Use) bool { return use.Step() == at })]
}

// Shapes returns how many the members have.
func (t *Table) Shapes() int { return len(t.shapes) }

// ShapeOf returns a shape as the table has it. One that is new has to be given a member next.
func (t *Table) ShapeOf(declared *pipeline.Shape) *Shape {
	if s := t.shapes[declared]; s != nil {
		return s
	}
	// Shapes share stores, so what a keyed step keeps must not depend on the steps after it, with or without checkpoints.
	s := &Shape{Shape: declared, Needs: step.Analyse(declared.Spec, true), Read: declared.Spec.Reads()[0]}
	// after holds what the rows that come out of each step have been through.
	after := map[*pipeline.Step]kindKey{}
	for place, at := range declared.Spec.Steps {
		var key kindKey
		for _, from := range at.From {
			key.Depth, key.Behind = max(key.Depth, after[from].Depth), max(key.Behind, after[from].Behind)
		}
		if keyed := step.NewKeyed(at); keyed != nil {
			keyed.Form.Owned, key.signature = true, at.Signature()
			s.Uses = append(s.Uses, &Use{
				Label: t.label(), Shape: s, Index: len(s.Uses), Place: place, Keyed: keyed, Kind: t.useKind(key, keyed),
			})
			key.Depth, key.Behind = key.Depth+1, time.Duration(step.Shift(int64(key.Behind), keyed.Lag))
		} else if _, writes := at.Operation.(*pipeline.Write); writes {
			s.Writes = append(s.Writes, at)
		}
		after[at] = key
	}
	t.shapes[declared] = s
	return s
}

func (t *Table) label() uint32 {
	t.labels++
	return t.labels
}

func (t *Table) useKind(key kindKey, keyed *step.Keyed) *Kind {
	kind := t.kinds[key]
	if kind == nil {
		kind = &Kind{Label: t.label(), Keyed: keyed, kindKey: key}
		if t.kinds[key], t.Depth = kind, max(t.Depth, key.Depth); kind.Trigger == step.ByInterval {
			t.Intervals[kind.Interval]++
		}
	}
	kind.uses++
	return kind
}

func (t *Table) leaveShape(s *Shape, refit *Refit) {
	if s.Members--; s.Members > 0 {
		return
	}
	delete(t.shapes, s.Shape)
	refit.Dropped = true
	for _, use := range s.Uses {
		kind := use.Kind
		if kind.uses--; !kind.Gone() {
			continue
		}
		if delete(t.kinds, kind.kindKey); kind.Trigger != step.ByInterval {
			continue
		}
		if t.Intervals[kind.Interval]--; t.Intervals[kind.Interval] == 0 {
			delete(t.Intervals, kind.Interval)
		}
	}
}
