package gunzip

import (
	"encoding/binary"
	"io"
)

// inputBytes are read at a time. A word may be loaded from up to lookAhead bytes past them.
const inputBytes, lookAhead = 32 << 10, 32

// input is the archive as bits, the lowest of each byte first.
type input struct {
	source io.Reader
	// err is the source's. It counts once more is needed than is at hand.
	err error
	// buffer holds size bytes, which have been taken up to bit. What lies after them means nothing.
	buffer    [inputBytes + lookAhead]byte
	size, bit int
}

func (in *input) reset(source io.Reader) { in.source, in.err, in.size, in.bit = source, nil, 0, 0 }

// left is the number of bits at hand. It is negative if more have been taken than there are.
func (in *input) left() int { return 8*in.size - in.bit }

// await reads until so many bits are at hand, and reports whether they are.
func (in *input) await(bits int) bool {
	for in.left() < bits && in.err == nil {
		in.size, in.bit = copy(in.buffer[:], in.buffer[in.bit/8:in.size]), in.bit%8
		var n int
		n, in.err = in.source.Read(in.buffer[in.size:inputBytes])
		in.size += n
	}
	return in.left() >= bits
}

// peek returns the next 56 bits or more, whether they are at hand or not.
func (in *input) peek() uint64 {
	return binary.LittleEndian.Uint64(in.buffer[in.bit/8:]) >> (in.bit % 8)
}

// take returns the next bits as a number.
func (in *input) take(bits int) (int, error) {
	if !in.await(bits) {
		return 0, unexpected(in.err)
	}
	value := in.peek() & (1<<bits - 1)
	in.bit += bits
	return int(value), nil
}

// Read starts at the next whole byte.
func (in *input) Read(p []byte) (int, error) {
	if in.bit += -in.bit & 7; len(p) > 0 && !in.await(8) {
		return 0, in.err
	}
	n := copy(p, in.buffer[in.bit/8:in.size])
	in.bit += 8 * n
	return n, nil
}

// ReadByte keeps package gzip from reading ahead.
func (in *input) ReadByte() (byte, error) {
	var one [1]byte
	_, err := in.Read(one[:])
	return one[0], err
}
