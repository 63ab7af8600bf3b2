package step

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// A flatmap hands its output on in pieces that stay in the processor's cache,
// and that stay small where a long field is repeated for each of its own words.
const (
	pieceRows  = 4096
	pieceBytes = 4 << 20
)

type flatmap struct {
	operator
	*pipeline.Flatmap
}

func (f *flatmap) fuse(base operator) Consumer {
	f.operator = base
	return f.consume
}

func (f *flatmap) needs(step *pipeline.Step, output Needs, _ bool) []Needs {
	input := output.passedOn(step)
	input.assign(output, f.Assignment)
	input.evaluate(f.Value)
	return []Needs{input}
}

func (f *flatmap) consume(input *record.Batch) {
	arena := f.task.Arena()
	lists, failures := f.Value.Eval(input, arena)
	lengths := lists.Spans
	if len(failures) > 0 || lists.Nulls != nil {
		lengths = arena.Spans(input.Rows)
		copy(lengths, lists.Spans)
		for row, null := range lists.Nulls {
			if null {
				lengths[row].End = lengths[row].Start
			}
		}
		for _, failure := range failures {
			lengths[failure.Row].End = lengths[failure.Row].Start
		}
		f.task.Reject(f.step, f.step.Input, input, failures)
	}
	items := record.Column{Type: record.String, Text: lists.Text, Spans: concatenate(lengths, lists.Items, arena)}

	repeated := f.wanted.Keep(input, arena)
	repeated.Columns[f.Column] = record.Column{}
	var parents []uint32
	if repeated.Times != nil || repeated.Records != nil || repeated.Lines != nil ||
		slices.ContainsFunc(repeated.Columns, isPresent) {
		parents = parentsOf(lengths, len(items.Spans), arena)
	}

	var parts []int64
	if repeated.Records != nil {
		parts = partsOf(&repeated, lengths, len(parents), arena)
	}

	total, least := len(items.Spans), repeated.LeastPiece()
	piece := min(max(pieceRows, least), max(pieceBytes/widestRow(&repeated), 1))
	if piece < min(least, total) {
		// Wide rows of a huge line have to go in many pieces.
		repeated.ShareLines(arena)
	}
	mark := arena.Mark()
	for from := 0; from == 0 || from < total; from += piece {
		to := min(from+piece, total)
		f.output = repeated.Take(parents[min(from, len(parents)):min(to, len(parents))], arena)
		f.output.Rows, f.output.Ticket = to-from, input.Ticket.Part(from, to, total)
		f.output.Columns[f.Column] = items.Slice(from, to)
		if parts != nil {
			f.output.Parts = parts[from:to]
		}
		f.next(&f.output)
		arena.Release(mark)
	}
}

func isPresent(column record.Column) bool { return column.Type != 0 }

// concatenate returns the items of all lists. Mostly they lie in a row already.
func concatenate(lists, items []record.Span, arena *record.Arena) []record.Span {
	if len(lists) == 0 {
		return arena.Spans(0)
	}
	total, gaps := lists[0].Len(), uint32(0)
	for row := 1; row < len(lists); row++ {
		total += lists[row].Len()
		gaps |= lists[row-1].End ^ lists[row].Start
	}
	if gaps == 0 {
		return items[lists[0].Start:lists[len(lists)-1].End]
	}
	all := arena.Spans(total)[:0]
	for _, list := range lists {
		all = append(all, items[list.Start:list.End]...)
	}
	return all
}

// parentsOf returns the row that each item came from.
func parentsOf(lists []record.Span, total int, arena *record.Arena) []uint32 {
	// Marking where each list ends and summing the marks needs no loop per list.
	parents := arena.Indexes(total + 1)
	clear(parents)
	end := 0
	for _, list := range lists {
		end += list.Len()
		parents[end]++
	}
	var row uint32
	for item, ended := range parents {
		row += ended
		parents[item] = row
	}
	return parents[:total]
}

// partsOf returns the place of each item among the rows that are made of its record.
func partsOf(parents *record.Batch, lists []record.Span, total int, arena *record.Arena) []int64 {
	parts := arena.Ints(total)[:0]
	for row, list := range lists {
		for item := range list.Len() {
			parts = append(parts, record.Branch(parents.Part(row), item))
		}
	}
	return parts
}

// widestRow returns a bound on the size of one row, which is at least 1.
func widestRow(batch *record.Batch) int {
	const itemBytes = 16
	width := 1
	for i := range batch.Columns {
		longest := 0
		for _, span := range batch.Columns[i].Spans {
			longest = max(longest, span.Len())
		}
		if batch.Columns[i].Type == record.List {
			longest *= itemBytes
		}
		width += longest
	}
	return width
}
