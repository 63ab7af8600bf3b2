package connector

import (
	"bytes"
	"time"

	"github.com/tsalps/tsalps/pipeline/record"
)

// Chunk is a run of whole records from one partition, or news about a partition.
type Chunk struct {
	// Text is followed by record.Padding bytes of capacity as long as the buffer was. It holds no byte-order mark.
	Text    []byte
	Framing Framing
	// Lines is the number of records in Text.
	Lines int
	// Preamble is what a decoder has to know besides Text, such as a CSV header or an Avro schema.
	Preamble string
	// Name and FirstLine, counted from 1, say where a user can find Text. Messages have no FirstLine.
	Name      string
	FirstLine int64
	// End, unless it is 0, says that Text lies as it is in the file Name, and ends at this offset.
	End int64
	// Arrival is when its first record arrived. It never decreases.
	Arrival time.Time
	// Partition identifies a run of records with an event-time order of its own.
	// Only followed files and Kafka topics have more than partition 0.
	Partition int
	News      News
	// Unreadable, if set, is why Text is to be rejected and not decoded. Text is
	// then one message, or a piece of one line, with no newline unless it is the last piece.
	Unreadable string
}

// Framing is how records lie in the text of a chunk. Spools store these numbers.
type Framing uint8

// The framings.
const (
	// ByLine has a newline after each record, and nowhere else.
	ByLine Framing = iota
	// ByFormat leaves it to the decoder to find the records, so the chunk is never cut.
	ByFormat
	// ByMessage is a run of Message.
	ByMessage
)

// News is a change in a partition, told in a chunk with no text.
type News uint8

// The news of a partition.
const (
	// Found announces a partition before any text of the partitions found with it,
	// so that windows wait for its records.
	Found News = iota + 1
	// Idle says that a partition has been caught up and silent for a while, or is
	// gone, so that windows stop waiting for it until it has text again. A source
	// with no partition at all says so of partition 0.
	Idle
)

// Place copies text to the start of buffer or, if it does not fit, to new padded memory.
func Place(buffer, text []byte) []byte {
	if len(text) > len(buffer) {
		buffer = make([]byte, len(text), len(text)+record.Padding)
	}
	return buffer[:copy(buffer, text)]
}

// Take removes from c, and places in buffer, as many records as fit: at least one, and no more than most.
// A chunk that cannot be cut is taken whole.
func (c *Chunk) Take(buffer []byte, most int) Chunk {
	taken := *c
	if c.Unreadable == "" && (most < c.Lines || len(c.Text) > len(buffer)) {
		switch c.Framing {
		case ByLine:
			taken.Text, taken.Lines = firstLines(c.Text, most, len(buffer))
			c.FirstLine += int64(taken.Lines)
		case ByMessage:
			taken.Text, taken.Lines = firstMessages(c.Text, most, len(buffer))
		case ByFormat:
		}
	}
	c.Text = c.Text[len(taken.Text):]
	c.Lines -= taken.Lines
	taken.Text = Place(buffer, taken.Text)
	return taken
}

// firstLines returns at least one line of text, and at most most lines in room bytes.
func firstLines(text []byte, most, room int) ([]byte, int) {
	const stride = 512
	size := bytes.IndexByte(text, '\n') + 1
	text = text[:max(size, bytes.LastIndexByte(text[:min(room, len(text))], '\n')+1)]
	lines := 1
	for size+stride < len(text) {
		more := bytes.Count(text[size:size+stride], []byte{'\n'})
		if lines+more >= most {
			break
		}
		size, lines = size+stride, lines+more
	}
	for ; lines < most && size < len(text); lines++ {
		size += bytes.IndexByte(text[size:], '\n') + 1
	}
	return text[:size], lines
}

// firstMessages is firstLines for a run of messages.
func firstMessages(run []byte, most, room int) ([]byte, int) {
	size, count := 0, 0
	for message := range Messages(run) {
		if count > 0 && (count >= most || size+message.Size() > room) {
			break
		}
		size, count = size+message.Size(), count+1
	}
	return run[:size], count
}
