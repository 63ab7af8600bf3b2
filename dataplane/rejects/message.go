package rejects

import (
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Message is the envelope of a rejected message, whose value is the reject's record.
type Message struct {
	Topic string `json:"topic"`
	// Partition and Offset are Kafka's.
	Partition *int32    `json:"partition,omitempty"`
	Offset    *int64    `json:"offset,omitempty"`
	Timestamp time.Time `json:"timestamp,omitzero"`
	Key       string    `json:"key,omitempty"`
	// KeyBytes is set too where the key is not UTF-8.
	KeyBytes []byte            `json:"key_base64,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
}

func (m *Message) place() string {
	if m.Partition == nil || m.Offset == nil {
		return strconv.Quote(m.Topic)
	}
	return fmt.Sprintf("%s[%d]@%d", m.Topic, *m.Partition, *m.Offset)
}

// OfMessage rejects the first message of a run.
func OfMessage(by *pipeline.Step, reason string, run []byte) Reject {
	var message connector.Message
	if message.Cut(run); message.Partition < 0 {
		message.Key = nil // MQTT has no keys, so that is a group's note of whom the message is for.
	}
	envelope := &Message{Topic: string(message.Address), Key: string(message.Key), Headers: map[string]string{}}
	if message.Partition >= 0 {
		envelope.Partition, envelope.Offset = &message.Partition, &message.Offset
	}
	if message.Time != record.NoTime {
		envelope.Timestamp = time.Unix(0, message.Time).UTC()
	}
	if !utf8.Valid(message.Key) {
		envelope.KeyBytes = message.Key
	}
	for name, value := range message.AllHeaders() {
		envelope.Headers[string(name)] = string(value)
	}
	reject := New(by, reason, message.Value)
	reject.Message = envelope
	return reject
}
