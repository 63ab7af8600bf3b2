package format

import (
	"bytes"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// paddedBytes pads text with bytes that would mislead a scan.
func paddedBytes(text string) []byte {
	padding := strings.Repeat(`1"}\`, record.Padding/4)
	return []byte(text + padding)[: len(text) : len(text)+record.Padding]
}

// originOf cuts text into lines as a source does.
func originOf(text string) record.Origin {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	origin := record.Origin{Text: paddedBytes(text)}
	start := 0
	for line := range bytes.Lines(origin.Text) {
		content := bytes.TrimSuffix(line[:len(line)-1], []byte("\r"))
		origin.Lines = append(origin.Lines, record.Span{Start: uint32(start), End: uint32(start + len(content))})
		start += len(line)
	}
	return origin
}

// field declares a field whose name is its dotted path.
func field(path string, t record.Type) pipeline.SourceField {
	return pipeline.SourceField{Field: record.Field{Name: path, Type: t}, Path: strings.Split(path, "."), Zone: time.UTC}
}

func jsonDecoderOf(fields ...pipeline.SourceField) Decoder {
	return NewDecoder(&pipeline.Read{Format: pipeline.JSON, Fields: fields})
}

// cell returns a value as nil, a string, an int64, a float64 or a bool.
func cell(column *record.Column, row int) any {
	switch {
	case column.IsNull(row):
		return nil
	case column.Type == record.String, column.Type == record.JSON:
		return string(column.Bytes(row))
	case column.Type == record.Float:
		return column.Floats[row]
	case column.Type == record.Bool:
		return column.Bools[row]
	}
	return column.Ints[row]
}

func decoderOfSchema(schema record.Schema) Decoder {
	var fields []pipeline.SourceField
	for _, f := range schema {
		fields = append(fields, field(f.Name, f.Type))
	}
	return jsonDecoderOf(fields...)
}
