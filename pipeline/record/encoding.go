package record

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"
	"unsafe"
)

// A batch is encoded as it lies in the memory of a little-endian machine, as a run
// of slices. Each is a uvarint, 0 for nil or else its length plus 1, and its bytes:
//
//	head      rows, columns, arrival, ticket (3), first line; 8 bytes each
//	batch     Times, Watermarks, Lines, and the origin's Name, Lines and Text
//	position  Records and Parts, only if the number of columns has the bit positioned
//	column    a type byte, then Nulls, Ints, Floats, Bools, Spans, Items, Text
//
// Checkpoints hold this encoding, so a change to it needs a new version of theirs.
const (
	headWords  = 7
	positioned = 1 << 32
	// mostColumns is far more than any batch has. Each takes much more room in memory than in the encoding.
	mostColumns = 1 << 20
)

// Encode appends the batch to data. All of a column's Text goes with it, so a view should be cloned first.
func (b *Batch) Encode(data []byte) []byte {
	var arrival int64
	if !b.Arrival.IsZero() {
		arrival = b.Arrival.UnixNano()
	}
	columns := uint64(len(b.Columns))
	if b.Records != nil {
		columns |= positioned
	}
	data = put(data, []uint64{
		uint64(b.Rows), columns, uint64(arrival),
		b.Ticket.Lane, b.Ticket.Start, b.Ticket.Width, uint64(b.Origin.FirstLine),
	})
	data = put(put(put(data, b.Times), b.Watermarks), b.Lines)
	data = put(put(put(data, []byte(b.Origin.Name)), b.Origin.Lines), b.Origin.Text)
	if b.Records != nil {
		data = put(put(data, b.Records), b.Parts)
	}
	for i := range b.Columns {
		c := &b.Columns[i]
		data = put(put(put(put(append(data, byte(c.Type)), c.Nulls), c.Ints), c.Floats), c.Bools)
		data = put(put(put(data, c.Spans), c.Items), c.Text)
	}
	return data
}

func raw[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

func put[T any](data []byte, values []T) []byte {
	if values == nil {
		return append(data, 0)
	}
	return append(binary.AppendUvarint(data, uint64(len(values))+1), raw(values)...)
}

// Decode copies the batch at the start of data into arena, and returns the rest
// of data. A batch that it accepts is safe to give to any kernel.
func Decode(data []byte, arena *Arena) (batch Batch, rest []byte, err error) {
	d := &decoder{data: data}
	head := get(d, arena.Words)
	if len(head) != headWords || head[0] > 1<<31 || head[1]&^positioned > uint64(min(len(data), mostColumns)) {
		return Batch{}, nil, errors.New("a batch has no valid head")
	}
	batch = Batch{Rows: int(head[0]), Columns: arena.Columns(int(head[1] &^ positioned)), Ticket: Ticket{head[3], head[4], head[5]}}
	if head[2] != 0 {
		batch.Arrival = time.Unix(0, int64(head[2]))
	}
	batch.Times, batch.Watermarks, batch.Lines = get(d, arena.Ints), get(d, arena.Ints), get(d, arena.Indexes)
	batch.Origin = Origin{
		Name: string(get(d, arena.Text)), FirstLine: int64(head[6]), Lines: get(d, arena.Spans), Text: get(d, arena.Text),
	}
	if head[1]&positioned != 0 {
		batch.Records, batch.Parts = get(d, arena.Ints), get(d, arena.Ints)
	}
	for i := 0; i < len(batch.Columns) && !d.short; i++ {
		batch.Columns[i] = Column{
			Type: Type(d.bytes(1)[0]), Nulls: get(d, arena.Bools), Ints: get(d, arena.Ints), Floats: get(d, arena.Floats),
			Bools: get(d, arena.Bools), Spans: get(d, arena.Spans), Items: get(d, arena.Spans), Text: get(d, arena.Text),
		}
	}
	if d.short || !batch.valid() {
		return Batch{}, nil, errors.New("a batch is cut short, or its parts do not fit together")
	}
	return batch, d.data, nil
}

type decoder struct {
	data  []byte
	short bool
}

// bytes returns the next count bytes, or one zero if there are too few.
func (d *decoder) bytes(count uint64) []byte {
	if d.short = d.short || count > uint64(len(d.data)); d.short {
		return []byte{0}
	}
	taken := d.data[:count]
	d.data = d.data[count:]
	return taken
}

func get[T any](d *decoder, room func(int) []T) []T {
	length, width := binary.Uvarint(d.data)
	if d.short = d.short || width <= 0 || length > uint64(len(d.data)); d.short {
		return nil
	}
	if d.data = d.data[width:]; length == 0 {
		return nil
	}
	encoded := d.bytes((length - 1) * uint64(unsafe.Sizeof(*new(T))))
	if d.short {
		return nil
	}
	values := room(int(length - 1))
	copy(raw(values), encoded)
	return values
}

func (b *Batch) valid() bool {
	return optional(b.Times, b.Rows) && optional(b.Watermarks, b.Rows) && optional(b.Lines, b.Rows) &&
		optional(b.Records, b.Rows) && optional(b.Parts, b.Rows) &&
		within(b.Origin.Lines, len(b.Origin.Text)) && slices.IsSorted(b.Lines) &&
		(len(b.Lines) == 0 || int(b.Lines[len(b.Lines)-1]) < len(b.Origin.Lines)) &&
		!slices.ContainsFunc(b.Columns, func(c Column) bool { return !c.valid(b.Rows) })
}

func (c *Column) valid(rows int) bool {
	if !optional(c.Nulls, rows) || !optional(c.Ints, rows) || !optional(c.Floats, rows) ||
		!optional(c.Bools, rows) || !optional(c.Spans, rows) {
		return false
	}
	switch c.Type {
	case Int, Time:
		return len(c.Ints) == rows
	case Float:
		return len(c.Floats) == rows
	case Bool:
		return len(c.Bools) == rows
	case String, JSON:
		return len(c.Spans) == rows && c.Text != nil && within(c.Spans, len(c.Text))
	case List:
		return len(c.Spans) == rows && c.Text != nil && within(c.Spans, len(c.Items)) && within(c.Items, len(c.Text))
	default:
		return c.Type == 0
	}
}

func optional[T any](values []T, rows int) bool { return values == nil || len(values) == rows }

func within(spans []Span, size int) bool {
	return !slices.ContainsFunc(spans, func(s Span) bool { return s.Start > s.End || int(s.End) > size })
}
