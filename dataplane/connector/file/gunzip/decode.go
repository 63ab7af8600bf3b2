package gunzip

import "encoding/binary"

// decode unpacks some of a compressed block.
func (r *Reader) decode() error {
	// Far from the end of the input, no symbol needs a test of whether it is all there.
	const safeBytes = 24
	start, bit := r.end, r.in.bit
	var stop entry
	if r.in.left() > 8*(safeBytes+8) {
		stop = r.decodeUntil(r.in.size-safeBytes, windowBytes)
	} else if stop = r.decodeUntil(len(r.in.buffer), r.end+1); r.in.left() < 0 {
		if r.end, r.in.bit = start, bit; !r.in.await(r.in.left() + 1) {
			return unexpected(r.in.err)
		}
		return nil
	}
	if stop&invalid != 0 {
		return errCorrupt
	}
	if stop&endOfBlock != 0 {
		r.next = r.beginBlock
	}
	return nil
}

// decodeUntil goes on until it has loaded or written so many bytes. It returns the entry that stopped it sooner, if any.
func (r *Reader) decodeUntil(loadLimit, writeLimit int) (stop entry) {
	// input holds the next count bits, which end where the byte at loaded starts.
	loaded, end := r.in.bit/8+7, r.end
	input, count := r.in.peek(), uint(56-r.in.bit%8)
	for loaded < loadLimit && end < writeLimit {
		// That leaves 56 bits or more, of which a length and a distance take at most 48.
		input |= binary.LittleEndian.Uint64(r.in.buffer[loaded:loaded+8]) << (count % 64)
		loaded, count = loaded+int(7-count/8), count|56

		symbol := r.symbols.first(input)
		if symbol&longWord != 0 {
			symbol = r.symbols.second(symbol, input)
		}
		if symbol&literal != 0 {
			r.window[end], end = byte(symbol>>16), end+1
			input, count = input>>symbol.size(), count-symbol.size()
			continue
		}
		length := symbol.valueIn(input)
		input, count = input>>symbol.size(), count-symbol.size()
		if symbol&(endOfBlock|invalid) != 0 {
			stop = symbol
			break
		}

		symbol = r.distances.first(input)
		if symbol&longWord != 0 {
			symbol = r.distances.second(symbol, input)
		}
		from := end - symbol.valueIn(input)
		input, count = input>>symbol.size(), count-symbol.size()
		if symbol&invalid != 0 || from < 0 {
			stop = invalid
			break
		}
		end = r.repeat(from, end, end+length)
	}
	r.in.bit, r.end = 8*loaded-int(count), end
	return stop
}

// repeat copies earlier text up to end, which it returns, and may write a little more. The copy may overlap its source.
func (r *Reader) repeat(from, to, end int) int {
	const stride = 16
	if to-from < stride {
		for ; to < end; from, to = from+1, to+1 {
			r.window[to] = r.window[from]
		}
	}
	for ; to < end; from, to = from+stride, to+stride {
		*(*[stride]byte)(r.window[to : to+stride]) = [stride]byte(r.window[from : from+stride])
	}
	return end
}
