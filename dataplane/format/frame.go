package format

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// SampleBytes is how much of its start a file of CSV should show to its Framer at once.
	SampleBytes = 64 << 10
	// PieceBytes is the size of the pieces in which something over the limit is rejected.
	PieceBytes = 1 << 20
)

// Framer finds where the records of one file or connection end.
type Framer interface {
	// Frame returns what to take from the start of the pending bytes. An error means that they are not of its format.
	Frame(pending Pending) (Frame, error)
}

// Pending is what has been read of a stream and not yet taken.
type Pending struct {
	// Text is padded. Once a stream of text has Ended, it ends with a newline.
	Text []byte
	// Seen is how much of Text the last call was shown, if that took nothing.
	Seen int
	// Room is the most to take, unless a single record is longer.
	Room int
	// Preamble and Broken are those of the last frame.
	Preamble string
	Broken   bool
	// Ended says that no more will come, and Stalled that nothing has been taken for some seconds.
	Ended, Stalled bool
}

// Frame is a run of whole records, or the head of a file. The zero Frame asks for more bytes.
type Frame struct {
	// Bytes is how much to take. Lines is how far that moves the numbering, and Records how many it holds.
	Bytes, Lines, Records int
	// Head is set if the bytes are no records, and Preamble then is what holds from here on.
	Head     bool
	Preamble string
	Framing  connector.Framing
	// Instead, unless it is nil, is delivered in place of the bytes.
	Instead []byte
	// Unreadable is why the bytes are to be rejected. Broken is set if more of the same record follows them.
	Unreadable string
	Broken     bool
}

// NewFramer returns a Framer for one file or connection of a source.
func NewFramer(read *pipeline.Read) Framer {
	var framer Framer
	switch read.Format {
	case pipeline.CSV:
		framer = &csvFramer{read: read}
	case pipeline.Avro:
		framer = &avroFramer{paced: read.Replay != nil}
	default:
		return lineFramer{}
	}
	if read.Follow || read.Capabilities().Endless {
		return lenientFramer{framer}
	}
	return framer
}

type lineFramer struct{}

func (lineFramer) Frame(pending Pending) (Frame, error) { return frameLines(pending), nil }

// frameLines takes whole lines, or a piece of one that is over the limit.
func frameLines(pending Pending) Frame {
	text, first := pending.Text, len(pending.Text)
	newline := bytes.IndexByte(text[pending.Seen:], '\n')
	if newline >= 0 {
		first = pending.Seen + newline
	}
	overlong := pending.Broken || first > connector.MaxLineBytes
	var frame Frame
	switch {
	case overlong && first >= PieceBytes:
		frame = Frame{Bytes: PieceBytes, Broken: true}
	case newline < 0:
		return frame
	case overlong || first >= pending.Room:
		frame = linesOf(text[:first+1])
	default:
		frame = linesOf(wholeLines(text[:min(len(text), pending.Room)]))
	}
	if overlong {
		frame.Unreadable = fmt.Sprintf("the line is longer than %d MiB", connector.MaxLineBytes>>20)
	}
	return frame
}

func linesOf(text []byte) Frame {
	lines := bytes.Count(text, []byte{'\n'})
	return Frame{Bytes: len(text), Lines: lines, Records: lines}
}

func wholeLines(text []byte) []byte { return text[:bytes.LastIndexByte(text, '\n')+1] }

// refusedPrefix starts the preamble of a stream that is not of its format. The reason follows.
const refusedPrefix = "refused: "

// lenientFramer rejects such a stream line by line, so that one file or client cannot stop an endless source.
type lenientFramer struct{ Framer }

func (l lenientFramer) Frame(pending Pending) (Frame, error) {
	reason, refused := strings.CutPrefix(pending.Preamble, refusedPrefix)
	if !refused {
		frame, err := l.Framer.Frame(pending)
		if err != nil {
			frame = Frame{Head: true, Preamble: refusedPrefix + err.Error()}
		}
		return frame, nil
	}
	pending.Room = 0
	frame := frameLines(pending)
	if frame.Bytes == 0 && pending.Ended {
		frame = Frame{Bytes: len(pending.Text), Lines: 1, Records: 1}
	}
	frame.Unreadable = reason
	return frame, nil
}
