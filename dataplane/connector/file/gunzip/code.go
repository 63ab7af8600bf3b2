package gunzip

import "math/bits"

// A code word has at most longestWord bits. The first look in a table takes firstBits of them, and a second the rest.
const longestWord, firstBits, secondBits = 15, 11, longestWord - firstBits

// entry is what a code word means. From the lowest bit up:
//
//	8 bits   the size of the word, and of the extra bits that follow it and add to its value
//	4 bits   the size of the word alone
//	4 bits   its kind, which is none of those below for a length or a distance
//	16 bits  its value
type entry uint32

const (
	literal entry = 1 << (12 + iota)
	endOfBlock
	// longWord says that the word goes on, in the table that starts at its value.
	longWord
	invalid
)

func newEntry(kind entry, value, extraBits int) entry { return entry(value<<16|extraBits) | kind }

func (e entry) size() uint { return uint(e & 63) }

// valueIn adds the extra bits, given the input from the start of the word.
func (e entry) valueIn(input uint64) int { return int(e>>16) + int(input&(1<<e.size()-1)>>(e>>8&15)) }

// code is a Huffman code as a table, which the next bits of input index. There is room for a second table for each symbol.
type code [1 << 13]entry

// first looks up a word, or its start.
func (c *code) first(input uint64) entry { return c[input%(1<<firstBits)] }

// second looks up the rest of a long word.
func (c *code) second(first entry, input uint64) entry {
	return c[(uint64(first>>16)+input>>firstBits%(1<<secondBits))%uint64(len(c))]
}

// build makes the code whose words have the given sizes, and reports whether there is one.
func (c *code) build(sizes []uint8, meaning func(symbol int) entry) bool {
	var counts, words [longestWord + 1]int
	for _, size := range sizes {
		counts[size]++
	}
	used := 0
	for size := 1; size <= longestWord; size++ {
		words[size] = 2 * used
		used = words[size] + counts[size]
	}
	if used != 1<<longestWord {
		// Only a code with no word, or with one of one bit, may leave some input without meaning.
		if len(sizes)-counts[0] != counts[1] || counts[1] > 1 {
			return false
		}
		fill(c[:1<<firstBits], 0, 0, invalid|1)
	}
	// Long words are the highest numbers, so their second tables can be numbered from the top.
	for symbol, size := range sizes {
		if size == 0 {
			continue
		}
		word, found := words[size], meaning(symbol)+entry(size)<<8+entry(size)
		words[size]++
		reversed := int(bits.Reverse16(uint16(word)) >> (16 - size))
		if size <= firstBits {
			fill(c[:1<<firstBits], reversed, size, found)
			continue
		}
		second := 1<<firstBits + (1<<firstBits-1-word>>(size-firstBits))<<secondBits
		c[reversed%(1<<firstBits)] = newEntry(longWord, second, 0)
		fill(c[second:second+1<<secondBits], reversed>>firstBits, size-firstBits, found)
	}
	return true
}

// fill sets each entry whose index starts with a word.
func fill(table []entry, word int, size uint8, found entry) {
	for ; word < len(table); word += 1 << size {
		table[word] = found
	}
}

// symbolMeaning is that of the first code of a block: a byte, the end, or the length of a match.
func symbolMeaning(symbol int) entry {
	const end, longest, shortestMatch, longestMatch = 256, 285, 3, 258
	switch rank := symbol - end - 1; {
	case symbol < end:
		return newEntry(literal, symbol, 0)
	case symbol == end:
		return endOfBlock
	case symbol == longest:
		return newEntry(0, longestMatch, 0)
	case symbol > longest:
		return invalid
	default:
		return doubling(rank, 4, shortestMatch)
	}
}

func distanceMeaning(symbol int) entry {
	if symbol >= mostDistances {
		return invalid
	}
	return doubling(symbol, 2, 1)
}

// doubling is the scale of lengths and distances, on which each group of symbols after the second has an extra bit more.
func doubling(rank, group, least int) entry {
	if rank < group {
		return newEntry(0, least+rank, 0)
	}
	extraBits := rank/group - 1
	return newEntry(0, least+(group+rank%group)<<extraBits, extraBits)
}
