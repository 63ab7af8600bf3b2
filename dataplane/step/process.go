package step

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// processing is the Logic of a user's operator. A record waits as one packed value: the
// fields that the operator reads, and then its file and line, by which it can still be named.
type processing struct {
	*pipeline.Process
	step *pipeline.Step
	// read is the operator's fields, place is the file and the line, and keys is the fields of By.
	read, place, keys record.Schema
	inCode            atomic.Int64
}

func (p *processing) needs(step *pipeline.Step, _ Needs, _ bool) []Needs {
	input := orderedNeeds(step, &p.Ordering)
	input.use(p.Reads)
	return []Needs{input}
}

func (p *processing) keyed(step *pipeline.Step) *Keyed {
	// No field of a pipeline has an empty name.
	p.step, p.read, p.place = step, code.Schema(p.Code.Input), record.Schema{{Type: record.String}, {Type: record.Int}}
	keyed := newOrdered(step, &p.Ordering, []record.Type{record.String}, p)
	p.keys, keyed.InCode = keyed.Keys, &p.inCode
	return keyed
}

func (p *processing) Prepare(input *record.Batch, arena *record.Arena) ([]record.Column, []record.Failure) {
	fields, columns := p.read, Arrange(input.Columns, p.Reads, arena)
	if input.Lines != nil && !input.Origin.HoldsMessages() {
		files, lines := record.NewColumn(record.String, input.Rows, arena), record.NewColumn(record.Int, input.Rows, arena)
		files.Text = arena.Text(len(input.Origin.Name))[:len(input.Origin.Name)]
		copy(files.Text, input.Origin.Name)
		for row, line := range input.Lines {
			files.Spans[row], lines.Ints[row] = record.Span{End: uint32(len(files.Text))}, input.Origin.FirstLine+int64(line)
		}
		fields, columns = slices.Concat(fields, p.place), slices.Concat(columns, []record.Column{files, lines})
	}
	return append(arena.Columns(1)[:0], code.Pack(fields, columns, input.Rows, arena)), nil
}

func (p *processing) Run(visit *Visit) {
	arena := visit.Task.Arena()
	turn := p.turnOf(visit, arena)
	began := time.Now()
	outcome := p.call(visit, &turn)
	p.inCode.Add(int64(time.Since(began)))
	for run, wake := range outcome.Wakes {
		visit.Keep(run, outcome.States.Bytes(run), wake)
	}
	for _, failure := range outcome.Failures {
		run, _ := slices.BinarySearch(turn.Ends, uint32(failure.Row+1))
		refused, fields := p.recordAt(visit, &turn, code.Progress{Row: int32(failure.Row), Key: int32(run)})
		visit.Task.Reject(p.step, fields, &refused, []record.Failure{{Reason: failure.Reason}})
	}
	if outcome.Rows.Rows > 0 {
		p.write(visit, &outcome)
	}
}

func (p *processing) turnOf(visit *Visit, arena *record.Arena) code.Turn {
	runs, size := len(visit.Runs), 0
	turn := code.Turn{
		States: record.NewColumn(record.String, runs, arena), Ends: arena.Indexes(runs),
		Nows: arena.Ints(runs), Ended: arena.Bools(runs),
		Records: record.Batch{
			Rows: visit.Records.Rows, Times: visit.Records.Times, Columns: code.Unpack(p.read, &visit.Records.Columns[0], arena),
		},
	}
	for i := range visit.Runs {
		size += len(visit.Runs[i].State)
	}
	states := arena.Text(size)[:0]
	for i := range visit.Runs {
		run := &visit.Runs[i]
		turn.Ends[i], turn.Nows[i], turn.Ended[i] = uint32(run.To), run.Now, run.Ending == InputEnded
		turn.States.Spans[i] = record.Span{Start: uint32(len(states)), End: uint32(len(states) + len(run.State))}
		states = append(states, run.State...)
	}
	turn.States.Text = states
	return turn
}

func (p *processing) call(visit *Visit, turn *code.Turn) code.Outcome {
	call := code.NewCall(visit.Task.Arena())
	defer p.Code.Guard(call, func(at code.Progress) string {
		switch {
		case at.Key < 0:
			return ""
		case at.Row < 0:
			return "the state or a timer of the key " + code.Spell(p.keys, visit.Keys, int(at.Key))
		}
		culprit, fields := p.recordAt(visit, turn, at)
		if line := code.NameLine(&culprit, 0); line != "" {
			return line
		}
		return fmt.Sprintf("the record %s of %s", code.Spell(fields, culprit.Columns, 0),
			time.Unix(0, turn.Records.Times[at.Row]).UTC().Format(time.RFC3339Nano))
	})
	return p.Code.Code.(code.Operator).Process(call, turn)
}

// recordAt returns what is known of one record: its key, the fields that the operator reads, and where it came from.
func (p *processing) recordAt(visit *Visit, turn *code.Turn, at code.Progress) (one record.Batch, fields record.Schema) {
	one, row := record.Batch{Rows: 1}, int(at.Row)
	for i, key := range p.keys {
		if p.read.Index(key.Name) < 0 {
			fields, one.Columns = append(fields, key), append(one.Columns, visit.Keys[i].Slice(int(at.Key), int(at.Key)+1))
		}
	}
	for i, field := range p.read {
		fields, one.Columns = append(fields, field), append(one.Columns, turn.Records.Columns[i].Slice(row, row+1))
	}
	packed := visit.Records.Columns[0].Slice(row, row+1)
	if place := code.Unpack(p.place, &packed, visit.Task.Arena()); !place[0].IsNull(0) {
		line := bytes.TrimSpace(format.NewEncoder(pipeline.JSON, fields).Append(nil, &one))
		one.Lines, one.Origin = []uint32{0}, record.Origin{
			Name: string(place[0].Bytes(0)), FirstLine: place[1].Ints[0], Lines: []record.Span{{End: uint32(len(line))}}, Text: line,
		}
	}
	return one, fields
}

// write puts the keys before the operator's rows, and gives each the position of the record that it came of.
func (p *processing) write(visit *Visit, outcome *code.Outcome) {
	arena, rows := visit.Task.Arena(), outcome.Rows
	rows.Records, rows.Parts = arena.Ints(rows.Rows), arena.Ints(rows.Rows)
	runs, siblings := arena.Indexes(rows.Rows), 0
	for row, cause := range outcome.Causes {
		if siblings++; row == 0 || cause != outcome.Causes[row-1] || rows.Times[row] != rows.Times[row-1] {
			siblings = 0
		}
		var number, part int64
		if cause.Row >= 0 {
			number, part = visit.Records.Records[cause.Row], visit.Records.Part(int(cause.Row))
		}
		runs[row], rows.Records[row], rows.Parts[row] = uint32(cause.Key), number, record.Branch(part, siblings)
	}
	var failures []record.Failure
	for i, field := range p.Code.Output {
		failures = append(failures, code.Vet(field.Name, &rows.Columns[i])...)
	}
	columns := arena.Columns(len(p.step.Output))[:0]
	for _, key := range p.Kept {
		columns = append(columns, visit.Keys[key].Take(runs, arena))
	}
	columns = append(columns, rows.Columns...)
	if rows.Columns = columns; len(failures) > 0 {
		failures = record.InOrder(failures)
		visit.Task.Reject(p.step, p.step.Output, &rows, failures)
		rows = without(&rows, failures, arena)
	}
	visit.Write(&rows)
}
