package step

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/expression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// expired is what a rule calls the row with which it gives up a key whose ttl has run out.
const expired = "expired"

// machine is a built-in rule at work on one key after another.
type machine interface {
	// load begins a key from its state, which is empty if it has none, and save adds the state that it has then.
	load(state packed)
	save(state *packed)
	// wake returns when fire is next due, or Never.
	wake() int64
	fire()
	take(row int)
	// expire accounts for what is pending when the key is forgotten.
	expire(now int64)
}

// drive is Logic.Run for a machine, which writes to out.
func drive(m machine, out *outbox) {
	var state packed
	for i := range out.Runs {
		run := &out.Runs[i]
		out.run = i
		m.load(run.State)
		for row := run.From; row < run.To; row++ {
			for m.wake() <= out.Records.Times[row] {
				m.fire()
			}
			m.take(row)
		}
		wake := m.wake()
		for ; wake <= run.Now; wake = m.wake() {
			m.fire()
		}
		if run.Ending == Expired {
			m.expire(run.Now)
		}
		state = state[:0]
		m.save(&state)
		out.Keep(i, state, wake)
	}
	out.flush()
}

// conditions is the half of a rule that runs before the exchange. A record
// travels as a word, with a bit for each condition that it meets, and then some of its fields.
type conditions struct {
	tests  []test
	fields []int
}

// test is met where a condition has the value that is wanted, and so never where it is null or is nil itself.
type test struct {
	condition *expression.Expression
	wanted    bool
}

func (c *conditions) types(step *pipeline.Step) []record.Type {
	types := []record.Type{record.Int}
	for _, column := range c.fields {
		types = append(types, step.Input[column].Type)
	}
	return types
}

// needs asks for the keys, and for what the conditions use.
func (c *conditions) needs(step *pipeline.Step, ordering *pipeline.Ordering) Needs {
	input := orderedNeeds(step, ordering)
	for _, test := range c.tests {
		if test.condition != nil {
			input.evaluate(test.condition)
		}
	}
	return input
}

// needsPassingOn is for a rule whose output has the fields after the keys.
func (c *conditions) needsPassingOn(step *pipeline.Step, ordering *pipeline.Ordering, output Needs, saved bool) []Needs {
	input := c.needs(step, ordering)
	for i, column := range c.fields {
		input.Columns[column] = input.Columns[column] || saved || output.Lines || output.Columns[len(ordering.By)+i]
	}
	return []Needs{input}
}

// Prepare implements Logic.
func (c *conditions) Prepare(input *record.Batch, arena *record.Arena) (values []record.Column, failures []record.Failure) {
	met := record.NewColumn(record.Int, input.Rows, arena)
	clear(met.Ints)
	var (
		evaluated *expression.Expression
		truths    record.Column
		failed    []record.Failure
	)
	for bit, test := range c.tests {
		if test.condition == nil {
			continue
		}
		if test.condition != evaluated {
			truths, failed = test.condition.Eval(input, arena)
			evaluated, failures = test.condition, append(failures, failed...)
		}
		for row, truth := range truths.Bools {
			if truth == test.wanted && !truths.IsNull(row) {
				met.Ints[row] |= 1 << bit
			}
		}
	}
	return append(append(arena.Columns(1 + len(c.fields))[:0], met), Arrange(input.Columns, c.fields, arena)...), failures
}

// met returns the word of a record that conditions has prepared.
func (v *Visit) met(row int) uint64 { return uint64(v.Records.Columns[0].Ints[row]) }

// noRecord stands for the row of a record where there is none in the visit.
const noRecord = -1

// lastRecord is the fields of a key's latest record, which is a row of the visit or else was stored.
type lastRecord struct {
	row    int
	stored packed
}

func (l lastRecord) addTo(to *packed, visit *Visit) {
	if l.row == noRecord {
		*to = append(*to, l.stored...)
		return
	}
	for i := 1; i < len(visit.Records.Columns); i++ {
		to.addValue(&visit.Records.Columns[i], l.row)
	}
}

// blankRecord returns one of so many fields that are all null.
func blankRecord(fields int) lastRecord { return lastRecord{noRecord, make(packed, fields)} }
