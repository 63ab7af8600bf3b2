// Package step holds the built-in operators: what each kind of step does to a
// batch. They keep no state of their own: a keyed one is handed
// its store. They know nothing of tasks, queues or plans.
package step

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Context is what the task that runs an operator lends to it.
type Context interface {
	// Arena holds whatever is made of the batch at hand.
	Arena() *record.Arena
	// Filtered counts rows that a filter has dropped.
	Filtered(rows int)
	// Reject sets rows of a batch aside, and RejectLate those that came too late.
	Reject(step *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure)
	RejectLate(step *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure)
}

// Consumer takes a batch, which it must neither change nor keep. The batches
// that it is given, empty ones too, together carry every ticket.
type Consumer func(*record.Batch)

// Fuse returns a consumer that applies a stateless step and hands the result to
// next. needs is what later steps use of the step's output.
func Fuse(step *pipeline.Step, needs Needs, task Context, next Consumer) Consumer {
	return kindOf(step).(statelessKind).fuse(operator{step: step, wanted: needs, task: task, next: next})
}

// operator is what the stateless steps have in common.
type operator struct {
	step   *pipeline.Step
	wanted Needs
	task   Context
	next   Consumer
	// output is a field so that handing it on allocates nothing.
	output record.Batch
}

// reject sets the failed rows of input aside, and returns the others of output.
func (o *operator) reject(input, output *record.Batch, failures []record.Failure) record.Batch {
	if len(failures) == 0 {
		return *output
	}
	o.task.Reject(o.step, o.step.Input, input, failures)
	return without(output, failures, o.task.Arena())
}

// without returns the rows of batch that did not fail.
func without(batch *record.Batch, failures []record.Failure, arena *record.Arena) record.Batch {
	rows := arena.Indexes(batch.Rows)[:0]
	for row := range batch.Rows {
		if len(failures) > 0 && failures[0].Row == row {
			failures = failures[1:]
		} else {
			rows = append(rows, uint32(row))
		}
	}
	return batch.Take(rows, arena)
}
