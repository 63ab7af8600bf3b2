package connector

import (
	"encoding/binary"
	"fmt"
	"iter"
)

// Message is a record with an envelope, as brokers and webhooks carry it. A nil part is absent, which is not the same as empty.
//
// Messages travel one after another in a run of bytes, so that spools, links and sinks need not know them from lines.
// Spools and checkpoints hold that encoding, so a change to it needs new versions of theirs.
type Message struct {
	// Address is the topic or the URL. In a sink's message it is nil unless it is made from fields.
	Address []byte
	// Key is a Kafka key, or the id of a row for a webhook.
	Key []byte
	// Headers is made by AppendHeader.
	Headers []byte
	// Value is nil for a tombstone.
	Value []byte
	// Time is in nanoseconds since the Unix epoch, or record.NoTime.
	Time      int64
	Offset    int64
	Partition int32
}

// numberBytes is the size of Time, Offset and Partition, which come first. Each other part follows its length, -1 if it is nil.
const numberBytes, parts, lengthBytes = 20, 4, 4

// Size returns how many bytes Append adds.
func (m *Message) Size() int {
	return numberBytes + parts*lengthBytes + len(m.Address) + len(m.Key) + len(m.Headers) + len(m.Value)
}

// Append adds the message to a run.
func (m *Message) Append(run []byte) []byte {
	run = binary.LittleEndian.AppendUint64(run, uint64(m.Time))
	run = binary.LittleEndian.AppendUint64(run, uint64(m.Offset))
	run = binary.LittleEndian.AppendUint32(run, uint32(m.Partition))
	return appendPart(appendPart(appendPart(appendPart(run, m.Address), m.Key), m.Headers), m.Value)
}

// Cut makes m a view of the first message of a run, and returns the rest.
func (m *Message) Cut(run []byte) (rest []byte) {
	m.Time, m.Offset = int64(binary.LittleEndian.Uint64(run)), int64(binary.LittleEndian.Uint64(run[8:]))
	m.Partition = int32(binary.LittleEndian.Uint32(run[16:]))
	m.Address, run = cutPart(run[numberBytes:])
	m.Key, run = cutPart(run)
	m.Headers, run = cutPart(run)
	m.Value, run = cutPart(run)
	return run
}

// Messages yields the messages of a run. Each lives until the next, and its parts as long as the run.
func Messages(run []byte) iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		var m Message
		for len(run) > 0 {
			if run = m.Cut(run); !yield(&m) {
				return
			}
		}
	}
}

// IsRun reports whether bytes are whole messages, which Cut and Messages take on trust.
func IsRun(run []byte) bool {
	for len(run) > 0 {
		run = run[min(numberBytes, len(run)):]
		for range parts {
			if len(run) < lengthBytes || int(int32(binary.LittleEndian.Uint32(run))) > len(run)-lengthBytes {
				return false
			}
			_, run = cutPart(run)
		}
	}
	return true
}

// Renumber gives the messages of a run the offsets from first on.
func Renumber(run []byte, first int64) {
	for m := (Message{}); len(run) > 0; run, first = m.Cut(run), first+1 {
		binary.LittleEndian.PutUint64(run[8:], uint64(first))
	}
}

// AppendHeader adds a header to the Headers of a message.
func AppendHeader(headers []byte, name string, value []byte) []byte {
	return appendPart(append(binary.LittleEndian.AppendUint32(headers, uint32(len(name))), name...), value)
}

// AllHeaders yields each header's name and value, in order. Names may repeat.
func (m *Message) AllHeaders() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := m.Headers; len(rest) > 0; {
			var name, value []byte
			name, rest = cutPart(rest)
			if value, rest = cutPart(rest); !yield(name, value) {
				return
			}
		}
	}
}

func appendPart(run, part []byte) []byte {
	length := int32(len(part))
	if part == nil {
		length = -1
	}
	return append(binary.LittleEndian.AppendUint32(run, uint32(length)), part...)
}

func cutPart(run []byte) (part, rest []byte) {
	length := int(int32(binary.LittleEndian.Uint32(run)))
	if run = run[lengthBytes:]; length < 0 {
		return nil, run
	}
	return run[:length:length], run[length:]
}

// TooLong is why a message is Unreadable whose value has more than MaxLineBytes.
func TooLong(size int) string {
	return fmt.Sprintf("the message has %d bytes, and the limit is %d MiB; send it in parts", size, MaxLineBytes>>20)
}
