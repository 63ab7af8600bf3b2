package file

import (
	"bytes"
	"errors"
	"io"
	"os"
	"time"
)

// markBytes is how much of what was last read must still be there for a file to count as the same.
const markBytes = 256

// tail is one followed file. As a reader it returns errNothingYet at the
// file's end, and io.EOF if the file was truncated or has been given up.
type tail struct {
	file      *os.File
	identity  identity
	partition int
	lines     *cutter

	// offset is how far the file has been read, and mark holds the bytes just before that.
	offset int64
	mark   []byte
	// size is the size at the last look, or offset if that is more.
	size int64

	// heard is when it last had bytes, and retry when to try it again, by the follower's clock.
	heard, retry time.Duration
	idle         bool
	// gone is set while the URL does not match the file, and ending once that has lasted.
	gone, ending bool
}

// rewind starts at the top of the file.
func (t *tail) rewind(name string) {
	t.offset, t.size, t.mark = 0, 0, t.mark[:0]
	if kind := compressionOf(name); kind != uncompressed {
		t.lines = newCutter(name, &growingArchive{tail: t, kind: kind})
	} else {
		t.lines = newCutter(name, t)
	}
}

func (t *tail) Read(p []byte) (int, error) {
	n, err := t.file.ReadAt(p, t.offset)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return 0, err
	case t.truncated(): // Checked after the read, so that bytes of new content never join the old.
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
	return errNothingYet
}

// truncated compares content and not sizes, since the file may have outgrown its old size already.
func (t *tail) truncated() bool {
	var found [markBytes]byte
	n, _ := t.file.ReadAt(found[:len(t.mark)], t.offset-int64(len(t.mark))) // A failure shows as a short read.
	return !bytes.Equal(found[:n], t.mark)
}

// growingArchive decompresses a tail. A decoder cannot wait in the middle of
// a member, so when more bytes come it starts again after the last whole one
// and passes over the text that it has given already.
type growingArchive struct {
	tail *tail
	kind compression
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
	return 0, errNothingYet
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
	g.text = new(decompressor).open(g.kind, io.MultiReader(again, untilEnd{t}))
	_, _ = io.CopyN(io.Discard, g.text, g.given) // A decoder repeats its error to the next read.
	return nil
}

// untilEnd reads a tail as far as it goes now.
type untilEnd struct{ tail *tail }

func (u untilEnd) Read(p []byte) (int, error) {
	n, err := u.tail.Read(p)
	if errors.Is(err, errNothingYet) {
		err = io.EOF
	}
	return n, err
}
