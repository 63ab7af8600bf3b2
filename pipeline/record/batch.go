package record

import (
	"iter"
	"math"
	"time"
)

// NoTime is the event time of a record that has none, and the watermark before any record.
const NoTime int64 = math.MinInt64

// Batch is a run of records with one schema.
type Batch struct {
	Rows    int
	Columns []Column

	// Times holds each row's event time, where a window lies ahead.
	Times []int64
	// Watermarks holds the watermark that stood when each row was read, where a
	// window lies ahead and the input is endless. Because it is fixed at the
	// source, whether a row is late does not depend on the plan.
	Watermarks []int64
	// Records and Parts hold each row's position in the input, where a step ahead goes by that: the number of
	// the record that it came from and, once rows have been multiplied, its place among that record's. See Branch.
	Records, Parts []int64
	// Lines holds each row's line in Origin, counted from 0, where a step ahead
	// may reject it. It never decreases.
	Lines  []uint32
	Origin Origin

	// Literals holds those of each member of a group, by its slot. See MemberField.
	Literals [][]Literal

	// Arrival is when the oldest of the records reached the source.
	Arrival time.Time
	// Ticket is the batch's place in the order of its source.
	Ticket Ticket
}

// Slice returns a view of the rows in [from, to), with their share of the ticket.
func (b *Batch) Slice(from, to int, arena *Arena) Batch {
	view := *b
	view.Rows, view.Ticket = to-from, b.Ticket.Part(from, to, b.Rows)
	view.Times, view.Watermarks, view.Lines = slice(b.Times, from, to), slice(b.Watermarks, from, to), slice(b.Lines, from, to)
	view.Records, view.Parts = slice(b.Records, from, to), slice(b.Parts, from, to)
	view.Columns = arena.Columns(len(b.Columns))
	for i := range b.Columns {
		view.Columns[i] = b.Columns[i].Slice(from, to)
	}
	return view
}

// Take returns the given rows, which may repeat, under the same ticket.
func (b *Batch) Take(rows []uint32, arena *Arena) Batch {
	view := *b
	view.Rows, view.Lines = len(rows), take(b.Lines, rows, &arena.indexes)
	view.Times, view.Watermarks = take(b.Times, rows, &arena.ints), take(b.Watermarks, rows, &arena.ints)
	view.Records, view.Parts = take(b.Records, rows, &arena.ints), take(b.Parts, rows, &arena.ints)
	view.Columns = arena.Columns(len(b.Columns))
	for i := range b.Columns {
		if b.Columns[i].Type != 0 {
			view.Columns[i] = b.Columns[i].Take(rows, arena)
		}
	}
	return view
}

// Pieces yields the batch in order, in pieces of at most size() rows. An empty
// batch is one piece. A piece lives until the next.
func (b *Batch) Pieces(size func() int, arena *Arena) iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		mark := arena.Mark()
		var piece Batch
		for from := 0; from == 0 || from < b.Rows; arena.Release(mark) {
			next := from + size()
			if piece = b.Slice(from, min(next, b.Rows), arena); !yield(&piece) {
				return
			}
			from = next
		}
	}
}

// ShareLines copies the lines behind the rows once for all clones that are made of the batch, or of parts of it.
func (b *Batch) ShareLines(arena *Arena) {
	b.Lines = clone(b.Lines, &arena.indexes)
	b.Origin = b.Origin.excerpt(b.Lines, new(Arena))
	b.Origin.shared = true
}

// LeastPiece returns the fewest rows that a piece should have. Each copy of a piece takes the lines behind
// its rows along, so the many rows that are made of one huge line have to go in few pieces.
func (b *Batch) LeastPiece() int {
	const ordinaryLine, lineBytesPerRow = 64 << 10, 64
	if len(b.Lines) == 0 {
		return 1
	}
	longest := ordinaryLine
	for _, line := range b.Origin.Lines[b.Lines[0] : b.Lines[len(b.Lines)-1]+1] {
		longest = max(longest, line.Len())
	}
	return 1 + (longest-ordinaryLine)/lineBytesPerRow
}

// Split yields the rows of each bucket that has any, in their order. bucketOf gives
// each row's bucket, which is less than buckets. A part lives until the next.
func (b *Batch) Split(bucketOf []uint16, buckets int, arena *Arena) iter.Seq2[int, *Batch] {
	return func(yield func(int, *Batch) bool) {
		rows, ends := SortByBucket(bucketOf, buckets, arena)
		mark, start := arena.Mark(), uint32(0)
		var part Batch
		for bucket, end := range ends {
			if end > start {
				if part = b.Take(rows[start:end], arena); !yield(bucket, &part) {
					return
				}
				arena.Release(mark)
			}
			start = end
		}
	}
}

// SortByBucket returns the numbers of all rows in the order of their buckets, and where among them each bucket ends.
func SortByBucket(bucketOf []uint16, buckets int, arena *Arena) (rows, ends []uint32) {
	next := arena.Indexes(buckets + 1)
	clear(next)
	for _, bucket := range bucketOf {
		next[bucket+1]++
	}
	for bucket := range buckets {
		next[bucket+1] += next[bucket]
	}
	rows = arena.Indexes(len(bucketOf))
	for row, bucket := range bucketOf {
		rows[next[bucket]] = uint32(row)
		next[bucket]++
	}
	return rows, next[:buckets]
}

// Clone returns a copy that lives wholly in arena.
func (b *Batch) Clone(arena *Arena) Batch {
	own := *b
	own.Times, own.Watermarks = clone(b.Times, &arena.ints), clone(b.Watermarks, &arena.ints)
	own.Records, own.Parts = clone(b.Records, &arena.ints), clone(b.Parts, &arena.ints)
	own.Lines = clone(b.Lines, &arena.indexes)
	own.Origin = b.Origin.excerpt(own.Lines, arena)
	own.Columns = arena.Columns(len(b.Columns))
	for i := range b.Columns {
		own.Columns[i] = b.Columns[i].Clone(arena)
	}
	return own
}

// Size returns roughly how many bytes a clone would take.
func (b *Batch) Size() int {
	const valueBytes = 8
	size := 0
	if len(b.Lines) > 0 {
		size = int(b.Origin.Lines[b.Lines[len(b.Lines)-1]].End - b.Origin.Lines[b.Lines[0]].Start)
	}
	for i := range b.Columns {
		column := &b.Columns[i]
		if column.Type == 0 {
			continue
		}
		size += valueBytes * b.Rows
		if column.Type == List {
			size += 2 * valueBytes * covered(column.Spans)
		} else {
			size += covered(column.Spans)
		}
	}
	return size
}
