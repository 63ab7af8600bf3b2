package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// accumulator keeps one running value for each group of a table.
type accumulator interface {
	// resize adds empty groups up to so many, or drops them all if that is 0.
	resize(groups int)
	// merge folds each row of partials into the group at the same position.
	merge(groups []uint32, partials []record.Column, arena *record.Arena)
	// export sets its columns of partials to the values of the given groups.
	export(groups []uint32, partials []record.Column, arena *record.Arena)
	// fold merges each group of from into the one at the same position, one pair after another.
	fold(into, from []uint32)
	// bytes returns about how much memory it takes.
	bytes() int
}

// resized returns values with the given length, and zeros in what is new.
func resized[T any](values []T, length int) []T {
	if length <= len(values) {
		return values[:length]
	}
	return append(values, make([]T, length-len(values))...)
}

// nullable is the part of an accumulator that is null until a group has had a value.
type nullable struct {
	column int
	groups int
	// Until a null comes, the groups below valued have values and seen is nil.
	// That spares most tables a random write for each record.
	valued int
	seen   []bool
}

func (n *nullable) resize(groups int) {
	if n.groups, n.valued = groups, min(n.valued, groups); n.seen != nil {
		n.seen = resized(n.seen, groups)
	}
}

func (n *nullable) has(group uint32) bool {
	if n.seen == nil {
		return int(group) < n.valued
	}
	return n.seen[group]
}

// keepFlags gives up telling by a group's number whether it has a value.
func (n *nullable) keepFlags() {
	if n.seen == nil {
		n.seen = resized(slices.Repeat([]bool{true}, n.valued), n.groups)
	}
}

// extend notes groups that get a value, unless that would pass over one that has none.
func (n *nullable) extend(groups []uint32) bool {
	valued := uint32(n.valued)
	for i := 0; i < len(groups) && int(valued) < n.groups; i++ {
		if groups[i] > valued {
			return false
		}
		valued = max(valued, groups[i]+1)
	}
	n.valued = int(valued)
	return true
}

func (n *nullable) fold(into, from []uint32) {
	for i, source := range from {
		if n.has(source) && !n.has(into[i]) {
			n.keepFlags()
			n.seen[into[i]] = true
		}
	}
}

// note marks the groups that get a value, and returns only the rows that have one.
func (n *nullable) note(groups []uint32, values *record.Column, arena *record.Arena) ([]uint32, record.Column) {
	if values.Nulls == nil && n.seen == nil && n.extend(groups) {
		return groups, *values
	}
	n.keepFlags()
	taken := *values
	if values.Nulls != nil {
		var rows []uint32
		rows, groups = withValues(groups, values.Nulls, arena)
		taken = values.Take(rows, arena)
	}
	for _, group := range groups {
		n.seen[group] = true
	}
	return groups, taken
}

// withValues returns the rows that are not null, and their groups. It does not branch on them.
func withValues(groups []uint32, nulls []bool, arena *record.Arena) (rows, kept []uint32) {
	rows, kept = arena.Indexes(len(groups)), arena.Indexes(len(groups))
	count := 0
	for row, group := range groups {
		rows[count], kept[count] = uint32(row), group
		count += oneUnless(nulls[row])
	}
	return rows[:count], kept[:count]
}

// oneUnless compiles to no branch.
func oneUnless(condition bool) int {
	if condition {
		return 0
	}
	return 1
}

func (n *nullable) nulls(groups []uint32, arena *record.Arena) []bool {
	if n.seen == nil && n.valued == n.groups {
		return nil
	}
	nulls := arena.Bools(len(groups))
	for row, group := range groups {
		nulls[row] = !n.has(group)
	}
	if !slices.Contains(nulls, true) {
		return nil
	}
	return nulls
}

// changeFlags marks the groups that have changed since they were last written.
// Its column is absent when every row is a change.
type changeFlags struct {
	column  int
	changed []bool
	// list holds the groups that are marked, so that finding them takes no scan.
	list []uint32
}

func (c *changeFlags) resize(groups int) {
	if groups < len(c.changed) {
		c.forget()
	}
	c.changed = resized(c.changed, groups)
}

func (c *changeFlags) forget() {
	for _, group := range c.list {
		c.changed[group] = false
	}
	c.list = c.list[:0]
}

func (c *changeFlags) merge(groups []uint32, partials []record.Column) {
	flags := partials[c.column].Bools
	for row, group := range groups {
		if !c.changed[group] && (flags == nil || flags[row]) {
			c.changed[group], c.list = true, append(c.list, group)
		}
	}
}

func (c *changeFlags) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[c.column] = (&record.Column{Type: record.Bool, Bools: c.changed}).Take(groups, arena)
}
