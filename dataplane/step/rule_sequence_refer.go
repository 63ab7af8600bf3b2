package step

import (
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// references holds, for the record at hand, the verdicts of the conditions that refer to earlier records.
type references struct {
	// judged has a bit for each step whose verdicts are there, one for each partial match.
	judged   uint64
	verdicts [][]bool
	failures [][]record.Failure
	captures packed
	// failure is why a verdict that was needed could not be had.
	failure string
}

// meetsWithCaptures evaluates a condition for all of the key's partial matches at once, when the first asks.
func (m *matcher) meetsWithCaptures(step, partial int) bool {
	if m.judged>>step&1 == 0 {
		m.judge(step)
	}
	for _, failure := range m.failures[step] {
		if failure.Row == partial {
			m.failure = failure.Reason
		}
	}
	return m.verdicts[step][partial]
}

func (m *matcher) judge(step int) {
	if m.verdicts == nil {
		m.verdicts, m.failures = make([][]bool, len(m.Steps)), make([][]record.Failure, len(m.Steps))
	}
	arena, count, when := m.out.Task.Arena(), len(m.partials), m.Steps[step].When
	defer arena.Release(arena.Mark())
	m.captures = m.captures[:0]
	for _, p := range m.partials {
		m.captures = append(m.captures, p.captures...)
	}
	scope, rows := m.scopeOf(m.captures.unpack(m.captured, count, arena), count, arena), arena.Indexes(count)
	clear(rows)
	for _, position := range when.Fields() {
		if position < len(m.step.Input) {
			column, row := m.field(position)
			value := column.Slice(row, row+1)
			if value.Spans != nil {
				// Text kernels may pass over all of a column's text.
				value = value.Clone(arena)
			}
			scope.Columns[position] = value.Take(rows, arena)
		}
	}
	truths, failures := when.Eval(&scope, arena)
	verdicts := m.verdicts[step][:0]
	for row, truth := range truths.Bools {
		verdicts = append(verdicts, truth && !truths.IsNull(row))
	}
	m.judged, m.verdicts[step], m.failures[step] = m.judged|1<<step, verdicts, failures
}

// rejectRecord lists the record at hand with the fields that have come along.
func (m *matcher) rejectRecord() {
	var fields record.Schema
	for _, position := range m.Fields {
		fields = append(fields, m.step.Input[position])
	}
	var values packed
	lastRecord{row: m.row}.addTo(&values, m.out.Visit)
	m.reject(fields, values, m.failure)
}

func (m *matcher) reject(fields record.Schema, values packed, reason string) {
	arena := m.out.Task.Arena()
	defer arena.Release(arena.Mark())
	keys := m.out.keysOf([]uint32{uint32(m.out.run)}, len(fields))
	row := record.Batch{Rows: 1, Columns: append(keys, values.unpack(fields, 1, arena)...)}
	m.out.Task.Reject(m.step, slices.Concat(m.step.Output[:len(keys)], fields), &row, []record.Failure{{Reason: reason}})
}

// thin drops a partial match. One that a later one has caught up with is no
// loss, since that matches whenever it would. The oldest stays, for its start.
func (m *matcher) thin() {
	// Looking no further keeps a record's cost linear in the limit.
	const reach = 64
	for i := 1; i < len(m.partials)-1 && !m.Overlap; i++ {
		p := m.partials[i]
		if slices.ContainsFunc(m.partials[i+1:min(i+reach, len(m.partials))], func(later partialMatch) bool {
			return later.progress == p.progress && (!m.refers || slices.Equal(later.captures, p.captures))
		}) {
			m.partials = slices.Delete(m.partials, i, i+1)
			return
		}
	}
	var start packed
	start.addTime(m.partials[0].start)
	m.reject(m.out.fields[:1], start, fmt.Sprintf(`the key has over %d partial matches, so its oldest is given up; `+
		`raise "limit", shorten "within" or narrow the first step`, m.Limit))
	m.partials = slices.Delete(m.partials, 0, 1)
}
