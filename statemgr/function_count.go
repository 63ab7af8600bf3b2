package statemgr

import "github.com/tsalps/tsalps/pipeline/record"

func countFunction() function {
	return function{counts: true, result: (*aggregate).counted}
}

func (a *aggregate) counted(partials *record.Batch, _ *record.Arena) (record.Column, []record.Failure) {
	return partials.Columns[a.count], nil
}

type counter struct {
	column int
	counts []int64
}

func (c *counter) resize(groups int) { c.counts = resized(c.counts, groups) }

func (c *counter) bytes() int { return bytesOf(c.counts) }

func (c *counter) merge(groups []uint32, partials []record.Column, _ *record.Arena) {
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

func (c *counter) fold(into, from []uint32) {
	for i, source := range from {
		c.counts[into[i]] += c.counts[source]
	}
}

func (c *counter) export(groups []uint32, partials []record.Column, arena *record.Arena) {
	partials[c.column] = (&record.Column{Type: record.Int, Ints: c.counts}).Take(groups, arena)
}
