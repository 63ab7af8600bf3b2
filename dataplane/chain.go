package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// consumerAt fuses a step of the task's stage with all that follow it. For a
// read or a keyed step, whose batches the task makes, it takes the step's output.
func (t *task) consumerAt(at *pipeline.Step) step.Consumer {
	if at.Keyed() {
		return t.consumerAfter(at)
	}
	switch operation := at.Operation.(type) {
	case *pipeline.Read:
		return t.consumerAfter(at)
	case *pipeline.Write:
		return t.tapped(at, newWriter(t, at, operation).consume)
	case *pipeline.Lookup:
		return step.FuseLookup(at, t.part.needs.Output[at], t, t.part.tableOf(at), t.consumerAfter(at))
	default:
		return step.Fuse(at, t.part.needs.Output[at], t, t.consumerAfter(at))
	}
}

// consumerAfter hands a step's output to every step that reads it, in this stage or another.
func (t *task) consumerAfter(from *pipeline.Step) step.Consumer {
	var readers []step.Consumer
	for _, to := range from.To {
		for place := range to.From {
			switch target := t.part.stageOf[to.Stage]; {
			case to.From[place] != from:
			case target == t.stage:
				readers = append(readers, t.consumerAt(to))
			case target.keyed != nil:
				readers = append(readers, newKeyedOutlet(newEdge(t, target, place)).consume)
			default:
				readers = append(readers, newEdge(t, target, place).forward)
			}
		}
	}
	if len(readers) == 1 {
		return t.tapped(from, readers[0])
	}
	return t.tapped(from, func(batch *record.Batch) {
		mark := t.arena.Mark()
		for _, read := range readers {
			read(batch)
			t.arena.Release(mark)
		}
	})
}
