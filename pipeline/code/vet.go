package code

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// Vet holds a column that users' code has made to what record.Column promises.
// It lists the rows that break that, and makes them null.
func Vet(name string, column *record.Column) (failures []record.Failure) {
	fail := func(row int, cause string) {
		if !column.IsNull(row) {
			failures = append(failures, record.Failure{Row: row, Reason: fmt.Sprintf("%q is %s", name, cause)})
		}
	}
	for row, value := range column.Floats {
		if math.IsInf(value, 0) || math.IsNaN(value) {
			column.Floats[row] = 0
			fail(row, "not a finite number")
		}
	}
	if column.Type == record.JSON || !cutsCharacters(column) {
		for row := range column.Spans {
			if cause := faultOfText(column, row); cause != "" {
				column.Spans[row] = record.Span{}
				fail(row, cause)
			}
		}
	}
	if failures != nil {
		nulls := make([]bool, max(len(column.Floats), len(column.Spans)))
		copy(nulls, column.Nulls)
		for _, failure := range failures {
			nulls[failure.Row] = true
		}
		column.Nulls = nulls
	}
	return failures
}

// cutsCharacters reports whether the whole text is UTF-8, and every string starts and ends between characters.
func cutsCharacters(column *record.Column) bool {
	spans, text := column.Spans, column.Text
	if column.Type == record.List {
		spans = column.Items
	}
	inside := func(at uint32) bool { return int(at) < len(text) && !utf8.RuneStart(text[at]) }
	for _, span := range spans {
		if inside(span.Start) || inside(span.End) {
			return false
		}
	}
	return simd.ValidUTF8(text)
}

func faultOfText(column *record.Column, row int) string {
	spans := column.Spans[row : row+1]
	if column.Type == record.List {
		spans = column.Items[spans[0].Start:spans[0].End]
	}
	switch {
	case slices.ContainsFunc(spans, func(span record.Span) bool { return !utf8.Valid(column.Text[span.Start:span.End]) }):
		return "not UTF-8"
	case column.Type == record.JSON && (!json.Valid(column.Bytes(row)) || bytes.ContainsAny(column.Bytes(row), "\r\n")):
		return "not valid JSON"
	default:
		return ""
	}
}

// VetAll is Vet for each column of a batch. It returns the first failure.
func VetAll(fields []Field, batch *record.Batch) error {
	for i, field := range fields {
		if failures := Vet(field.Name, &batch.Columns[i]); len(failures) > 0 {
			return errors.New(failures[0].Reason)
		}
	}
	return nil
}
