package match

import (
	"cmp"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline/record"
)

// probe is what one table needs of each row of a batch.
type probe struct {
	*table
	// hashes is nil for a table with no keys, and points for one with no range. A null is unsure, or NaN.
	hashes []uint64
	points []float64
}

// prepare computes the probes of a level's tables.
func (m *Matcher) prepare(from *level, batch *record.Batch) {
	m.probes = m.probes[:0]
	for _, t := range from.tables {
		p := probe{table: t}
		if len(t.keys) > 0 {
			p.hashes = m.arena.Words(batch.Rows)
			for row := range p.hashes {
				p.hashes[row] = 1
			}
		}
		for _, key := range t.keys {
			column, failures := m.evaluate(key, batch)
			addHashes(p.hashes, &column, key.prefix)
			blank(p.hashes, unsure, &column, failures)
		}
		if t.ranged.Subject != nil {
			column, failures := m.evaluate(t.ranged, batch)
			p.points = m.arena.Floats(batch.Rows)
			if copy(p.points, column.Floats); column.Type != record.Float {
				for row, n := range column.Ints {
					p.points[row] = float64(n)
				}
			}
			blank(p.points, math.NaN(), &column, failures)
		}
		m.probes = append(m.probes, p)
	}
}

func (m *Matcher) evaluate(s subject, batch *record.Batch) (record.Column, []record.Failure) {
	if m.view = *batch; len(s.Slots) > 0 {
		m.only[0], m.view.Literals = s.literals, m.only[:]
		m.view.Columns = m.arena.Columns(len(batch.Columns))
		copy(m.view.Columns, batch.Columns)
		m.view.Columns[0] = m.zeros(batch.Rows)
	}
	return s.Eval(&m.view, m.arena)
}

func (m *Matcher) zeros(rows int) record.Column {
	column := record.NewColumn(record.Int, rows, m.arena)
	clear(column.Ints)
	return column
}

func addHashes(hashes []uint64, column *record.Column, prefix int) {
	for row, hash := range hashes {
		var value uint64
		switch column.Type {
		case record.String:
			text := column.Bytes(row)
			value = xxh3.Hash(text[:min(uint(len(text)), uint(prefix))])
		case record.Float:
			value = hashOfFloat(column.Floats[row])
		default:
			value = uint64(column.Ints[row])
		}
		if hash != unsure {
			hashes[row] = mix(hash, value)
		}
	}
}

// blank marks the rows of a column that have no value.
func blank[T any](values []T, mark T, column *record.Column, failures []record.Failure) {
	for row, null := range column.Nulls {
		if null {
			values[row] = mark
		}
	}
	for _, failure := range failures {
		values[failure.Row] = mark
	}
}

// guardedBy returns the guarded children of a node that a row has to reach, each once. They live until the next call.
func (m *Matcher) guardedBy(parent *node, row int) []*node {
	hits := m.hits[:0]
	for i := range m.probes {
		p, hash, point := &m.probes[i], uint64(1), 0.0
		if p.hashes != nil {
			hash = p.hashes[row]
		}
		if p.points != nil {
			point = p.points[row]
		}
		if p.wary || hash != unsure && !math.IsNaN(point) {
			hits = p.buckets[bucket{parent, hash}].appendHolding(hits, point)
		}
	}
	m.hits = hits
	// Only the nodes with several clauses can have come twice, so only they are sorted.
	once := 0
	for i, hit := range hits {
		if hit.serial == 0 {
			hits[once], hits[i] = hit, hits[once]
			once++
		}
	}
	slices.SortFunc(hits[once:], func(a, b *node) int { return cmp.Compare(a.serial, b.serial) })
	return hits[:once+len(slices.Compact(hits[once:]))]
}
