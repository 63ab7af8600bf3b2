package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// inlet makes the output of one step into the input of the first step of another stage.
type inlet struct {
	// place is the sender's among the steps that the target reads, and side the one of a join that it is on.
	place, side int
	needs       step.Needs
	// columns puts the sender's fields in the order that the target expects.
	columns []int
	// fork tells the inputs of a union apart; it is 0 elsewhere.
	fork uint64
	// output is a field so that handing it on allocates nothing.
	output record.Batch
}

// newInlet is given the number of the target's stage.
func newInlet(to *pipeline.Step, place, stage int, needs step.Analysis) *inlet {
	side := to.Side(place)
	in := &inlet{place: place, side: side, needs: needs.Input[to][side]}
	for _, field := range to.Inputs()[side] {
		in.columns = append(in.columns, to.From[place].Output.Index(field.Name))
	}
	if side == 0 && len(to.From) > len(to.Inputs()) {
		in.fork = uint64(stage)<<32 | uint64(place+1)
	}
	return in
}

// arrange returns the part of batch that the target needs, as its input.
func (in *inlet) arrange(batch *record.Batch, arena *record.Arena) record.Batch {
	arranged := *batch
	arranged.Columns = step.Arrange(batch.Columns, in.columns, arena)
	if arranged = in.needs.Keep(&arranged, arena); in.fork == 0 {
		return arranged
	}
	if arranged.Ticket = arranged.Ticket.Fork(in.fork); arranged.Records != nil {
		arranged.Parts = arena.Ints(batch.Rows)
		for row := range arranged.Parts {
			arranged.Parts[row] = record.Branch(batch.Part(row), in.place)
		}
	}
	return arranged
}

// arranging hands the target's input to next.
func (in *inlet) arranging(task step.Context, next step.Consumer) step.Consumer {
	return func(batch *record.Batch) {
		in.output = in.arrange(batch, task.Arena())
		next(&in.output)
	}
}

// lifting hands the partials of a keyed target to next.
func (in *inlet) lifting(target *step.Keyed, task step.Context, next step.Consumer) step.Consumer {
	return func(batch *record.Batch) {
		if batch.Rows == 0 {
			return
		}
		input := in.arrange(batch, task.Arena())
		if in.output = target.Lift(in.side, &input, task); in.output.Rows > 0 {
			next(&in.output)
		}
	}
}
