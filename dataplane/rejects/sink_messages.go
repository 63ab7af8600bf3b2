package rejects

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/messages"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// messageSink makes a message of each line of the rejects.
type messageSink struct {
	connector.Sink
	// envelope is nil for a webhook.
	envelope *pipeline.Envelope
	run      []byte
}

// AsMessages returns output as it is, unless its place takes messages.
func AsMessages(place *pipeline.Write, output connector.Sink) connector.Sink {
	switch {
	case place.Broker() != nil:
		return &messageSink{Sink: output, envelope: place.Broker().Envelope}
	case place.Capabilities().Messages:
		return &messageSink{Sink: output}
	default:
		return output
	}
}

func (m *messageSink) Write(lines []byte) error {
	m.run = m.run[:0]
	for line := range bytes.Lines(lines) {
		message := connector.Message{Value: line[:len(line)-1], Time: record.NoTime}
		if m.envelope == nil {
			id := xxh3.Hash128(line).Bytes()
			message.Key = hex.AppendEncode(nil, id[:])
		} else if message.Size()+messages.EnvelopeBytes > m.envelope.MaxBytes {
			message.Value = withoutRecord(line)
		}
		m.run = message.Append(m.run)
	}
	return m.Sink.Write(m.run)
}

func (m *messageSink) Conclude(finished bool) error {
	if concluder, ok := m.Sink.(connector.Concluder); ok {
		return concluder.Conclude(finished)
	}
	return nil
}

func (m *messageSink) Trouble() connector.Trouble { return connector.TroubleOf(m.Sink) }

// withoutRecord leaves the place and the reason of a reject that is too large for its broker.
func withoutRecord(line []byte) []byte {
	var reject Reject
	_ = json.Unmarshal(line, &reject) // It was encoded here.
	reject.Reason = fmt.Sprintf("%.200s (its %d bytes do not fit a message, and are left out)", reject.Reason, len(reject.Record))
	if reject.Record, reject.Bytes = "", nil; reject.Message != nil {
		reject.Message.Key, reject.Message.KeyBytes, reject.Message.Headers = "", nil, nil
	}
	short, _ := json.Marshal(reject) // Strings and numbers always encode.
	return short
}
