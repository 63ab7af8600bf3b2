package statemgr

import "unsafe"

// tableBytes is about what a table takes before it has any rows.
const tableBytes = 512

// This file says how much memory each part of a table takes. No answer costs more than a look at its columns.

func bytesOf[T any](values []T) int { return cap(values) * int(unsafe.Sizeof(*new(T))) }

// Bytes returns about how much memory the table takes.
func (t *Table) Bytes() int { return t.bytes() }

func (t *Table) bytes() int {
	bytes := tableBytes + t.keyring.bytes() + t.slots.bytes()
	if t.changes != nil {
		bytes += bytesOf(t.changes.changed) + bytesOf(t.changes.list)
	}
	return bytes
}

func (s *Series) bytes() int {
	bytes := tableBytes + s.keyring.bytes() + bytesOf(s.ties) + bytesOf(s.due) + bytesOf(s.scans.whole)
	for i := range s.sides {
		side := &s.sides[i]
		bytes += bytesOf(side.runs) + bytesOf(side.pool) + bytesOf(side.spare) + side.rows.bytes()
	}
	for _, accumulator := range s.scans.accumulators {
		bytes += accumulator.bytes()
	}
	return bytes
}

func (k *keyring) bytes() int {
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
		bytes += bytesOf(c.bags) + bytesOf(c.windows) + bytesOf(c.scratch) + c.stock.bytes() + c.size.total
	}
	return bytes
}

func (s *stock) bytes() int { return (s.cut + s.large) * int(unsafe.Sizeof(entry{})) }

func (r *records) bytes() (bytes int) {
	for i := range r.shelves {
		shelf := &r.shelves[i]
		bytes += bytesOf(shelf.nulls) + bytesOf(shelf.words) + bytesOf(shelf.text)
	}
	return bytes
}

func (t *texts) bytes() int         { return bytesOf(t.rooms) + bytesOf(t.text) }
func (c *counter) bytes() int       { return bytesOf(c.counts) }
func (s *integerSum) bytes() int    { return bytesOf(s.seen) + bytesOf(s.sums) }
func (s *floatSum) bytes() int      { return bytesOf(s.seen) + bytesOf(s.sums) }
func (e *numberExtreme) bytes() int { return bytesOf(e.seen) + bytesOf(e.ranks) }
func (e *stringExtreme) bytes() int { return bytesOf(e.seen) + e.texts.bytes() }
func (p *picker) bytes() int        { return bytesOf(p.picks) + p.texts.bytes() }
