package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// broadcasting is a broadcast operator, which the engine runs itself. Here are only its two ends.
type broadcasting struct{ *pipeline.Broadcast }

func (b broadcasting) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	input.Lines = true
	input.use(b.Columns)
	return []Needs{input}
}

// BroadcastArguments returns the fields of some records that the operator reads, and nothing else of them.
func BroadcastArguments(operation *pipeline.Broadcast, records *record.Batch, arena *record.Arena) record.Batch {
	return record.Batch{Rows: records.Rows, Columns: Arrange(records.Columns, operation.Columns, arena)}
}

// WriteGathered hands on what some rounds of gathering have made of records. Each row has the time and the position
// of its record. A record that fails in any round has no rows, and there is more than one round only for one record.
func WriteGathered(step *pipeline.Step, records *record.Batch, rounds []code.Gathered, task Context, next Consumer) {
	failures, total, arena := failuresOf(rounds, step.Output), 0, task.Arena()
	for i := range rounds {
		total += rounds[i].Rows.Rows
	}
	task.Reject(step, step.Input, records, failures)
	origins := *records
	if origins.Columns = nil; total == 0 {
		empty := origins.Take(nil, arena)
		for _, field := range step.Output {
			empty.Columns = append(empty.Columns, record.NewColumn(field.Type, 0, arena))
		}
		next(&empty)
		return
	}
	made, from := make([]int, records.Rows), 0
	for _, round := range rounds {
		if round.Rows.Rows == 0 {
			continue
		}
		output := origins.Take(round.Causes, arena)
		output.Columns, output.Ticket = round.Rows.Columns, records.Ticket.Part(from, from+output.Rows, total)
		from += output.Rows
		var dropped []record.Failure
		if output.Records != nil {
			output.Parts = arena.Ints(output.Rows)
		}
		for row, cause := range round.Causes {
			if output.Parts != nil {
				output.Parts[row] = record.Branch(records.Part(int(cause)), made[cause])
			}
			made[cause]++
			if hasFailed(failures, int(cause)) {
				dropped = append(dropped, record.Failure{Row: row})
			}
		}
		if dropped != nil {
			output = without(&output, dropped, arena)
		}
		next(&output)
	}
}

// failuresOf returns, in order, the records that the operator has refused or has made a row of that cannot be written.
func failuresOf(rounds []code.Gathered, output record.Schema) (failures []record.Failure) {
	for i := range rounds {
		round := &rounds[i]
		for _, failure := range round.Failures {
			failures = append(failures, failure.Failure)
		}
		for column, field := range output {
			for _, failure := range code.Vet(field.Name, &round.Rows.Columns[column]) {
				failures = append(failures, record.Failure{Row: int(round.Causes[failure.Row]), Reason: failure.Reason})
			}
		}
	}
	return record.InOrder(failures)
}

// hasFailed reports whether a row is among some failures, which are in order.
func hasFailed(failures []record.Failure, row int) bool {
	_, found := slices.BinarySearchFunc(failures, row, func(f record.Failure, row int) int { return f.Row - row })
	return found
}

// gathering is a gather, which has done its work by telling the broadcast before it how to wait.
type gathering struct{}

func (gathering) needs(_ *pipeline.Step, output Needs, _ bool) []Needs { return []Needs{output} }

func (gathering) fuse(base operator) Consumer { return base.next }
