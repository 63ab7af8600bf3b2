package statemgr

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	wordBytes = 8
	// unpackedBytes is how much is unpacked into one batch, which then stays in a processor's cache.
	unpackedBytes = 64 << 10
	// A piece of longPieceBytes is a batch by itself, and is read where it lies.
	longPieceBytes = 16 << 10
)

// packed is some partials in few bytes and with no pointers, for the time that they wait in memory. It is never stored.
//
//	partials  their number in 4 bytes, the type of each column, and the columns that are not absent
//	column    a byte that says whether flags for nulls follow, and then flags, numbers, texts or lists
//	flags     a byte for each
//	numbers   the least in 8 bytes, a width, and in so many bytes how far each is above the least
//	texts     their lengths as numbers, and their bytes
//	lists     their lengths as numbers, and their items as texts
type packed []byte

func (p packed) rows() int { return int(binary.LittleEndian.Uint32(p)) }

func (p packed) types(columns int) []byte { return p[lengthBytes:][:columns] }

// pack appends some rows of partials.
func (p packed) pack(partials *record.Batch, rows []uint32, arena *record.Arena) packed {
	defer arena.Release(arena.Mark())
	p = binary.LittleEndian.AppendUint32(p, uint32(len(rows)))
	for i := range partials.Columns {
		p = append(p, byte(partials.Columns[i].Type))
	}
	numbers := arena.Ints(len(rows))
	for i := range partials.Columns {
		column := &partials.Columns[i]
		if column.Type == 0 {
			continue
		}
		if p = append(p, byte(oneUnless(column.Nulls == nil))); column.Nulls != nil {
			p = p.packFlags(column.Nulls, rows)
		}
		switch column.Type {
		case record.Bool:
			p = p.packFlags(column.Bools, rows)
		case record.String, record.JSON:
			p = p.packLengths(column.Spans, rows, numbers).packBytes(column.Text, column.Spans, rows)
		case record.List:
			p = p.packLengths(column.Spans, rows, numbers).packItems(column, rows, arena)
		case record.Float:
			for j, row := range rows {
				numbers[j] = int64(math.Float64bits(column.Floats[row]))
			}
			p = p.packNumbers(numbers)
		default:
			for j, row := range rows {
				numbers[j] = column.Ints[row]
			}
			p = p.packNumbers(numbers)
		}
	}
	return p
}

func (p packed) packFlags(flags []bool, rows []uint32) packed {
	p = slices.Grow(p, len(rows))
	room := p[len(p):][:len(rows)]
	for i, row := range rows {
		room[i] = byte(oneUnless(!flags[row]))
	}
	return p[:len(p)+len(rows)]
}

// packNumbers writes a whole word for each number, most of which the next overwrites.
func (p packed) packNumbers(numbers []int64) packed {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, number := range numbers {
		least, most = min(least, number), max(most, number)
	}
	width := (bits.Len64(uint64(most-least)) + 7) / 8
	p = append(binary.LittleEndian.AppendUint64(p, uint64(least)), byte(width))
	p = slices.Grow(p, width*len(numbers)+wordBytes)
	for i, at := 0, len(p); i < len(numbers) && width > 0; i, at = i+1, at+width {
		binary.LittleEndian.PutUint64(p[at:at+wordBytes], uint64(numbers[i]-least))
	}
	return p[:len(p)+width*len(numbers)]
}

func (p packed) packLengths(spans []record.Span, rows []uint32, lengths []int64) packed {
	for i, row := range rows {
		lengths[i] = int64(spans[row].Len())
	}
	return p.packNumbers(lengths)
}

func (p packed) packBytes(text []byte, spans []record.Span, rows []uint32) packed {
	for _, row := range rows {
		p = append(p, text[spans[row].Start:spans[row].End]...)
	}
	return p
}

func (p packed) packItems(lists *record.Column, rows []uint32, arena *record.Arena) packed {
	var items []uint32
	for _, row := range rows {
		for item := lists.Spans[row].Start; item < lists.Spans[row].End; item++ {
			items = append(items, item)
		}
	}
	return p.packLengths(lists.Items, items, arena.Ints(len(items))).packBytes(lists.Text, lists.Items, items)
}

