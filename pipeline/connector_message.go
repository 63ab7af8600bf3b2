package pipeline

import (
	"slices"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// Part is something that a message has besides its value.
type Part string

// The parts of a message.
const (
	PartKey       Part = "key"
	PartTopic     Part = "topic"
	PartPartition Part = "partition"
	PartOffset    Part = "offset"
	PartTimestamp Part = "timestamp"
	PartHeaders   Part = "headers"
	PartHeader    Part = "header.NAME"
	PartTombstone Part = "tombstone"
)

func (p Part) fieldType() record.Type {
	switch p {
	case PartPartition, PartOffset:
		return record.Int
	case PartTimestamp:
		return record.Time
	case PartHeaders:
		return record.JSON
	case PartTombstone:
		return record.Bool
	default:
		return record.String
	}
}

// Metadatum is a field that holds a part of each message. In a read's Output such fields follow those of the value.
type Metadatum struct {
	record.Field
	Part Part
	// Header is the name of a PartHeader.
	Header string
}

// Messenger is a Connector that has the capability of Messages.
type Messenger interface {
	// MessageEnvelope says how rows with these fields become messages.
	MessageEnvelope(input record.Schema) *Envelope
}

// Envelope says how rows become messages. Its numbers are positions in the step's input, or -1 for none.
type Envelope struct {
	Topic FieldTemplate
	// Escape keeps a field in its place in the topic.
	Escape Escape
	// MaxTopic and MaxBytes are the sizes of a topic's name and of a message above which a row is rejected.
	MaxTopic, MaxBytes int

	Value                     []int
	Key, Timestamp, Tombstone int
	Headers                   []Header
}

// Header is a header that is written from a field.
type Header struct {
	Name  string
	Field int
}

// Encoded returns the fields of input that the format spells, which for a message are those of its value.
func (w *Write) Encoded(input record.Schema) record.Schema {
	if w.Broker() == nil {
		return input
	}
	var fields record.Schema
	for _, column := range w.Broker().Envelope.Value {
		fields = append(fields, input[column])
	}
	return fields
}

func allBut(input record.Schema, omitted int) (columns []int) {
	for column := range input {
		if column != omitted {
			columns = append(columns, column)
		}
	}
	return columns
}

func (p *parser) metadata(n *yaml.Node, parts ...Part) []Metadatum {
	var known []string
	for _, part := range parts {
		known = append(known, string(part))
	}
	var metadata []Metadatum
	for _, e := range p.namedValues(n, "{sensor: topic}") {
		part := PartHeader
		header, isHeader := strings.CutPrefix(p.Text(e.Value), "header.")
		if !isHeader || !slices.Contains(parts, PartHeader) {
			part, header = Part(p.Word(e.Value, "part of a message", known...)), ""
		}
		metadata = append(metadata, Metadatum{record.Field{Name: e.Key.Text, Type: part.fieldType()}, part, header})
	}
	return metadata
}

// withMetadata returns the output of a read whose values have these fields.
func (p *parser) withMetadata(body *yaml.Node, read *Read, fields record.Schema) record.Schema {
	if read.Broker() == nil {
		return fields
	}
	for _, metadatum := range read.Broker().Metadata {
		if fields.Index(metadatum.Name) >= 0 {
			p.Fail(body.Get("metadata"), "%q is a field of the value too; give one of them another name", metadatum.Name)
		}
		fields = append(fields, metadatum.Field)
	}
	return fields
}

// envelope reads all but what concerns the topic and the limits.
func (p *parser) envelope(body *yaml.Node, input record.Schema) *Envelope {
	field := func(n *yaml.Node, types ...record.Type) int {
		if n == nil {
			return -1
		}
		column := p.field(n, input)
		switch {
		case column < 0:
		case len(types) > 0 && !slices.Contains(types, input[column].Type):
			p.Fail(n, "%s be a field of type %s, and %q is of type %s", n.Must(), types[0], n.Text, input[column].Type)
		case input[column].Type == record.List:
			p.Fail(n, "%s not be a list, as %q is", n.Must(), n.Text)
		}
		return column
	}
	envelope := &Envelope{
		Key: field(body.Get("key")), Timestamp: field(body.Get("timestamp"), record.Time),
		Tombstone: field(body.Get("tombstone"), record.Bool),
	}
	for _, e := range p.Pairs(body.Get("headers")) {
		envelope.Headers = append(envelope.Headers, Header{e.Key.Text, field(e.Value)})
	}
	for _, n := range p.List(body.Get("value")) {
		if column := p.field(n, input); column >= 0 && !slices.Contains(envelope.Value, column) {
			envelope.Value = append(envelope.Value, column)
		}
	}
	if body.Get("value") == nil {
		envelope.Value = allBut(input, envelope.Tombstone)
	} else if len(envelope.Value) == 0 {
		p.Fail(body.Get("value"), `"value" must name at least one field`)
	}
	return envelope
}
