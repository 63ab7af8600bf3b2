package step

import "github.com/tsalps/tsalps/pipeline"

// kind is how one kind of step runs. Most are also stateless or keyed.
type kind interface {
	// needs returns what the step uses of each side of its input, to give what later steps use
	// of its output. saved says that checkpoints hold its state, which then has to suit edits of those.
	needs(step *pipeline.Step, output Needs, saved bool) []Needs
}

type statelessKind interface{ fuse(operator) Consumer }

type keyedKind interface {
	keyed(*pipeline.Step) *Keyed
}

func kindOf(step *pipeline.Step) kind {
	switch operation := step.Operation.(type) {
	case *pipeline.Filter:
		return &filter{Filter: operation}
	case *pipeline.Map:
		return &mapper{Map: operation}
	case *pipeline.Select:
		return &selector{Select: operation}
	case *pipeline.Flatmap:
		return &flatmap{Flatmap: operation}
	case *pipeline.Lookup:
		return &lookup{Lookup: operation}
	case *pipeline.Aggregate:
		return &aggregation{Aggregate: operation}
	case *pipeline.Join:
		return &joining{Join: operation}
	case *pipeline.Alert:
		return newAlerting(step, operation)
	case *pipeline.States:
		return newStateMachine(step, operation)
	case *pipeline.Sequence:
		return newSequence(step, operation)
	case *pipeline.Silence:
		return &silence{Silence: operation}
	case *pipeline.Process:
		return &processing{Process: operation}
	case *pipeline.Broadcast:
		return broadcasting{operation}
	case *pipeline.Gather:
		return gathering{}
	default:
		return end{}
	}
}

// end is a read or a write, which the engine runs itself.
type end struct{}

func (end) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	if write, ok := step.Operation.(*pipeline.Write); ok {
		// A row that is to be a message may be rejected, and has its id from its place.
		input.Lines = write.Capabilities().Messages
		for column := range input.Columns {
			input.Columns[column] = true
		}
	}
	return []Needs{input}
}
