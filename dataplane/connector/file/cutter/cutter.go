// Package cutter turns stored bytes into chunks of whole records, and keeps its place in them.
//
// Every source of text is the same chain: stored bytes, decompression if the name asks for it, conversion to UTF-8 if a
// byte-order mark asks for it, and a Cutter that finds the last whole record. For a plain file the chain is one system call
// into the caller's buffer. Input that blocks or is costly to read comes through a Feed.
package cutter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// stallAfter is how long bytes are held before the framer is told that it holds up the stream.
const stallAfter = 2 * time.Second

// A record over the limit is rejected in pieces. Those past keptBytes are cut to stubBytes,
// or a small gzip of zeros would fill the disk with rejects.
const keptBytes, stubBytes = 2 * connector.MaxLineBytes, 16

// ErrNothingYet is what a reader returns when it has no bytes now and may have more later.
var ErrNothingYet = errors.New("nothing to read yet")

// Cutter cuts one file into chunks of whole records, where the framer of its format says.
type Cutter struct {
	// Name is what chunks and errors call the file. It may be changed between two chunks.
	Name   string
	format pipeline.Format
	framer format.Framer
	// text returns bytes or an error, never both, and repeats an error that is final.
	text textReader
	// at is how far text has been delivered. goal, until it is reached, is how far an earlier attempt got.
	at   Bookmark
	goal *Bookmark
	// held is read and not delivered. The framer has taken nothing of its first seen bytes, since waiting.
	held    bytes.Buffer
	seen    int
	waiting time.Time
	// overlong is how much has been passed of a record that is over the limit.
	overlong int
	// exhausted is set once text has ended with bytes held, and ended once those have been delivered.
	exhausted, ended bool
}

// New returns a cutter of the text that source gives, which may return ErrNothingYet.
func New(name string, source io.Reader, read *pipeline.Read) *Cutter {
	text := textReader{source: source, encoding: read.Spelling.Encoding}
	return &Cutter{Name: name, format: read.Format, framer: format.NewFramer(read), text: text}
}

// Chunks yields the text of reader, which may block, in chunks of whole records, until it ends or fails.
// A chunk is valid until the next.
func Chunks(name string, reader io.Reader, read *pipeline.Read, buffer []byte) iter.Seq[connector.Chunk] {
	return func(yield func(connector.Chunk) bool) {
		for records := New(name, reader, read); ; {
			if chunk, err := records.Next(buffer); err != nil || !yield(chunk) {
				return
			}
			// Many streams may be open, so none keeps the memory of a long record.
			if held := &records.held; held.Cap() > 8*len(buffer) && held.Len() < len(buffer) {
				*held = *bytes.NewBuffer(bytes.Clone(held.Bytes()))
			}
		}
	}
}

// IsVerbatim reports whether the last chunk lies in the file as it is, just before what is held.
func (c *Cutter) IsVerbatim() bool { return !c.text.converts && !c.text.loneCR && !c.exhausted }

// Held returns how many bytes have been read and not delivered.
func (c *Cutter) Held() int { return c.held.Len() }

// Ended reports whether the last chunk ended a file whose last record was not closed.
func (c *Cutter) Ended() bool { return c.ended }

// Reuse takes over the memory of a cutter that is done. A small file would take longer to get its own than to read.
func (c *Cutter) Reuse(done *Cutter) {
	done.held.Reset()
	c.held = done.held
}

// Next returns the next chunk, io.EOF, ErrNothingYet, or a failure that names the file.
func (c *Cutter) Next(buffer []byte) (connector.Chunk, error) {
	buffer = buffer[:min(len(buffer), connector.MaxLineBytes)]
	for {
		frame, text, err := c.nextFrame(buffer)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, ErrNothingYet):
			return connector.Chunk{}, err
		case err != nil && c.at.Lines > 0:
			return connector.Chunk{}, fmt.Errorf("%w (after line %d)", file.Cannot("read", c.Name, err), c.at.Lines)
		case err != nil:
			return connector.Chunk{}, file.Cannot("read", c.Name, err)
		case frame.Head || frame.Bytes > 0:
			if chunk := c.deliver(frame, text, buffer); len(chunk.Text) > 0 {
				return chunk, nil
			}
		}
	}
}

