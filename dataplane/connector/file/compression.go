package file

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

// compression is the extension of an archive, or empty for a plain file.
type compression string

const (
	uncompressed compression = ""
	gzipped      compression = ".gz"
	zstandard    compression = ".zst"
)

func compressionOf(path string) compression {
	if kind := compression(strings.ToLower(filepath.Ext(path))); kind == gzipped || kind == zstandard {
		return kind
	}
	return uncompressed
}

// compressor writes an archive as members, each whole once it is closed.
type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// newCompressor returns nil for a plain file.
func newCompressor(kind compression, archive io.Writer) (compressor, error) {
	switch kind {
	case gzipped:
		return gzip.NewWriter(archive), nil
	case zstandard:
		return zstd.NewWriter(archive, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true))
	default:
		return nil, nil
	}
}

// decompressor reads one archive after another with the same memory. It starts no goroutine.
type decompressor struct {
	stored *bufio.Reader
	gzip   gzip.Reader
	zstd   *zstd.Decoder
	// current is gzip or zstd, unless err says why the archive could not be started.
	current io.Reader
	err     error
}

// open returns a reader of what stored holds, which is valid until the next call.
func (d *decompressor) open(kind compression, stored io.Reader) io.Reader {
	if kind == uncompressed {
		return stored
	}
	if d.stored == nil {
		d.stored = bufio.NewReaderSize(nil, archiveReadBytes)
	}
	d.stored.Reset(stored)
	switch {
	case kind == gzipped:
		d.current, d.err = &d.gzip, d.gzip.Reset(d.stored)
	case d.zstd != nil:
		d.current, d.err = d.zstd, d.zstd.Reset(d.stored)
	default:
		d.zstd, d.err = zstd.NewReader(d.stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
		d.current = d.zstd
	}
	return d
}

func (d *decompressor) Read(p []byte) (n int, err error) {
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
