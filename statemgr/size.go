package statemgr

import "unsafe"

// tableBytes is about what a table takes before it has any rows.
const tableBytes = 512

// This file says how much memory each part of a table takes. No answer costs more than a look at its columns.

func bytesOf[T any](values []T) int { return cap(values) * int(unsafe.Sizeof(*new(T))) }

// Bytes returns about how much memory the table takes.
func (t *Table) Bytes() int { return t.bytes() }

func (t *Table) bytes() int {
	bytes := tableBytes + t.tableKeys.bytes() + t.slots.bytes()
	if t.changes != nil {
		bytes += bytesOf(t.changes.changed) + bytesOf(t.changes.list)
	}
	return bytes
}

func (s *Series) bytes() int {
	bytes := tableBytes + s.tableKeys.bytes() + bytesOf(s.ties) + bytesOf(s.due) + bytesOf(s.scans.whole)
	for i := range s.sides {
		side := &s.sides[i]
		bytes += bytesOf(side.runs) + bytesOf(side.pool) + bytesOf(side.spare) + side.rows.bytes()
	}
	for _, accumulator := range s.scans.accumulators {
		bytes += accumulator.bytes()
	}
	return bytes
}

func (k *tableKeys) bytes() int {
	bytes := bytesOf(k.whole)
	for _, level := range k.grouper {
		bytes += level.strings.bytes() + level.pairs.bytes()
	}
	return bytes
}

func (d *dictionary) bytes() int {
	if d == nil {
		return 0
	}
	return bytesOf(d.Slots) + bytesOf(d.Keys) + bytesOf(d.long)
}

func (s *slots) bytes() (bytes int) {
	for _, accumulator := range s.accumulators {
		bytes += accumulator.bytes()
	}
	for _, c := range s.collectors {
		bytes += bytesOf(c.bags) + bytesOf(c.windows) + bytesOf(c.scratch) + c.allocator.bytes() + c.size.total
	}
	return bytes
}

func (a *bagAllocator) bytes() int { return (a.cut + a.large) * int(unsafe.Sizeof(entry{})) }

func (r *records) bytes() (bytes int) {
	for i := range r.columns {
		column := &r.columns[i]
		bytes += bytesOf(column.nulls) + bytesOf(column.words) + bytesOf(column.text)
	}
	return bytes
}

func (t *texts) bytes() int { return bytesOf(t.rooms) + bytesOf(t.text) }
