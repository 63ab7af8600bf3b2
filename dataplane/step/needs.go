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
	// Times is set when a window lies ahead, and Lines when a step ahead may reject a record.
	Times, Lines bool
}

// Analysis holds what is needed of each step's input and output.
type Analysis struct{ Input, Output map[*pipeline.Step]Needs }

// Analyse works back from the sinks.
func Analyse(spec *pipeline.Spec) Analysis {
	analysis := Analysis{Input: map[*pipeline.Step]Needs{}, Output: map[*pipeline.Step]Needs{}}
	for _, step := range slices.Backward(spec.Steps) {
		output := Needs{Columns: make([]bool, len(step.Output))}
		for _, reader := range step.To {
			wanted := analysis.Input[reader]
			output.Times, output.Lines = output.Times || wanted.Times, output.Lines || wanted.Lines
			for column, field := range step.Output {
				output.Columns[column] = output.Columns[column] || wanted.Columns[reader.Input.Index(field.Name)]
			}
		}
		analysis.Output[step], analysis.Input[step] = output, inputNeeds(step, output)
	}
	return analysis
}

func inputNeeds(step *pipeline.Step, output Needs) Needs {
	input := Needs{Columns: make([]bool, len(step.Input)), Times: output.Times, Lines: output.Lines}
	switch operation := step.Operation.(type) {
	case *pipeline.Filter:
		copy(input.Columns, output.Columns)
		input.evaluate(operation.Condition)
	case *pipeline.Map:
		input.assign(output, operation.Assignments...)
	case *pipeline.Flatmap:
		input.assign(output, operation.Assignment)
		input.evaluate(operation.Value)
	case *pipeline.Select:
		for position, column := range operation.Columns {
			input.Columns[column] = input.Columns[column] || output.Columns[position]
		}
	case *pipeline.Aggregate:
		input.Times, input.Lines = operation.Tumble > 0, operation.Tumble > 0
		for _, column := range operation.By {
			input.Columns[column] = true
		}
		for _, aggregate := range operation.Compute {
			if aggregate.Argument != nil {
				input.evaluate(aggregate.Argument)
			}
		}
	case *pipeline.Write:
		for column := range input.Columns {
			input.Columns[column] = true
		}
	}
	return input
}

func (n *Needs) evaluate(value *expression.Expression) {
	n.Lines = n.Lines || value.CanFail()
	for _, column := range value.Fields() {
		n.Columns[column] = true
	}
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
	if !n.Lines {
		kept.Lines = nil
	}
	return kept
}
