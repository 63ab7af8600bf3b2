package operator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// mostTextBytes bounds the text that one call makes of one column, well within what a record.Span can address.
const mostTextBytes = 1 << 30

// writer turns values of a user's type into the columns of one batch.
type writer[T any] struct {
	// current is the value at hand. Being here, it needs no allocation of its own.
	current T
	columns []columnWriter
	rows    int
}

// columnWriter builds one column.
type columnWriter struct {
	*slot
	record.Column
	hasNulls bool
	// source is the start of Text as the user's code was given it. A string that was cut from it is not copied.
	source []byte
}

// newWriter has room for about so many rows.
func newWriter[T any](l layout, rows int, arena *record.Arena) *writer[T] {
	w := &writer[T]{columns: make([]columnWriter, len(l))}
	for i := range l {
		empty := record.NewColumn(l[i].Type, rows, arena)
		empty.Nulls = arena.Bools(rows)
		w.columns[i] = columnWriter{slot: &l[i], Column: empty.Slice(0, 0)}
	}
	return w
}

// write appends a row. After an error it has appended nothing.
func (w *writer[T]) write(value T) error {
	w.current = value
	for i := range w.columns {
		c := &w.columns[i]
		if err := c.write(c.in(unsafe.Pointer(&w.current))); err != nil {
			w.truncate(w.rows)
			return fmt.Errorf("%q: %w", c.Name, err)
		}
	}
	w.rows++
	return nil
}

// writeNulls appends a row of nulls.
func (w *writer[T]) writeNulls() {
	for i := range w.columns {
		w.columns[i].writeNull()
	}
	w.rows++
}

// truncate keeps only the first rows.
func (w *writer[T]) truncate(rows int) {
	for i := range w.columns {
		w.columns[i].Column = w.columns[i].Slice(0, rows)
	}
	w.rows = rows
}

// batch returns what has been written.
func (w *writer[T]) batch(arena *record.Arena) record.Batch {
	batch := record.Batch{Rows: w.rows, Columns: arena.Columns(len(w.columns))}
	for i := range w.columns {
		c := &w.columns[i]
		if batch.Columns[i] = c.Column; !c.hasNulls {
			batch.Columns[i].Nulls = nil
		}
		if c.Spans != nil {
			batch.Columns[i].Text = slices.Grow(c.Text, record.Padding)
		}
	}
	return batch
}

func (c *columnWriter) write(value unsafe.Pointer) error {
	if c.nullable {
		if value = *(*unsafe.Pointer)(value); value == nil {
			c.writeNull()
			return nil
		}
	}
	switch c.Type {
	case record.Int:
		c.Ints = append(c.Ints, *(*int64)(value))
	case record.Float:
		c.Floats = append(c.Floats, *(*float64)(value))
	case record.Bool:
		c.Bools = append(c.Bools, *(*bool)(value))
	case record.String:
		c.Spans = append(c.Spans, c.place(*(*string)(value)))
	case record.List:
		c.writeList(*(*[]string)(value))
		return nil
	case record.Time:
		return c.writeTime(*(*time.Time)(value))
	case record.JSON:
		return c.writeJSON(value)
	}
	c.Nulls = append(c.Nulls, false)
	return nil
}

func (c *columnWriter) writeNull() {
	switch c.Type {
	case record.Int, record.Time:
		c.Ints = append(c.Ints, 0)
	case record.Float:
		c.Floats = append(c.Floats, 0)
	case record.Bool:
		c.Bools = append(c.Bools, false)
	default:
		c.Spans = append(c.Spans, record.Span{})
	}
	c.Nulls, c.hasNulls = append(c.Nulls, true), true
}

func (c *columnWriter) writeTime(at time.Time) error {
	const mostSeconds = math.MaxInt64/int64(time.Second) - 1
	switch seconds := at.Unix(); {
	case at.IsZero():
		c.writeNull()
	case seconds < -mostSeconds || seconds > mostSeconds:
		return fmt.Errorf("%v is outside the years 1678 to 2261", at)
	default:
		c.Ints, c.Nulls = append(c.Ints, at.UnixNano()), append(c.Nulls, false)
	}
	return nil
}

func (c *columnWriter) writeJSON(value unsafe.Pointer) (err error) {
	var text []byte
	if !c.marshalled {
		text = *(*[]byte)(value)
	}
	// Marshalling also puts a raw value on one line.
	if c.marshalled || bytes.ContainsAny(text, "\r\n") {
		if text, err = json.Marshal(reflect.NewAt(c.of, value).Interface()); err != nil {
			return err
		}
	}
	if len(text) == 0 || string(text) == "null" {
		c.writeNull()
		return nil
	}
	c.Spans, c.Nulls = append(c.Spans, c.copyText(unsafe.String(&text[0], len(text)))), append(c.Nulls, false)
	return nil
}

func (c *columnWriter) writeList(items []string) {
	first := len(c.Items)
	if first+len(items) > cap(c.Items) {
		c.Items = slices.Grow(c.Items, len(items))
	}
	c.Items = c.Items[:first+len(items)]
	// The first loop has no call in it, so that it keeps to registers.
	added, source, elsewhere := c.Items[first:][:len(items)], c.source, false
	for i, item := range items {
		var inside bool
		added[i], inside = placeIn(source, item)
		elsewhere = elsewhere || !inside
	}
	for i := 0; elsewhere && i < len(items); i++ {
		added[i] = c.place(items[i])
	}
	c.Spans, c.Nulls = append(c.Spans, record.Span{Start: uint32(first), End: uint32(len(c.Items))}), append(c.Nulls, false)
}

// place returns where a string is in Text, to which it may have to be added.
func (c *columnWriter) place(text string) record.Span {
	if span, inside := placeIn(c.source, text); inside {
		return span
	}
	return c.copyText(text)
}

func placeIn(source []byte, text string) (span record.Span, inside bool) {
	offset := uintptr(unsafe.Pointer(unsafe.StringData(text))) - uintptr(unsafe.Pointer(unsafe.SliceData(source)))
	return record.Span{Start: uint32(offset), End: uint32(offset) + uint32(len(text))}, offset < uintptr(len(source))
}

func (c *columnWriter) copyText(text string) record.Span {
	start := len(c.Text)
	if start+len(text) > mostTextBytes {
		panic(code.Crash(fmt.Sprintf("made more than %d MiB of text from one batch", mostTextBytes>>20)))
	}
	c.Text = append(c.Text, text...)
	return record.Span{Start: uint32(start), End: uint32(len(c.Text))}
}
