package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// The sides of a join.
const left, right = 0, 1

// A record's first values are what orders it, as Batch.Order has that, and the rest are its fields that are not keys.
// Those that no later step uses are absent, unless the state is saved and so has to outlast an edit of those steps.
const timeValue, recordValue, partValue, firstField = 0, 1, 2, 3

// joining is what all kinds of join share. A partial is a whole record, and its last key is the record's event time.
type joining struct {
	*pipeline.Join
	step *pipeline.Step
	form *statemgr.Form
	// keys and fields hold, for each side, the positions in its input of the keys and of the rest.
	keys, fields [2][]int
}

// needs returns, for each side, its keys, and the fields that are used later or that an edit may use.
func (j *joining) needs(step *pipeline.Step, output Needs, saved bool) []Needs {
	// A row that a later step rejects is listed with all its fields.
	all, changes := saved || output.Lines, j.Rows == pipeline.AsOf
	sides := []Needs{
		left:  {Columns: make([]bool, len(step.Input)), Times: true, Positions: output.Positions, Lines: true},
		right: {Columns: make([]bool, len(j.Right)), Times: true, Positions: changes, Lines: true},
	}
	for column := range step.Input {
		sides[left].Columns[column] = all || output.Columns[column] || slices.Contains(j.On, column)
	}
	added := output.Columns[len(step.Input):]
	for column := range j.Right {
		if slices.Contains(j.RightOn, column) {
			sides[right].Columns[column] = true
			continue
		}
		sides[right].Columns[column], added = all || changes || added[0], added[1:]
	}
	return sides
}

func (j *joining) keyed(step *pipeline.Step) *Keyed {
	j.step, j.keys = step, [2][]int{j.On, j.RightOn}
	keyed := &Keyed{Operator: asOf{j}, Schedule: byWatermark(step, Schedule{})}
	if j.Rows != pipeline.AsOf {
		keyed.Operator, keyed.Schedule = interval{j}, byWatermark(step, Schedule{Eager: true, Lag: j.Within})
	}
	var keys []record.Type
	for _, column := range j.On {
		keys, keyed.Keys = append(keys, step.Input[column].Type), append(keyed.Keys, step.Input[column])
	}
	values := make([][]record.Type, len(j.keys))
	for side, schema := range step.Inputs() {
		values[side] = []record.Type{timeValue: record.Time, recordValue: record.Int, partValue: record.Int}
		for column, field := range schema {
			if !slices.Contains(j.keys[side], column) {
				j.fields[side], values[side] = append(j.fields[side], column), append(values[side], field.Type)
			}
		}
	}
	series := statemgr.SeriesLayout{Eager: keyed.Eager, Pairs: j.Rows == pipeline.Inner}
	j.form = statemgr.NewRecordForm(keys, values, series, !step.Endless)
	keyed.Form = j.form
	return keyed
}

// lift makes the partials of one side, at the given times. own is their event time, where that may be another.
func (j *joining) lift(side int, input *record.Batch, task Context, sorted verdict, at []int64, own record.Column) record.Batch {
	arena := task.Arena()
	keys, values := arena.Columns(len(j.form.Keys)), arena.Columns(firstField+len(j.fields[side]))
	for i, column := range j.keys[side] {
		keys[i] = input.Columns[column]
	}
	keys[len(j.On)], values[timeValue] = record.Column{Type: record.Time, Ints: at}, own
	for i, position := range [...][]int64{input.Records, input.Parts} {
		if position != nil {
			values[recordValue+i] = record.Column{Type: record.Int, Ints: position}
		}
	}
	for i, column := range j.fields[side] {
		values[firstField+i] = input.Columns[column]
	}
	partials := record.Batch{Rows: input.Rows, Columns: j.form.LiftRecords(side, keys, values, arena), Arrival: input.Arrival}
	partials = sorted.enforce(j.step, side, input, &partials, task)
	if side == right || j.Rows == pipeline.Inner {
		return withKeys(&partials, len(j.On), arena)
	}
	return partials
}

// withKeys returns the partials none of whose keys is null. As in SQL, the others match nothing.
func withKeys(partials *record.Batch, keys int, arena *record.Arena) record.Batch {
	kept := *partials
	for key := range keys {
		if nulls := kept.Columns[key].Nulls; slices.Contains(nulls, true) {
			rows := arena.Indexes(kept.Rows)[:0]
			for row, null := range nulls {
				if !null {
					rows = append(rows, uint32(row))
				}
			}
			kept = kept.Take(rows, arena)
		}
	}
	return kept
}

// joined gathers the rows of a join, and writes them in batches.
type joined struct {
	*joining
	turn   Turn
	series *statemgr.Series
	limit  int
	// For each row there is its key, its left record, and for each right field the record that gives it, or one for all.
	keys, lefts []uint32
	times       []int64
	rights      [][]uint32
}

// from makes the rows to come those of a series.
func (j *joined) from(series *statemgr.Series) { j.series, j.limit = series, series.BatchRows() }

func (j *joined) add(key uint32, record statemgr.Entry, rights ...uint32) {
	j.keys, j.lefts, j.times = append(j.keys, key), append(j.lefts, record.Slot), append(j.times, record.At)
	for i, slot := range rights {
		j.rights[i] = append(j.rights[i], slot)
	}
	if len(j.keys) >= j.limit {
		j.flush()
	}
}

// flush writes the rows so far. Each has the event time and the position of its left record.
func (j *joined) flush() {
	if arena := j.turn.Task.Arena(); len(j.keys) > 0 && j.turn.Write != nil {
		defer arena.Release(arena.Mark())
		output := record.Batch{
			Rows: len(j.keys), Columns: arena.Columns(len(j.step.Output)), Times: j.times,
			Records: j.series.Values(left, recordValue, j.lefts, arena).Ints, Parts: j.series.Values(left, partValue, j.lefts, arena).Ints,
		}
		for i, key := range j.series.Keys(j.keys, arena) {
			output.Columns[j.On[i]] = key
		}
		for i, column := range j.fields[left] {
			output.Columns[column] = j.series.Values(left, firstField+i, j.lefts, arena)
		}
		for i := range j.fields[right] {
			output.Columns[len(j.step.Input)+i] = j.series.Values(right, firstField+i, j.rights[i%len(j.rights)], arena)
		}
		j.turn.Write(&output)
	}
	j.keys, j.lefts, j.times = j.keys[:0], j.lefts[:0], j.times[:0]
	for i := range j.rights {
		j.rights[i] = j.rights[i][:0]
	}
}
