package messages

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

// EnvelopeBytes is more than a broker adds to the parts of a message.
const EnvelopeBytes = 128

// Encoder makes a message of each row, in one task.
type Encoder struct {
	*pipeline.Envelope
	task    step.Context
	step    *pipeline.Step
	encoder format.MessageEncoder
	// ids is set for a webhook.
	ids *rowIDs
	// lastBytes is the size of the last run, which the next is likely to have too.
	lastBytes int
	// latest is the furthest timestamp that a broker takes.
	latest int64
	// values and failures are those of the batch at hand.
	values   record.Batch
	failures []record.Failure

	// These are memory for the row at hand. None is nil, which in a message would mean absent.
	address, key, headers, value, field []byte
	places                              [][]byte
}

// NewEncoder returns nil for a write whose rows, which have these fields, are not messages.
func NewEncoder(task step.Context, of *pipeline.Step, write *pipeline.Write, fields record.Schema) *Encoder {
	messenger, sends := write.Connector.(pipeline.Messenger)
	if !sends {
		return nil
	}
	m := &Encoder{task: task, step: of, address: []byte{}, key: []byte{}, value: []byte{}, field: []byte{}}
	if m.Envelope = messenger.MessageEnvelope(fields); write.Broker() == nil { // A webhook gets each row with an id.
		m.ids = &rowIDs{repeats: mayRepeat(of, map[*pipeline.Step]bool{})}
	}
	m.encoder, m.places = format.NewMessageEncoder(write, write.Encoded(fields)), make([][]byte, len(m.Topic.Fields))
	return m
}

// SendAs says whose rows follow.
func (m *Encoder) SendAs(sender Sender) {
	if m.ids != nil {
		m.ids.begin(sender)
	}
}

// SendTo has the rows that follow go to the topic of a member of a group, whose write this is.
func (m *Encoder) SendTo(write *pipeline.Write) {
	if m.ids == nil && len(m.places) > 0 {
		m.Envelope = write.Broker().Envelope
	}
}

// Append returns the run with so many more messages. It rejects the rows that cannot be sent.
func (m *Encoder) Append(run []byte, batch *record.Batch) ([]byte, int) {
	m.Begin(batch)
	run, rows := m.AppendRows(slices.Grow(run, m.lastBytes), batch, 0, batch.Rows)
	m.lastBytes = len(run)
	m.RejectFailures(batch)
	return run, rows
}

// Begin makes a batch the one at hand.
func (m *Encoder) Begin(batch *record.Batch) {
	m.values = record.Batch{Rows: batch.Rows, Columns: m.task.Arena().Columns(len(m.Value))}
	for i, column := range m.Value {
		m.values.Columns[i] = batch.Columns[column]
	}
	m.failures, m.latest = nil, time.Now().Add(time.Hour).UnixNano()
}

// RejectFailures rejects the rows of the batch at hand that could not be sent, which input has as the step got them.
func (m *Encoder) RejectFailures(input *record.Batch) {
	m.task.Reject(m.step, m.step.Input, input, m.failures)
}

// AppendRows is Append for some rows of the batch at hand. It only notes the failures.
func (m *Encoder) AppendRows(run []byte, batch *record.Batch, start, end int) ([]byte, int) {
	earlier := len(m.failures)
	for row := start; row < end; row++ {
		message := connector.Message{Time: record.NoTime}
		if m.Tombstone < 0 || batch.Columns[m.Tombstone].IsNull(row) || !batch.Columns[m.Tombstone].Bools[row] {
			m.value = m.encoder.AppendRow(m.value[:0], &m.values, row)
			message.Value = m.value
		}
		if err := m.enclose(&message, batch, row); err != nil {
			m.failures = append(m.failures, record.Failure{Row: row, Reason: err.Error()})
		} else {
			run = message.Append(run)
		}
	}
	return run, end - start - (len(m.failures) - earlier)
}

// enclose gives a message all but its value.
func (m *Encoder) enclose(message *connector.Message, batch *record.Batch, row int) (err error) {
	if m.Key >= 0 {
		message.Key = spell(&m.key, &batch.Columns[m.Key], row)
	}
	if m.Timestamp >= 0 && !batch.Columns[m.Timestamp].IsNull(row) {
		if message.Time = batch.Columns[m.Timestamp].Ints[row]; message.Time < 0 || message.Time > m.latest {
			return errors.New("its timestamp is before 1970 or more than an hour ahead, which Kafka refuses")
		}
	}
	m.headers = m.headers[:0]
	for _, header := range m.Headers {
		if value := spell(&m.field, &batch.Columns[header.Field], row); value != nil {
			m.headers = connector.AppendHeader(m.headers, header.Name, value)
		}
	}
	if message.Headers = m.headers; len(m.places) > 0 {
		for i, field := range m.Topic.Fields {
			m.places[i] = m.places[i][:0]
			spell(&m.places[i], &batch.Columns[field], row)
		}
		if m.address, err = m.Topic.Expand(m.address[:0], m.places, m.Escape); err != nil {
			return err
		}
		message.Address = m.address
	}
	if m.ids != nil {
		m.key = m.ids.append(m.key[:0], message, batch, row)
		message.Key = m.key
		m.notePlace(message, batch, row)
	}
	switch size := message.Size() + EnvelopeBytes; {
	case len(message.Address) > m.MaxTopic:
		return fmt.Errorf("its fields make a topic or URL of %d bytes, and the limit is %d", len(message.Address), m.MaxTopic)
	case size > m.MaxBytes:
		return fmt.Errorf(`its message has %d bytes, and the limit is %d; raise "max_bytes" if the broker takes more`, size, m.MaxBytes)
	}
	return nil
}

// notePlace has a webhook's message say where its record was read, for the reject that it becomes if it is refused.
func (m *Encoder) notePlace(message *connector.Message, batch *record.Batch, row int) {
	if batch.Lines == nil {
		return
	}
	m.headers = append(m.headers, batch.Origin.Name...)
	message.Headers, message.Offset = m.headers, batch.Origin.FirstLine+int64(batch.Lines[row])
	if batch.Origin.HoldsMessages() {
		var read connector.Message
		read.Cut(batch.Origin.Line(int(batch.Lines[row])))
		message.Offset = read.Offset
	}
}

// spell returns a value as text in *memory, or nil if it is null.
func spell(memory *[]byte, column *record.Column, row int) []byte {
	if column.IsNull(row) {
		return nil
	}
	*memory = text.AppendValue((*memory)[:0], column, row)
	return *memory
}