// nextFrame frames what is held, or else reads more. It returns the frame's bytes too.
func (c *Cutter) nextFrame(buffer []byte) (format.Frame, []byte, error) {
	stalled := c.seen > 0 && time.Since(c.waiting) > stallAfter
	if c.held.Len() > c.seen || c.held.Len() > 0 && (c.exhausted || stalled) {
		c.held.Grow(record.Padding)
		if frame, err := c.frame(c.held.Bytes(), len(buffer), stalled); err != nil || frame.Head || frame.Bytes > 0 {
			return frame, c.held.Next(frame.Bytes), err
		}
	}
	var err error
	switch {
	case c.exhausted:
		return format.Frame{}, nil, io.EOF
	case c.goal != nil:
		err = c.catchUp()
	case c.at.Overlong || c.held.Len() >= len(buffer) || c.format == pipeline.CSV && c.at.Preamble == "":
		err = c.readAhead()
		c.learnEndings(c.held.Bytes())
	default:
		var n int
		if n, err = c.text.Read(buffer[c.held.Len():]); n > 0 {
			return c.frameFresh(buffer, n)
		}
	}
	if errors.Is(err, io.EOF) && (c.held.Len() > 0 || c.at.Overlong) {
		if err, c.exhausted = nil, true; c.format != pipeline.Avro && !bytes.HasSuffix(c.held.Bytes(), []byte{'\n'}) {
			c.held.WriteByte('\n')
		}
	}
	return format.Frame{}, nil, err
}

// frameFresh frames bytes that were read straight into buffer, behind room for those that are held.
func (c *Cutter) frameFresh(buffer []byte, fresh int) (format.Frame, []byte, error) {
	text := buffer[:copy(buffer, c.held.Bytes())+fresh]
	frame, err := c.frame(text, len(buffer), false)
	c.held.Reset()
	c.held.Write(text[frame.Bytes:])
	return frame, text[:frame.Bytes], err
}

func (c *Cutter) frame(text []byte, room int, stalled bool) (format.Frame, error) {
	frame, err := c.framer.Frame(format.Pending{
		Text: text, Seen: c.seen, Room: room, Preamble: c.at.Preamble, Broken: c.at.Overlong, Ended: c.exhausted, Stalled: stalled,
	})
	if c.seen == 0 || stalled {
		c.waiting = time.Now()
	}
	c.seen = len(text)
	return frame, err
}

func (c *Cutter) readAhead() error {
	c.held.Grow(format.SampleBytes)
	room := c.held.AvailableBuffer()[:format.SampleBytes]
	n, err := c.text.Read(room)
	c.held.Write(room[:n])
	return err
}

// learnEndings looks at the start of CSV, and if its lines end with CR has them end with LF, there and from then on.
func (c *Cutter) learnEndings(start []byte) {
	if c.format == pipeline.CSV && c.at.Bytes == 0 && format.EndsLinesWithCR(start) {
		c.at.LoneCR, c.text.loneCR, c.seen = true, true, 0
		replaceCR(start)
	}
}

// deliver moves past a frame, and returns its records if it has any.
func (c *Cutter) deliver(frame format.Frame, text, buffer []byte) connector.Chunk {
	chunk := connector.Chunk{
		Lines: frame.Records, Framing: frame.Framing, Preamble: c.at.Preamble, Unreadable: frame.Unreadable,
		Name: c.Name, FirstLine: c.at.Lines + 1, Arrival: time.Now(),
	}
	c.at.pass(text, frame.Lines)
	c.at.Overlong, c.seen, c.ended = frame.Broken, 0, c.exhausted && c.held.Len() == 0
	if c.overlong += len(text); !frame.Broken {
		c.overlong = 0
	}
	switch {
	case c.overlong > keptBytes:
		chunk.Unreadable += fmt.Sprintf("; only the start of these %d bytes of it is kept", len(text))
		chunk.Text = connector.Place(buffer, text[:stubBytes])
	case frame.Head:
		c.at.Preamble = frame.Preamble
	case frame.Instead != nil:
		chunk.Text = connector.Place(buffer, frame.Instead)
	default:
		chunk.Text = connector.Place(buffer, text) // That copies nothing if it is there already.
	}
	return chunk
}