// unpack yields the partials of some pieces, which have so many columns. Short pieces
// are joined, since much of the work on a batch is for each column. A batch lives until the next.
func unpack(pieces []packed, columns int, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		for mark := arena.Mark(); len(pieces) > 0; arena.Release(mark) {
			data, count, rows := joinFirst(pieces, columns, arena)
			u := unpacker{data: data, arena: arena, batch: record.Batch{Rows: rows, Columns: arena.Columns(columns)}}
			for i, kind := range data.types(columns) {
				u.batch.Columns[i] = record.NewColumn(record.Type(kind), rows, arena)
			}
			for range count {
				u.readPiece()
			}
			if pieces = pieces[count:]; !yield(&u.batch) {
				return
			}
		}
	}
}

// joinFirst returns the pieces of the first batch, one after another and padded, with their number and that of their rows.
func joinFirst(pieces []packed, columns int, arena *record.Arena) (data packed, count, rows int) {
	if first := pieces[0]; len(first) >= longPieceBytes {
		return slices.Grow(first, record.Padding), 1, first.rows()
	}
	types, size := pieces[0].types(columns), 0
	for count < len(pieces) && rows < exportRows && size < unpackedBytes && slices.Equal(pieces[count].types(columns), types) {
		count, rows, size = count+1, rows+pieces[count].rows(), size+len(pieces[count])
	}
	data = arena.Text(size)[:0]
	for _, piece := range pieces[:count] {
		data = append(data, piece...)
	}
	return data, count, rows
}

// unpacker fills a batch, a piece at a time.
type unpacker struct {
	batch record.Batch
	// data is the pieces, which are also the text of all columns, and read is how far they have been read.
	data  []byte
	read  int
	arena *record.Arena
	// filled counts the rows that are set.
	filled int
}

func (u *unpacker) readPiece() {
	from, to := u.filled, u.filled+packed(u.take(lengthBytes+len(u.batch.Columns))).rows()
	u.filled = to
	numbers := u.arena.Ints(to - from)
	for i := range u.batch.Columns {
		column := &u.batch.Columns[i]
		if column.Type == 0 {
			continue
		}
		if u.take(1)[0] != 0 {
			if column.Nulls == nil {
				column.Nulls = u.arena.Bools(u.batch.Rows)
				clear(column.Nulls)
			}
			u.flags(column.Nulls[from:to])
		}
		switch column.Type {
		case record.Bool:
			u.flags(column.Bools[from:to])
		case record.String, record.JSON:
			u.texts(column.Spans[from:to], numbers)
			column.Text = u.data
		case record.List:
			first := len(column.Items)
			column.Items = resized(column.Items, layOut(column.Spans[from:to], u.numbers(numbers), first))
			u.texts(column.Items[first:], u.arena.Ints(len(column.Items)-first))
			column.Text = u.data
		case record.Float:
			for row, number := range u.numbers(numbers) {
				column.Floats[from+row] = math.Float64frombits(uint64(number))
			}
		default:
			u.numbers(column.Ints[from:to])
		}
	}
}

func (u *unpacker) take(bytes int) []byte {
	u.read += bytes
	return u.data[u.read-bytes : u.read]
}

func (u *unpacker) flags(flags []bool) {
	for i, flag := range u.take(len(flags)) {
		flags[i] = flag != 0
	}
}

// numbers reads a whole word for each, which may reach into the padding.
func (u *unpacker) numbers(numbers []int64) []int64 {
	least, width := int64(binary.LittleEndian.Uint64(u.take(wordBytes))), int(u.take(1)[0])
	data, mask, at := u.take(width*len(numbers)), uint64(1)<<(8*width)-1, 0
	for i := range numbers {
		numbers[i] = least + int64(binary.LittleEndian.Uint64(data[at:at+wordBytes])&mask)
		at += width
	}
	return numbers
}

func (u *unpacker) texts(spans []record.Span, lengths []int64) {
	lengths = u.numbers(lengths)
	u.read = layOut(spans, lengths, u.read)
}

// layOut sets spans of some lengths one after another, and returns where the last ends.
func layOut(spans []record.Span, lengths []int64, start int) (end int) {
	for i, length := range lengths {
		spans[i] = record.Span{Start: uint32(start), End: uint32(start + int(length))}
		start += int(length)
	}
	return start
}
