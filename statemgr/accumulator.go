package statemgr

import (
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// accumulator keeps one running value for each group of a table.
type accumulator interface {
	// resize adds empty groups up to so many, or drops those beyond.
	resize(groups int)
	// merge folds each row of partials into the group at the same position.
	merge(groups []uint32, partials []record.Column)
	// export sets its columns of partials to the values of the given groups.
	export(groups []uint32, partials []record.Column, arena *record.Arena)
}

// resized returns values with the given length, and zeros in what is new.
func resized[T any](values []T, length int) []T {
	if length <= len(values) {
		return values[:length]
	}
	return append(values, make([]T, length-len(values))...)
}

type counter struct {
	column int
	counts []int64
}

func (c *counter) resize(groups int) { c.counts = resized(c.counts, groups) }

func (c *counter) merge(groups []uint32, partials []record.Column) {
	counts := c.counts
	if more := partials[c.column].Ints; more != nil {
		for row, group := range groups {
			counts[group] += more[row]
		}
		return
	}
	for _, group := range groups {
		counts[group]++
	}
}

func (c *counter) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[c.column] = (&record.Column{Type: record.Int, Ints: c.counts}).Take(groups, arena)
}

// nullable is the part of an accumulator that is null until a group has had a value.
type nullable struct {
	column int
	seen   []bool
}

func (n *nullable) nulls(groups []uint32, arena *record.Arena) []bool {
	nulls, some := arena.Bools(len(groups)), false
	for row, group := range groups {
		nulls[row] = !n.seen[group]
		some = some || nulls[row]
	}
	if !some {
		return nil
	}
	return nulls
}

// integerSum is exact: a sum that leaves the range of an int64 on the way and
// comes back is still right, so overflow does not depend on the order of merging.
type integerSum struct {
	nullable
	sums []int64
	// carries holds the multiples of 2^64 that sums lack, for the rare groups that have any.
	carries map[uint32]int64
}

func (s *integerSum) resize(groups int) {
	if groups < len(s.sums) {
		s.carries = nil
	}
	s.sums, s.seen = resized(s.sums, groups), resized(s.seen, groups)
}

func (s *integerSum) merge(groups []uint32, partials []record.Column) {
	sums, seen, nulls := s.sums, s.seen, partials[s.column].Nulls
	values := partials[s.column].Ints[:len(groups)]
	for row, group := range groups {
		if nulls != nil && nulls[row] {
			continue
		}
		before, value := sums[group], values[row]
		after := before + value
		sums[group], seen[group] = after, true
		if (before^after)&(value^after) < 0 {
			s.carry(group, value>>63|1)
		}
	}
	for row, carry := range partials[s.column+1].Ints {
		if carry != 0 {
			s.carry(groups[row], carry)
		}
	}
}

func (s *integerSum) carry(group uint32, carry int64) {
	if s.carries == nil {
		s.carries = map[uint32]int64{}
	}
	s.carries[group] += carry
}

func (s *integerSum) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[s.column] = (&record.Column{Type: record.Int, Ints: s.sums}).Take(groups, arena)
	partials[s.column].Nulls = s.nulls(groups, arena)
	if s.carries != nil {
		carries := record.NewColumn(record.Int, len(groups), arena)
		for row, group := range groups {
			carries.Ints[row] = s.carries[group]
		}
		partials[s.column+1] = carries
	}
}

type floatSum struct {
	nullable
	sums []float64
}

func (s *floatSum) resize(groups int) {
	s.sums, s.seen = resized(s.sums, groups), resized(s.seen, groups)
}

func (s *floatSum) merge(groups []uint32, partials []record.Column) {
	values := &partials[s.column]
	for row, group := range groups {
		if !values.IsNull(row) {
			s.sums[group] += values.Floats[row]
			s.seen[group] = true
		}
	}
}

func (s *floatSum) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[s.column] = (&record.Column{Type: record.Float, Floats: s.sums}).Take(groups, arena)
	partials[s.column].Nulls = s.nulls(groups, arena)
}

// numberExtreme is the least or the greatest of integers, times or floats.
type numberExtreme struct {
	nullable
	kind     record.Type
	greatest bool
	// ranks holds integers as they are, and floats as integers in the same order.
	ranks []int64
}

// flipNegative maps the bits of a float to an integer in the same order, and back.
func flipNegative(bits int64) int64 { return bits ^ bits>>63&math.MaxInt64 }

func (e *numberExtreme) resize(groups int) {
	e.ranks, e.seen = resized(e.ranks, groups), resized(e.seen, groups)
}

func (e *numberExtreme) merge(groups []uint32, partials []record.Column) {
	values, ranks, seen := &partials[e.column], e.ranks, e.seen
	for row, group := range groups {
		if values.IsNull(row) {
			continue
		}
		var rank int64
		if e.kind == record.Float {
			rank = flipNegative(int64(math.Float64bits(values.Floats[row])))
		} else {
			rank = values.Ints[row]
		}
		if best := ranks[group]; !seen[group] || e.greatest && rank > best || !e.greatest && rank < best {
			ranks[group], seen[group] = rank, true
		}
	}
}

func (e *numberExtreme) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	column := record.NewColumn(e.kind, len(groups), arena)
	for row, group := range groups {
		if e.kind == record.Float {
			column.Floats[row] = math.Float64frombits(uint64(flipNegative(e.ranks[group])))
		} else {
			column.Ints[row] = e.ranks[group]
		}
	}
	column.Nulls = e.nulls(groups, arena)
	partials[e.column] = column
}

// stringExtreme is the first or the last string in byte order.
type stringExtreme struct {
	nullable
	greatest bool
	values   []string
}

func (e *stringExtreme) resize(groups int) {
	clear(e.values[min(groups, len(e.values)):])
	e.values, e.seen = resized(e.values, groups), resized(e.seen, groups)
}

func (e *stringExtreme) merge(groups []uint32, partials []record.Column) {
	values := &partials[e.column]
	for row, group := range groups {
		if values.IsNull(row) {
			continue
		}
		value, best := values.Bytes(row), e.values[group]
		if !e.seen[group] || e.greatest && string(value) > best || !e.greatest && string(value) < best {
			e.values[group], e.seen[group] = string(value), true
		}
	}
}

func (e *stringExtreme) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	size := 0
	for _, group := range groups {
		size += len(e.values[group])
	}
	column := record.NewColumn(record.String, len(groups), arena)
	column.Text, column.Nulls = arena.Text(size)[:0], e.nulls(groups, arena)
	for row, group := range groups {
		start := len(column.Text)
		column.Text = append(column.Text, e.values[group]...)
		column.Spans[row] = record.Span{Start: uint32(start), End: uint32(len(column.Text))}
	}
	partials[e.column] = column
}

// changeFlags marks the groups that have changed since they were last written.
// Its column is absent when every row is a change.
type changeFlags struct {
	column  int
	changed []bool
}

func (c *changeFlags) resize(groups int) { c.changed = resized(c.changed, groups) }

func (c *changeFlags) merge(groups []uint32, partials []record.Column) {
	flags := partials[c.column].Bools
	for row, group := range groups {
		if flags == nil || flags[row] {
			c.changed[group] = true
		}
	}
}

func (c *changeFlags) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[c.column] = (&record.Column{Type: record.Bool, Bools: c.changed}).Take(groups, arena)
}
