package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

const (
	// longLineStep is how much is read at a time of a line that outgrows the buffer.
	longLineStep = 32 << 10
	// pieceBytes is the size of the pieces of a line that is over the limit.
	pieceBytes = 1 << 20
)

// errNothingYet is what a reader returns when it has no bytes now and may have more later.
var errNothingYet = errors.New("nothing to read yet")

// cutter cuts one file into chunks of whole lines.
type cutter struct {
	name string
	// text returns bytes or an error, never both, and repeats an error that is final.
	text textReader
	// at is how far text has been delivered. goal, until it is reached, is how far an earlier attempt got.
	at   bookmark
	goal *bookmark
	// held is read and not delivered. Its first searched bytes hold no newline.
	held     bytes.Buffer
	searched int
	// ended is set once the last line has been given the newline that it lacked.
	ended bool
}

func newCutter(name string, source io.Reader) *cutter {
	return &cutter{name: name, text: textReader{source: source}}
}

// Cut yields the text of reader, which may block, in chunks of whole lines, until it ends or fails.
// A chunk is valid until the next.
func Cut(name string, reader io.Reader, buffer []byte) iter.Seq[connector.Chunk] {
	return func(yield func(connector.Chunk) bool) {
		for lines := newCutter(name, reader); ; {
			if chunk, err := lines.cut(buffer); err != nil || !yield(chunk) {
				return
			}
		}
	}
}

// cut returns the next chunk, io.EOF, errNothingYet, or a failure that names the file.
func (c *cutter) cut(buffer []byte) (connector.Chunk, error) {
	buffer = buffer[:min(len(buffer), connector.MaxLineBytes)]
	for {
		if chunk, ok := c.cutHeld(buffer); ok {
			return chunk, nil
		}
		var err error
		switch {
		case c.goal != nil:
			err = c.catchUp()
		case c.at.Overlong || c.held.Len() >= len(buffer):
			err = c.readAhead()
		default:
			var text []byte
			if text, err = c.readInto(buffer); len(text) > 0 {
				return c.chunk(text), nil
			}
		}
		switch {
		case err == nil:
		case errors.Is(err, io.EOF) && (c.held.Len() > 0 || c.at.Overlong):
			c.held.WriteByte('\n')
			c.ended = true
		case errors.Is(err, io.EOF), errors.Is(err, errNothingYet):
			return connector.Chunk{}, err
		case c.at.Lines > 0:
			return connector.Chunk{}, fmt.Errorf("%w (after line %d)", cannot("read", c.name, err), c.at.Lines)
		default:
			return connector.Chunk{}, cannot("read", c.name, err)
		}
	}
}

// readInto reads straight into buffer, behind room for the unfinished line that
// is held, and returns the whole lines that this makes.
func (c *cutter) readInto(buffer []byte) ([]byte, error) {
	carried := c.held.Len()
	n, err := c.text.Read(buffer[carried:])
	fresh := buffer[carried : carried+n]
	whole := bytes.LastIndexByte(fresh, '\n') + 1
	var text []byte
	if whole > 0 {
		copy(buffer, c.held.Next(carried))
		text = buffer[:carried+whole]
	}
	c.held.Write(fresh[whole:])
	c.searched = c.held.Len()
	return text, err
}

func (c *cutter) readAhead() error {
	c.held.Grow(longLineStep)
	room := c.held.AvailableBuffer()[:longLineStep]
	n, err := c.text.Read(room)
	c.held.Write(room[:n])
	return err
}

// cutHeld delivers from what is held, if that has a whole line or a piece of one over the limit.
func (c *cutter) cutHeld(buffer []byte) (connector.Chunk, bool) {
	held := c.held.Bytes()
	newline := bytes.IndexByte(held[c.searched:], '\n')
	if newline < 0 {
		c.searched = len(held)
	} else {
		c.searched += newline
	}
	c.at.Overlong = c.at.Overlong || c.searched > connector.MaxLineBytes
	var size int
	switch {
	case c.at.Overlong && c.searched >= pieceBytes:
		size = pieceBytes
	case newline < 0:
		return connector.Chunk{}, false
	case c.at.Overlong || c.searched >= len(buffer):
		size = c.searched + 1
	default:
		size = bytes.LastIndexByte(held[:min(len(held), len(buffer))], '\n') + 1
	}
	c.searched = max(c.searched-size, 0)
	chunk := c.chunk(connector.Place(buffer, c.held.Next(size)))
	if c.at.Overlong {
		chunk.Unreadable = fmt.Sprintf("the line is longer than %d MiB", connector.MaxLineBytes>>20)
		c.at.Overlong = chunk.Lines == 0
	}
	return chunk, true
}

func (c *cutter) chunk(text []byte) connector.Chunk {
	lines := bytes.Count(text, []byte{'\n'})
	chunk := connector.Chunk{Text: text, Lines: lines, Name: c.name, FirstLine: c.at.Lines + 1, Arrival: time.Now()}
	c.at.pass(text, lines)
	return chunk
}
