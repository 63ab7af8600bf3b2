package record

// Span is the half-open range [Start, End).
type Span struct{ Start, End uint32 }

// Len returns the length of the range.
func (s Span) Len() int { return int(s.End - s.Start) }

// Column holds one field of every row of a batch. Only the slices that its
// Type uses are set. The zero Column is absent: no later step reads the field.
type Column struct {
	Type Type
	// Nulls is nil when no row is null. The value under a null means nothing
	// but is safe to read: its span is in range and lies between characters.
	Nulls []bool
	// Ints holds an Int, or a Time in nanoseconds since the Unix epoch.
	Ints []int64
	// Floats are always finite.
	Floats []float64
	Bools  []bool
	// Spans cut a String or JSON value out of Text, and a List out of Items.
	// They may overlap, repeat and come in any order.
	Spans []Span
	// Items cut the strings of a List out of Text.
	Items []Span
	// Text is followed by Padding bytes of capacity. What spans cover is valid UTF-8.
	Text []byte
}

// NewColumn returns a column of the given length whose values are yet to be set.
func NewColumn(t Type, rows int, arena *Arena) Column {
	column := Column{Type: t}
	switch t {
	case Int, Time:
		column.Ints = arena.Ints(rows)
	case Float:
		column.Floats = arena.Floats(rows)
	case Bool:
		column.Bools = arena.Bools(rows)
	case String, JSON, List:
		column.Spans = arena.Spans(rows)
	}
	return column
}

// Zeros returns a column whose values are all zero or empty.
func Zeros(t Type, rows int, arena *Arena) Column {
	column := NewColumn(t, rows, arena)
	clear(column.Ints)
	clear(column.Floats)
	clear(column.Bools)
	if clear(column.Spans); column.Spans != nil {
		column.Text = arena.Text(0)
	}
	return column
}

// IsNull reports whether a row has no value.
func (c *Column) IsNull(row int) bool { return c.Nulls != nil && c.Nulls[row] }

// Bytes returns a row of a String or JSON column.
func (c *Column) Bytes(row int) []byte {
	span := c.Spans[row]
	return c.Text[span.Start:span.End]
}

// Slice returns a view of the rows in [from, to).
func (c *Column) Slice(from, to int) Column {
	view := *c
	view.Nulls, view.Ints, view.Floats = slice(c.Nulls, from, to), slice(c.Ints, from, to), slice(c.Floats, from, to)
	view.Bools, view.Spans = slice(c.Bools, from, to), slice(c.Spans, from, to)
	return view
}

// Take returns the given rows, which may repeat. Text is shared, not copied.
func (c *Column) Take(rows []uint32, arena *Arena) Column {
	view := *c
	view.Nulls, view.Bools = take(c.Nulls, rows, &arena.bools), take(c.Bools, rows, &arena.bools)
	view.Ints, view.Floats = take(c.Ints, rows, &arena.ints), take(c.Floats, rows, &arena.floats)
	view.Spans = take(c.Spans, rows, &arena.spans)
	return view
}

// Clone returns a copy that lives wholly in arena and holds no text but its own.
func (c *Column) Clone(arena *Arena) Column {
	own := Column{
		Type:  c.Type,
		Nulls: clone(c.Nulls, &arena.bools), Bools: clone(c.Bools, &arena.bools),
		Ints: clone(c.Ints, &arena.ints), Floats: clone(c.Floats, &arena.floats),
	}
	switch c.Type {
	case String, JSON:
		own.Spans, own.Text = cloneText(c.Spans, c.Text, arena)
	case List:
		own.Spans = arena.Spans(len(c.Spans))
		items := arena.Spans(covered(c.Spans))[:0]
		for row, list := range c.Spans {
			start := len(items)
			items = append(items, c.Items[list.Start:list.End]...)
			own.Spans[row] = Span{uint32(start), uint32(len(items))}
		}
		own.Items, own.Text = cloneText(items, c.Text, arena)
	default:
	}
	return own
}

// cloneText lays values out in order with a newline after each, which lets the
// text kernels treat the whole column as one string.
func cloneText(spans []Span, text []byte, arena *Arena) ([]Span, []byte) {
	const short = 16
	ownSpans, ownText := arena.Spans(len(spans)), arena.Text(covered(spans)+len(spans))
	from, to := text[:cap(text)], ownText[:cap(ownText)]
	var end uint32
	for row, span := range spans {
		length := span.End - span.Start
		if length <= short && int(span.Start)+short <= len(from) {
			*(*[short]byte)(to[end:]) = [short]byte(from[span.Start:])
		} else {
			copy(to[end:], from[span.Start:span.End])
		}
		ownSpans[row] = Span{end, end + length}
		to[end+length] = '\n'
		end += length + 1
	}
	return ownSpans, ownText
}

func covered(spans []Span) int {
	total := 0
	for _, span := range spans {
		total += span.Len()
	}
	return total
}

func slice[T any](values []T, from, to int) []T {
	if values == nil {
		return nil
	}
	return values[from:to]
}

func take[T any](values []T, rows []uint32, room *slab[T]) []T {
	if values == nil {
		return nil
	}
	taken := room.take(len(rows))[:len(rows)]
	for i, row := range rows {
		taken[i] = values[row]
	}
	return taken
}

func clone[T any](values []T, room *slab[T]) []T {
	if values == nil {
		return nil
	}
	own := room.take(len(values))
	copy(own, values)
	return own
}
