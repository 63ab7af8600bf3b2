// Package gunzip reads gzip archives (RFC 1951 and 1952) about twice as fast as the Go libraries, which take their input a
// byte at a time. An archive can be unpacked only from its start and on one core, so that speed is the whole pipeline's.
package gunzip

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/gzip"
)

const (
	// historyBytes is how far back a match may reach.
	historyBytes = 32 << 10
	// The window slides once it holds windowBytes. One last match, and what is copied past its end, fit in spareBytes.
	windowBytes, spareBytes = historyBytes + 128<<10, 512
)

// Reader reads the text of one archive after another. It hands over what it has before it waits for more input.
type Reader struct {
	in     input
	header gzip.Reader
	// next does the next part of the work. err, once set, follows the text that is left.
	next func() error
	err  error

	// window holds text up to end, which has been read up to start.
	window     [windowBytes + spareBytes]byte
	start, end int
	// checksum and size are those of the member's text so far.
	checksum, size uint32

	lastBlock bool
	// stored is what is left of a block that is not compressed.
	stored             int
	symbols, distances code
}

// Reset starts on an archive, which may have any number of members.
func (r *Reader) Reset(archive io.Reader) {
	r.in.reset(archive)
	r.next, r.err, r.start, r.end = r.beginMember, nil, 0, 0
}

// Read fails with io.ErrUnexpectedEOF if the archive is cut short, and repeats its error.
func (r *Reader) Read(p []byte) (int, error) {
	for r.start == r.end && r.err == nil {
		if r.end >= windowBytes {
			r.end = copy(r.window[:], r.window[r.end-historyBytes:r.end])
			r.start = r.end
		}
		r.err = r.next()
		r.checksum = crc32.Update(r.checksum, crc32.IEEETable, r.window[r.start:r.end])
		r.size += uint32(r.end - r.start)
	}
	if r.start == r.end {
		return 0, r.err
	}
	n := copy(p, r.window[r.start:r.end])
	r.start += n
	return n, nil
}

func (r *Reader) beginMember() error {
	r.next, r.start, r.end, r.checksum, r.size, r.lastBlock = r.beginBlock, 0, 0, 0, 0, false
	return r.header.Reset(&r.in) // It reads the header and no more.
}

func (r *Reader) endMember() error {
	var trailer [8]byte
	if _, err := io.ReadFull(&r.in, trailer[:]); err != nil {
		return unexpected(err)
	}
	if binary.LittleEndian.Uint64(trailer[:]) != uint64(r.size)<<32|uint64(r.checksum) {
		return gzip.ErrChecksum
	}
	r.next = r.beginMember
	return nil
}

// unexpected is for an error that came where more had to follow.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
