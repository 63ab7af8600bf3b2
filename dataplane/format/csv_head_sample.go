package format

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// study learns from the first rows how a file spells what a single value leaves in doubt.
func (h *csvHead) study(rows []byte, read *pipeline.Read) error {
	columns, _ := findColumns(read.Fields, h.names(read))
	syntax := h.syntax(read)
	if syntax.most == 1 && read.Spelling.Delimiter == 0 && read.Fields[0].Type == record.Float && bytes.IndexByte(rows, ',') >= 0 {
		h.Delimiter, syntax.delimiter = ';', ';' // A lone column of numbers leaves its decimal commas unquoted.
	}
	for i, field := range read.Fields {
		if field.Type == record.String {
			columns[i] = -1 // Text leaves nothing in doubt.
		}
	}
	h.Layouts = map[int]string{}
	var shown []byte
	for i, values := range sampleColumns(rows, syntax, columns) {
		switch field := &read.Fields[i]; {
		case len(values) == 0:
		case field.Type == record.Int || field.Type == record.Float:
			shown = append(shown, decimalMarksOf(values, field.Type, h.marks(read).decimal)...)
		case field.Type == record.Time && field.Layout == "":
			if !slices.ContainsFunc(values, isNoSerial) {
				return fmt.Errorf("field %q: %s may count a spreadsheet's days or seconds since 1970; give the field the layout %s or %s",
					field.Name, excerpt(values[0]), pipeline.Spreadsheet, pipeline.Seconds)
			}
			if layout := layoutOf(values); layout != "" {
				h.Layouts[columns[i]] = layout
			}
		}
	}
	if shown = slices.Compact(shown); len(shown) == 1 {
		h.Decimal = shown[0]
	}
	return nil
}

// sampleColumns returns the values that are not null in some columns of padded rows.
func sampleColumns(rows []byte, syntax csvSyntax, columns []int) [][][]byte {
	values := make([][][]byte, len(columns))
	var bounds []uint32
	for len(rows) > 0 {
		// The first bound wraps around to the start of the row.
		if bounds, _ = syntax.appendRecord(append(bounds[:0], math.MaxUint32), rows, 0); len(bounds) == 1 {
			_, rows, _ = bytes.Cut(rows, []byte{'\n'})
			continue
		}
		for i, column := range columns {
			if column < 0 {
				continue
			}
			if value := bareValue(rows[bounds[column]+1 : bounds[column+1]]); !MeansNull(value) {
				values[i] = append(values[i], value)
			}
		}
		rows = rows[bounds[len(bounds)-1]+1:]
	}
	return values
}

// decimalMarksOf returns the mark of each value that shows one. In a whole number 1,234 has thousands, unless
// that is the usual decimal mark: the field is then more likely to have the wrong type, and its rows are rejected.
func decimalMarksOf(values [][]byte, t record.Type, usual byte) (shown []byte) {
	var scratch []byte
	for _, value := range values {
		mark, doubtful := decimalMarkOf(value)
		if doubtful && t == record.Int && mark != usual && !bytes.HasSuffix(value, []byte("000")) {
			mark, doubtful = otherMark(mark), false
		}
		var p problem
		scratch, p = marks{decimal: mark, sure: true}.appendPlain(scratch[:0], value)
		if _, ok := parseDecimal(scratch); ok && p == 0 && mark != 0 && !doubtful {
			shown = append(shown, mark)
		}
	}
	return shown
}

// isNoSerial is false for what a spreadsheet stores for a date from 1982 to 2064.
func isNoSerial(value []byte) bool {
	const first, last = 30_000, 60_000
	days, p := parseFloat(pad(string(bytes.Replace(value, []byte{','}, []byte{'.'}, 1))))
	return p != 0 || days < first || days > last
}

// layoutOf returns the layout that some times show themselves to have, or "".
func layoutOf(values [][]byte) string {
	if !slices.ContainsFunc(values, func(value []byte) bool { return !isCompactDate(value) }) {
		return compactDate
	}
	var orders []string
	for _, value := range values {
		_, p := parseTyped(value, "", time.UTC)
		_, asDay := parseTyped(value, pipeline.DayFirst, time.UTC)
		_, asMonth := parseTyped(value, pipeline.MonthFirst, time.UTC)
		if p == 0 && asMonth != 0 {
			orders = append(orders, pipeline.DayFirst)
		} else if p == 0 && asDay != 0 {
			orders = append(orders, pipeline.MonthFirst)
		}
	}
	if orders = slices.Compact(orders); len(orders) == 1 {
		return orders[0]
	}
	return ""
}
