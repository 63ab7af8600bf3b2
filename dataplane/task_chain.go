package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// wiring is where fused steps run and lead: in a *task, or as the *program of one shape of a group.
type wiring interface {
	step.Context
	// fuse returns the consumer of a step that is neither a read nor keyed.
	fuse(at *pipeline.Step) step.Consumer
	// cross returns the way into the first step of another stage, from one of the steps that it reads.
	cross(to *pipeline.Step, place int) step.Consumer
	// tapped lets the tap of a step see the batches on their way to next.
	tapped(at *pipeline.Step, next step.Consumer) step.Consumer
}

// consumerAt fuses a step with all that follow it in its stage. For a
// read or a keyed step, whose batches the task makes, it takes the step's output.
func consumerAt(w wiring, at *pipeline.Step) step.Consumer {
	if len(at.From) == 0 || at.Keyed() {
		return consumerAfter(w, at)
	}
	return w.fuse(at)
}

// consumerAfter hands a step's output to every step that reads it, in this stage or another.
func consumerAfter(w wiring, from *pipeline.Step) step.Consumer {
	var readers []step.Consumer
	for _, to := range from.To {
		for place := range to.From {
			switch {
			case to.From[place] != from:
			case to.Stage == from.Stage:
				readers = append(readers, consumerAt(w, to))
			default:
				readers = append(readers, w.cross(to, place))
			}
		}
	}
	if len(readers) == 1 {
		return w.tapped(from, readers[0])
	}
	return w.tapped(from, func(batch *record.Batch) {
		arena := w.Arena()
		mark := arena.Mark()
		for _, read := range readers {
			read(batch)
			arena.Release(mark)
		}
	})
}

func (t *task) fuse(at *pipeline.Step) step.Consumer {
	switch operation := at.Operation.(type) {
	case *pipeline.Write:
		return t.tapped(at, newWriter(t, at, operation).consume)
	case *pipeline.Lookup:
		return step.FuseLookup(at, t.part.needs.Output[at], t, t.part.tableOf(at), consumerAfter(t, at))
	default:
		return step.Fuse(at, t.part.needs.Output[at], t, consumerAfter(t, at))
	}
}

func (t *task) cross(to *pipeline.Step, place int) step.Consumer {
	target := t.part.stageOf[to.Stage]
	way, in := newEdge(t, target, to.From[place].Stage), newInlet(to, place, target.index, t.part.needs)
	if target.keyed != nil {
		return in.lifting(target.keyed, t, newKeyedOutlet(way, target.keyed.Form).next)
	}
	if target.cast != nil {
		way.target = target.cast.inlet
	}
	return in.arranging(t, way.forward)
}
