package format

import (
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
)

// geoJSONEncoder writes each row as a feature of RFC 7946, whose properties are all of its fields.
// A row that has no place on the earth gets a null geometry.
type geoJSONEncoder struct {
	properties          *jsonEncoder
	longitude, latitude int
}

// Each feature has a line, which starts with the comma so that it can be written before the next is known.
func (*geoJSONEncoder) envelope() Envelope {
	return Envelope{Head: `{"type":"FeatureCollection","features":[` + "\n", Separator: ",", Tail: "]}\n"}
}

func (e *geoJSONEncoder) Append(dst []byte, batch *record.Batch) []byte {
	var times timeWriter
	for row := range batch.Rows {
		dst = append(e.appendFeature(append(dst, ','), batch, row, &times), '\n')
	}
	return dst
}

func (e *geoJSONEncoder) AppendRow(dst []byte, batch *record.Batch, row int) []byte {
	return e.appendFeature(dst, batch, row, new(timeWriter))
}

func (e *geoJSONEncoder) appendFeature(dst []byte, batch *record.Batch, row int, times *timeWriter) []byte {
	dst = append(dst, `{"type":"Feature","geometry":`...)
	if east, north := &batch.Columns[e.longitude], &batch.Columns[e.latitude]; within(east, row, 180) && within(north, row, 90) {
		dst = appendJSONValue(append(dst, `{"type":"Point","coordinates":[`...), east, row, times)
		dst = append(appendJSONValue(append(dst, ','), north, row, times), "]}"...)
	} else {
		dst = append(dst, "null"...)
	}
	return append(e.properties.appendObject(append(dst, `,"properties":`...), batch, row, times), '}')
}

// within reports whether a row has a number no further from zero than degrees.
func within(column *record.Column, row int, degrees float64) bool {
	switch {
	case column.IsNull(row):
		return false
	case column.Type == record.Int:
		return math.Abs(float64(column.Ints[row])) <= degrees
	}
	return math.Abs(column.Floats[row]) <= degrees
}
