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

	"github.com/tsalps/tsalps/dataplane/connector/file/gunzip"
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
	gzip *gunzip.Reader
	// zstd reads through buffered.
	zstd     *zstd.Decoder
	buffered *bufio.Reader
	// current is gzip or zstd, unless err says why the archive could not be started.
	current io.Reader
	err     error
}

// open returns a reader of what stored holds, which is valid until the next call.
func (d *decompressor) open(kind compression, stored io.Reader) io.Reader {
	switch {
	case kind == uncompressed:
		return stored
	case kind == gzipped:
		if d.gzip == nil {
			d.gzip = new(gunzip.Reader)
		}
		d.gzip.Reset(stored)
		d.current, d.err = d.gzip, nil
	case d.zstd != nil:
		d.buffered.Reset(stored)
		d.current, d.err = d.zstd, d.zstd.Reset(d.buffered)
	default:
		d.buffered = bufio.NewReaderSize(stored, archiveReadBytes)
		d.zstd, d.err = zstd.NewReader(d.buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindowBytes))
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
