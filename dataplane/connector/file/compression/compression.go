// Package compression reads and writes the archives that the name of a file asks for.
package compression

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// maxWindowBytes bounds the memory that a zstd archive can ask for. The zstd command has the same limit.
	maxWindowBytes = 128 << 20
	// archiveReadBytes is how much of an archive is read at a time.
	archiveReadBytes = 32 << 10
)

// Kind is the extension of an archive, or empty for a plain file.
type Kind string

// The kinds.
const (
	None      Kind = ""
	Gzip      Kind = ".gz"
	Zstandard Kind = ".zst"
)

// Of goes by the extension of path.
func Of(path string) Kind {
	if kind := Kind(strings.ToLower(filepath.Ext(path))); kind == Gzip || kind == Zstandard {
		return kind
	}
	return None
}

// Writer writes an archive as members, each whole once it is closed.
type Writer interface {
	io.WriteCloser
	Reset(io.Writer)
}

// NewWriter returns nil for a plain file.
func NewWriter(kind Kind, archive io.Writer) (Writer, error) {
	switch kind {
	case Gzip:
		return gzip.NewWriter(archive), nil
	case Zstandard:
		return zstd.NewWriter(archive, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	default:
		return nil, nil
	}
}

// Reader reads one archive after another with the same memory. It starts no goroutine.
type Reader struct {
	stored *bufio.Reader
	gzip   gzip.Reader
	zstd   *zstd.Decoder
	// current is gzip or zstd, unless err says why the archive could not be started.
	current io.Reader
	err     error
}

// Open returns a reader of what stored holds, which is valid until the next call.
func (d *Reader) Open(kind Kind, stored io.Reader) io.Reader {
	if kind == None {
		return stored
	}
	if d.stored == nil {
		d.stored = bufio.NewReaderSize(nil, archiveReadBytes)
	}
	d.stored.Reset(stored)
	switch {
	case kind == Gzip:
		d.current, d.err = &d.gzip, d.gzip.Reset(d.stored)
	case d.zstd != nil:
		d.current, d.err = d.zstd, d.zstd.Reset(d.stored)
	default:
		d.zstd, d.err = zstd.NewReader(d.stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		d.current = d.zstd
	}
	return d
}

func (d *Reader) Read(p []byte) (n int, err error) {
	if err = d.err; err == nil {
		n, err = d.current.Read(p)
	}
	_, fromSystem := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil, fromSystem, errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("the archive is cut short: %w", err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return n, fmt.Errorf("the archive needs a window over %d MiB; pipe it in with zstd -dc --long=31", maxWindowBytes>>20)
	default:
		return n, fmt.Errorf("the archive is damaged, or not what its name says: %w", err)
	}
}
