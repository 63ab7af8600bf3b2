package messages

import (
	"fmt"
	"unicode/utf8"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// withMetadata returns the columns of the values, followed by those that the read takes from the envelopes.
func (in *inbound) withMetadata(values []record.Column) []record.Column {
	metadata := in.read.Broker().Metadata
	columns := in.arena.Columns(len(values) + len(metadata))
	added := columns[copy(columns, values):]
	for i := range metadata {
		if column := &added[i]; metadata[i].Type == record.String || metadata[i].Type == record.JSON {
			*column = in.textColumn(&metadata[i])
		} else {
			*column = in.numberColumn(&metadata[i])
		}
	}
	return columns
}

func (in *inbound) numberColumn(metadatum *pipeline.Metadatum) record.Column {
	column := record.NewColumn(metadatum.Type, len(in.origin.Lines), in.arena)
	var message connector.Message
	for row := range in.origin.Lines {
		switch message.Cut(in.origin.Line(row)); metadatum.Part {
		case pipeline.PartPartition:
			column.Ints[row] = int64(message.Partition)
		case pipeline.PartOffset:
			column.Ints[row] = message.Offset
		case pipeline.PartTombstone:
			column.Bools[row] = message.Value == nil
		default:
			if column.Ints[row] = message.Time; message.Time == record.NoTime {
				column.Ints[row] = 0
				in.setNull(&column, row)
			}
		}
	}
	return column
}

func (in *inbound) textColumn(metadatum *pipeline.Metadatum) record.Column {
	column := record.NewColumn(metadatum.Type, len(in.origin.Lines), in.arena)
	text := in.arena.Text(len(in.origin.Text))[:0]
	var message connector.Message
	for row := range in.origin.Lines {
		message.Cut(in.origin.Line(row))
		start := len(text)
		var present bool
		if text, present = appendPart(text, &message, metadatum); !utf8.Valid(text[start:]) {
			in.fail(row, fmt.Sprintf("%q is not UTF-8 text; leave it out of the metadata", metadatum.Name))
			text = text[:start]
		} else if !present {
			in.setNull(&column, row)
		}
		column.Spans[row] = record.Span{Start: uint32(start), End: uint32(len(text))}
		text = append(text, '\n')
	}
	// Escapes may have made the headers outgrow their room, and its padding.
	if column.Text = text; cap(text)-len(text) < record.Padding {
		column.Text = connector.Place(nil, text)
	}
	return column
}

func appendPart(dst []byte, message *connector.Message, metadatum *pipeline.Metadatum) (extended []byte, present bool) {
	var part []byte
	switch metadatum.Part {
	case pipeline.PartKey:
		part = message.Key
	case pipeline.PartTopic:
		part = message.Address
	case pipeline.PartHeaders:
		return format.AppendJSONObject(dst, message.AllHeaders()), true
	default:
		// As in the Java client, the last of a name counts.
		for name, value := range message.AllHeaders() {
			if string(name) == metadatum.Header {
				part = value
			}
		}
	}
	return append(dst, part...), part != nil
}

func (in *inbound) setNull(column *record.Column, row int) {
	if column.Nulls == nil {
		column.Nulls = in.arena.Bools(len(in.origin.Lines))
		clear(column.Nulls)
	}
	column.Nulls[row] = true
}
