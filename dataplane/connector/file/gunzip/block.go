package gunzip

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

const mostSymbols, mostDistances = 286, 30

var errCorrupt = errors.New("gzip: invalid compressed data")

// beginBlock reads the head of a block, which says how its text is written.
func (r *Reader) beginBlock() error {
	const stored, fixedCodes, ownCodes = 0, 1, 2
	if r.lastBlock {
		return r.endMember()
	}
	head, err := r.in.take(3)
	if err != nil {
		return err
	}
	switch r.lastBlock, r.next = head&1 != 0, r.decode; head >> 1 {
	case stored:
		return r.beginStored()
	case fixedCodes:
		run := func(size uint8, count int) []uint8 { return bytes.Repeat([]uint8{size}, count) }
		return r.useCodes(slices.Concat(run(8, 144), run(9, 112), run(7, 24), run(8, 8)), run(5, 32))
	case ownCodes:
		return r.readCodes()
	default:
		return errCorrupt
	}
}

func (r *Reader) beginStored() error {
	var head [4]byte
	if _, err := io.ReadFull(&r.in, head[:]); err != nil {
		return unexpected(err)
	}
	size := binary.LittleEndian.Uint16(head[:])
	if size != ^binary.LittleEndian.Uint16(head[2:]) {
		return errCorrupt
	}
	r.stored, r.next = int(size), r.copyStored
	return nil
}

func (r *Reader) copyStored() error {
	n, err := r.in.Read(r.window[r.end:min(r.end+r.stored, windowBytes)])
	r.end += n
	if r.stored -= n; r.stored == 0 {
		r.next = r.beginBlock
	}
	return unexpected(err)
}

func (r *Reader) useCodes(symbols, distances []uint8) error {
	if !r.symbols.build(symbols, symbolMeaning) || !r.distances.build(distances, distanceMeaning) {
		return errCorrupt
	}
	return nil
}

// readCodes reads the sizes of the words of a block's two codes, which are written in a third.
func (r *Reader) readCodes() error {
	counts, err := r.in.take(5 + 5 + 4)
	if err != nil {
		return err
	}
	symbols, distances, third := 257+counts&31, 1+counts>>5&31, 4+counts>>10
	var sizes [mostSymbols + mostDistances]uint8
	order := [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	for _, symbol := range order[:third] {
		size, err := r.in.take(3)
		if err != nil {
			return err
		}
		sizes[symbol] = uint8(size)
	}
	if symbols > mostSymbols || distances > mostDistances || !r.symbols.build(sizes[:len(order)], symbolMeaning) {
		return errCorrupt
	}
	if err := r.readSizes(sizes[:symbols+distances]); err != nil {
		return err
	}
	return r.useCodes(sizes[:symbols], sizes[symbols:symbols+distances])
}

// readSizes reads by the code in r.symbols. Its symbols past longestWord repeat the last size, or zero.
func (r *Reader) readSizes(sizes []uint8) error {
	const longestSizeWord, again = 7, longestWord + 1
	repeats := [...]struct{ least, extraBits int }{{3, 2}, {3, 3}, {11, 7}}
	for at := 0; at < len(sizes); {
		r.in.await(longestSizeWord)
		found := r.symbols.first(r.in.peek())
		if _, err := r.in.take(int(found.size())); err != nil {
			return err
		}
		symbol := uint8(found >> 16)
		if found&invalid != 0 || symbol == again && at == 0 {
			return errCorrupt
		}
		if symbol < again {
			sizes[at], at = symbol, at+1
			continue
		}
		extra, err := r.in.take(repeats[symbol-again].extraBits)
		if err != nil {
			return err
		}
		end := at + repeats[symbol-again].least + extra
		if end > len(sizes) {
			return errCorrupt
		}
		for ; at < end; at++ {
			if sizes[at] = 0; symbol == again {
				sizes[at] = sizes[at-1]
			}
		}
	}
	return nil
}
