package follow

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/cutter"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// headBytes is how much of its start shows that one file is a copy of another.
	headBytes = 1024
	// markBytes is how much of what was last read must still be there for a file to count as the same.
	markBytes = 256
)

// tail is one followed file. As a reader it returns cutter.ErrNothingYet at the
// file's end, and io.EOF once the text is spent or the file has been given up.
type tail struct {
	file      *os.File
	read      *pipeline.Read
	identity  file.Identity
	partition int
	lines     *cutter.Cutter

	// offset is how far the file has been read, and mark holds the bytes just before that.
	offset int64
	mark   []byte
	// size is the size at the last look, or offset if that is more.
	size int64
	// head is the start of the stored bytes, as far as they have been seen, and begun their date when they were first seen.
	// A hole of zeros may come before them.
	head  []byte
	hole  int64
	begun time.Time
	// cutOff is set when the text proves to be gone from the file, and spent once no copy is to be looked for.
	archived, cutOff, spent bool

	// heard is when it last had bytes, and retry when to try it again, by the follower's clock.
	// An alarm brings retry forward to earliestRetry.
	heard, retry, earliestRetry time.Duration
	// held is set while the reader wants nothing of this partition.
	idle, held bool
	// gone is set while the URL does not match the file, and ending once that has lasted.
	gone, ending bool
	// goneAt is the size that it had when it went.
	goneAt int64
}

// rewind starts at the top of the file.
func (t *tail) rewind(name string) {
	t.offset, t.size, t.mark, t.head = 0, 0, t.mark[:0], nil
	t.archived = compression.Of(name) != compression.None
	t.cutOff, t.spent = false, false
	if kind := compression.Of(name); kind != compression.None {
		t.lines = cutter.New(name, &growingArchive{tail: t, kind: kind}, t.read)
	} else {
		t.lines = cutter.New(name, t, t.read)
	}
}

// keepsHead learns more of the file's head, and reports whether that still starts as it did.
func (t *tail) keepsHead() bool {
	if len(t.head) == 0 {
		if t.hole, t.head = headOf(io.NewSectionReader(t.file, 0, math.MaxInt64)); len(t.head) > 0 {
			t.offset, t.begun = t.hole, t.modified()
		}
		return true
	}
	var found [headBytes]byte
	n, _ := t.file.ReadAt(found[:], t.hole) // A failure shows as a short read.
	if !bytes.HasPrefix(found[:n], t.head) {
		return false
	}
	t.head = append(t.head, found[len(t.head):n]...)
	return true
}

// modified returns the zero time if the system does not say.
func (t *tail) modified() time.Time {
	info, err := t.file.Stat()
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func (t *tail) Read(p []byte) (int, error) {
	if t.spent {
		return 0, io.EOF
	}
	if len(t.head) < headBytes && t.keepsHead() && len(t.head) == 0 {
		return 0, t.atEnd()
	}
	n, err := t.file.ReadAt(p, t.offset)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return 0, err
	case t.truncated(): // Checked after the read, so that bytes of new content never join the old.
		if t.cutOff = !t.archived; t.cutOff {
			return 0, cutter.ErrNothingYet
		}
		return 0, io.EOF
	case n == 0:
		return 0, t.atEnd()
	}
	t.offset += int64(n)
	t.mark = append(t.mark, p[max(n-markBytes, 0):n]...)
	t.mark = t.mark[:copy(t.mark, t.mark[max(len(t.mark)-markBytes, 0):])]
	return n, nil
}

func (t *tail) atEnd() error {
	if t.ending {
		return io.EOF
	}
	return cutter.ErrNothingYet
}

// truncated compares content and not sizes, since the file may have outgrown its old size already.
func (t *tail) truncated() bool {
	if len(t.mark) == 0 {
		return !t.keepsHead()
	}
	var found [markBytes]byte
	n, _ := t.file.ReadAt(found[:len(t.mark)], t.offset-int64(len(t.mark))) // A failure shows as a short read.
	return !bytes.Equal(found[:n], t.mark)
}

// growingArchive decompresses a tail. A decoder cannot wait in the middle of
// a member, so when more bytes come it starts again after the last whole one
// and passes over the text that it has given already.
type growingArchive struct {
	tail *tail
	kind compression.Kind
	// text is nil between attempts. The last one failed with cutShort, if that is set.
	text     io.Reader
	cutShort error
	// start is where the attempt begins in the file, and given how much text has come from there.
	start, given int64
}

func (g *growingArchive) Read(p []byte) (int, error) {
	if g.text == nil {
		if err := g.attempt(); err != nil {
			return 0, err
		}
	}
	n, err := g.text.Read(p)
	g.given += int64(n)
	switch {
	case n > 0 || err == nil:
		return n, nil
	case errors.Is(err, io.EOF):
		g.start, g.given, g.cutShort = g.tail.offset, 0, nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		g.cutShort = err
	default:
		return 0, err
	}
	g.text = nil
	return 0, cutter.ErrNothingYet
}

// attempt starts to decode the file as far as it goes now, if it has grown.
func (g *growingArchive) attempt() error {
	t := g.tail
	var probe [markBytes]byte
	if _, err := t.Read(probe[:]); err != nil {
		if t.ending && g.cutShort != nil {
			return g.cutShort
		}
		return err
	}
	again := io.NewSectionReader(t.file, g.start, t.offset-g.start)
	g.text = new(compression.Reader).Open(g.kind, io.MultiReader(again, untilEnd{t}))
	_, _ = io.CopyN(io.Discard, g.text, g.given) // A decoder repeats its error to the next read.
	return nil
}

// untilEnd reads a tail as far as it goes now.
type untilEnd struct{ tail *tail }

func (u untilEnd) Read(p []byte) (int, error) {
	n, err := u.tail.Read(p)
	if errors.Is(err, cutter.ErrNothingYet) {
		err = io.EOF
	}
	return n, err
}
