package operator

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/tsalps/tsalps/pipeline/record"
)

// errNull is wrapped by the fault of a row that has a null where the user's type has no room for one.
var errNull = errors.New("is null")

// reader turns batches into values of a user's type, a column at a time. It is safe for concurrent use.
type reader[T any] struct {
	layout layout
	spare  sync.Pool
}

// rows is one batch as a reader gives it.
type rows[T any] struct {
	values []T
	sheet
}

// sheet is rows without their type.
type sheet struct {
	first  unsafe.Pointer
	stride int
	count  int
	// faults is nil if every row could be read.
	faults []error
	// text is what the strings of the first String column are cut from.
	text []byte
}

// read returns the rows of a batch, which last until they are released. The user's code may keep what they refer to.
func (r *reader[T]) read(batch *record.Batch) *rows[T] {
	read, _ := r.spare.Get().(*rows[T])
	if read == nil {
		read = new(rows[T])
	}
	read.values = slices.Grow(read.values[:0], batch.Rows)[:batch.Rows]
	read.sheet = sheet{
		first: unsafe.Pointer(unsafe.SliceData(read.values)), stride: int(unsafe.Sizeof(read.values[0])), count: batch.Rows,
	}
	for i := range r.layout {
		// Nothing else checks the bounds of what fill writes.
		column := batch.Columns[i].Slice(0, batch.Rows)
		read.fill(&r.layout[i], &column)
	}
	return read
}

func (r *reader[T]) release(read *rows[T]) {
	clear(read.values)
	read.sheet = sheet{}
	r.spare.Put(read)
}

// fault returns why a row could not be read, if it could not.
func (s *sheet) fault(row int) error {
	if s.faults == nil {
		return nil
	}
	return s.faults[row]
}

func (s *sheet) fail(row int, err error) {
	if s.faults == nil {
		s.faults = make([]error, s.count)
	}
	if s.faults[row] == nil {
		s.faults[row] = err
	}
}

// cells is the places of one column's values.
type cells struct {
	first  unsafe.Pointer
	stride int
}

func (c cells) at(row int) unsafe.Pointer { return unsafe.Add(c.first, row*c.stride) }

func (s *sheet) fill(slot *slot, column *record.Column) {
	if s.count == 0 {
		return
	}
	into := cells{slot.in(s.first), s.stride}
	if slot.nullable {
		pointers := into
		into = cells{reflect.MakeSlice(reflect.SliceOf(slot.of), s.count, s.count).UnsafePointer(), int(slot.of.Size())}
		for row := range s.count {
			if !column.IsNull(row) {
				*(*unsafe.Pointer)(pointers.at(row)) = into.at(row)
			}
		}
	} else if slot.Type != record.JSON && slot.Type != record.List && slices.Contains(column.Nulls, true) {
		null := fmt.Errorf("%q %w, and its field in Go is no pointer", slot.Name, errNull)
		for row := range s.count {
			if column.Nulls[row] {
				s.fail(row, null)
			}
		}
	}
	switch slot.Type {
	case record.Int:
		scatter(into, column.Ints)
	case record.Bool:
		scatter(into, column.Bools)
	case record.Float:
		scatter(into, column.Floats)
		for row, whole := range column.Ints {
			*(*float64)(into.at(row)) = float64(whole)
		}
	case record.Time:
		for row, nanos := range column.Ints {
			*(*time.Time)(into.at(row)) = time.Unix(0, nanos).UTC()
		}
	case record.String:
		if text := fillStrings(into, column.Spans, column.Text); s.text == nil {
			s.text = text
		}
	case record.List:
		fillLists(into, column)
	case record.JSON:
		s.fillJSON(into, slot, column)
	}
}

func scatter[T any](into cells, values []T) {
	for row, value := range values {
		*(*T)(into.at(row)) = value
	}
}

// fillStrings cuts all strings from one copy of the text, which it returns. The batch's own will be used again.
func fillStrings(into cells, spans []record.Span, text []byte) []byte {
	size, whole := 0, record.Span{Start: uint32(len(text))}
	for _, span := range spans {
		size, whole = size+span.Len(), record.Span{Start: min(whole.Start, span.Start), End: max(whole.End, span.End)}
	}
	var own []byte
	if size > 0 && whole.Len() <= 2*size {
		own = append(own, text[whole.Start:whole.End]...)
		all := unsafe.String(unsafe.SliceData(own), len(own))
		for row, span := range spans {
			*(*string)(into.at(row)) = all[span.Start-whole.Start : span.End-whole.Start]
		}
		return own
	}
	own = make([]byte, size, size+record.Padding)
	rest := unsafe.String(unsafe.SliceData(own), size)
	for row, span := range spans {
		length := copy(own[size-len(rest):], text[span.Start:span.End])
		*(*string)(into.at(row)), rest = rest[:length], rest[length:]
	}
	return own
}

func fillLists(into cells, column *record.Column) {
	var spans []record.Span
	for _, list := range column.Spans {
		spans = append(spans, column.Items[list.Start:list.End]...)
	}
	items := make([]string, len(spans))
	fillStrings(cells{unsafe.Pointer(unsafe.SliceData(items)), int(unsafe.Sizeof(""))}, spans, column.Text)
	for row, list := range column.Spans {
		if !column.IsNull(row) {
			*(*[]string)(into.at(row)) = items[:list.Len():list.Len()]
		}
		items = items[list.Len():]
	}
}

func (s *sheet) fillJSON(into cells, slot *slot, column *record.Column) {
	var own []byte
	for row := range s.count {
		switch start := len(own); {
		case column.IsNull(row):
		case !slot.marshalled:
			own = append(own, column.Bytes(row)...)
			*(*[]byte)(into.at(row)) = slices.Clip(own[start:])
		default:
			if err := json.Unmarshal(column.Bytes(row), reflect.NewAt(slot.of, into.at(row)).Interface()); err != nil {
				s.fail(row, fmt.Errorf("%q: %w", slot.Name, err))
			}
		}
	}
}
