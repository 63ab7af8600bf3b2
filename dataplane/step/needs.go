package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Needs is the part of a batch that later steps use. The rest is neither copied nor sent.
type Needs struct {
	Columns []bool
	// Times is set when a step ahead goes by event time, Positions when one goes by
	// the order of the input, and Lines when one may reject a record.
	Times, Positions, Lines bool
}

// Analysis holds what is needed of each step's output, and of each side of its input.
type Analysis struct {
	Output map[*pipeline.Step]Needs
	Input  map[*pipeline.Step][]Needs
}

// Analyse works back from the sinks. saved says that checkpoints hold the state, which then has to suit edits of later steps.
func Analyse(spec *pipeline.Spec, saved bool) Analysis {
	analysis := Analysis{Input: map[*pipeline.Step][]Needs{}, Output: map[*pipeline.Step]Needs{}}
	for _, step := range slices.Backward(spec.Steps) {
		output := Needs{Columns: make([]bool, len(step.Output))}
		for _, reader := range step.To {
			for place, from := range reader.From {
				if side := reader.Side(place); from == step {
					output.include(step.Output, analysis.Input[reader][side], reader.Inputs()[side])
				}
			}
		}
		analysis.Output[step], analysis.Input[step] = output, kindOf(step).needs(step, output, saved)
	}
	return analysis
}

// Carried returns the fields that a step puts out or, if it is a write, takes in, and which of them its batches are sure to have.
func (a Analysis) Carried(step *pipeline.Step) (fields record.Schema, carried []bool) {
	switch step.Operation.(type) {
	case *pipeline.Write:
		return step.Input, a.Input[step][0].Columns
	case *pipeline.Read, *pipeline.Aggregate:
		return step.Output, slices.Repeat([]bool{true}, len(step.Output))
	default:
		return step.Output, a.Output[step].Columns
	}
}

// include adds what a reader wants, which has the same fields in an order of its own.
func (n *Needs) include(fields record.Schema, wanted Needs, readers record.Schema) {
	n.Times, n.Positions, n.Lines = n.Times || wanted.Times, n.Positions || wanted.Positions, n.Lines || wanted.Lines
	for column, field := range fields {
		n.Columns[column] = n.Columns[column] || wanted.Columns[readers.Index(field.Name)]
	}
}

// passedOn returns what a step needs of its input if it hands its rows on, before it asks for any field.
func (n *Needs) passedOn(step *pipeline.Step) Needs {
	return Needs{Columns: make([]bool, len(step.Input)), Times: n.Times, Positions: n.Positions, Lines: n.Lines}
}

func (n *Needs) use(columns []int) {
	for _, column := range columns {
		n.Columns[column] = true
	}
}

func (n *Needs) evaluate(value *expression.Expression) {
	n.Lines = n.Lines || value.CanFail()
	n.use(value.Fields())
}

// assign adds what it takes to give output, where assignments replace or add columns.
func (n *Needs) assign(output Needs, assignments ...pipeline.Assignment) {
	copy(n.Columns, output.Columns)
	for _, assignment := range assignments {
		if assignment.Column < len(n.Columns) {
			n.Columns[assignment.Column] = false
		}
	}
	for _, assignment := range assignments {
		if output.computes(assignment) {
			n.evaluate(assignment.Value)
		}
	}
}

// computes reports whether an assignment has an effect: its value is used, or it may reject a record.
func (n *Needs) computes(assignment pipeline.Assignment) bool {
	return n.Columns[assignment.Column] || assignment.Value.CanFail()
}

// Keep returns the needed part of batch, with absent columns for those that it lacks.
func (n *Needs) Keep(batch *record.Batch, arena *record.Arena) record.Batch {
	kept := *batch
	kept.Columns = arena.Columns(len(n.Columns))
	for column := range min(len(n.Columns), len(batch.Columns)) {
		if n.Columns[column] {
			kept.Columns[column] = batch.Columns[column]
		}
	}
	if !n.Times {
		kept.Times, kept.Watermarks = nil, nil
	}
	if !n.Positions {
		kept.Records, kept.Parts = nil, nil
	}
	if !n.Lines {
		kept.Lines = nil
	}
	return kept
}
