package format

import (
	"fmt"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// problem says why text is not a value of its field's type. The zero problem is none.
type problem uint8

const (
	notNumber problem = iota + 1
	notWhole
	intRange
	floatRange
	notBool
	notTime
	notLayout
	unknownOrder
	shortYear
	dateOrCount
	unknownMark
	notJSON
	unknownZone
	timeRange
	notScalar
)

// reason words the problem, and its fix, for a field that holds value.
func (p problem) reason(field *pipeline.SourceField, value []byte) string {
	var cause string
	switch p {
	case notNumber:
		cause = "is not a number; correct it, or declare the field as string"
	case notWhole:
		cause = "is not a whole number; declare the field as float"
	case intRange:
		cause = "does not fit in a 64-bit int; declare the field as float or string"
	case floatRange:
		cause = "is too large for a float; declare the field as string"
	case notBool:
		cause = "is not true or false; correct it, or declare the field as string"
	case notTime:
		cause = "is not a time in RFC 3339, as 2006-01-02 15:04:05 or since the epoch; correct it, or give the field a layout"
	case notLayout:
		cause = fmt.Sprintf("is not a time in the layout %q; correct it or the layout", field.Layout)
	case unknownOrder:
		cause = fmt.Sprintf("may have the day or the month first; give the field the layout %s or %s",
			pipeline.DayFirst, pipeline.MonthFirst)
	case shortYear:
		cause = fmt.Sprintf("has a year of two digits; if that comes last, give the field the layout %s or %s",
			pipeline.DayFirst, pipeline.MonthFirst)
	case dateOrCount:
		cause = fmt.Sprintf("may be a date or seconds since 1970; give the field the layout %q or %s", compactDate, pipeline.Seconds)
	case unknownMark:
		cause = `may have a decimal mark or a thousands separator; for csv, set "decimal" to "." or ","`
	case notJSON:
		cause = "is not JSON; correct it, or declare the field as string"
	case unknownZone:
		cause = fmt.Sprintf("has a zone abbreviation that %q does not use; set the field's zone to a place that does", field.Zone)
	case timeRange:
		cause = "is outside the times that can be held, 1677-09-21 to 2262-04-11; correct it, or declare the field as string"
	case notScalar:
		cause = fmt.Sprintf("is an object or array where %s is declared; declare the field as json, or give it a path", field.Type)
	}
	return fmt.Sprintf("field %q: %s %s", field.Name, excerpt(value), cause)
}

// parseScalar sets a row of an int, float, bool or time column from its padded text, whatever format that came in.
func parseScalar(column *record.Column, row int, text []byte, field *pipeline.SourceField) (p problem) {
	switch column.Type {
	case record.Int:
		column.Ints[row], p = parseInt(text)
	case record.Float:
		column.Floats[row], p = parseFloat(text)
	case record.Bool:
		column.Bools[row], p = parseBool(text)
	default:
		column.Ints[row], p = parseTime(text, field.Layout, field.Zone)
	}
	return p
}

func parseBool(text []byte) (bool, problem) {
	switch string(text) {
	case "true":
		return true, 0
	case "false":
		return false, 0
	}
	return false, notBool
}
