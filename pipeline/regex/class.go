package regex

import (
	"iter"
	"math/bits"
	"regexp/syntax"
	"unicode"
	"unicode/utf8"
)

const (
	// firstLead is the least byte that starts a character beyond ASCII.
	firstLead = 0xc0
	// threeBytes is the least character that takes three bytes.
	threeBytes = 0x800
)

// filter has every character of some set, and maybe others: those beyond ASCII are told apart only by their last byte.
type filter [4]uint64

func everything() filter { return filter{^uint64(0), ^uint64(0), 0, ^uint64(0)} }

func (f *filter) add(key byte) { f[key/64] |= 1 << (key % 64) }

func (f *filter) has(key byte) bool { return f[key/64]>>(key%64)&1 != 0 }

func (f *filter) hasWide() bool { return f[firstLead/64] != 0 }

func (f filter) or(g filter) filter {
	return filter{f[0] | g[0], f[1] | g[1], f[2] | g[2], f[3] | g[3]}
}

// admits is true at the end of a line, and false in the middle of a character.
func (f *filter) admits(line []byte, at int) bool {
	if at >= len(line) {
		return true
	}
	key := line[at]
	if key >= firstLead {
		key = firstLead | line[min(at+bits.LeadingZeros8(^key), len(line))-1]
	}
	return f.has(key)
}

// class is the characters that one step takes.
type class struct {
	inst   syntax.Inst
	filter filter
	// bytes holds its ASCII characters, and every other byte if it has all the characters beyond ASCII.
	bytes [256]bool
	// short has a bit for each of its characters below threeBytes.
	short [threeBytes / 64]uint64
}

func newClass(inst syntax.Inst) *class {
	c := &class{inst: inst}
	for low, high := range rangesOf(inst) {
		for character := low; character <= min(high, threeBytes-1); character++ {
			c.short[character/64] |= 1 << (character % 64)
		}
		for character := low; character <= min(high, utf8.RuneSelf-1); character++ {
			c.filter.add(byte(character))
			c.bytes[character] = true
		}
		low = max(low, utf8.RuneSelf)
		for character := low; character <= min(high, low+63); character++ {
			c.filter.add(firstLead | byte(character))
		}
		for b := utf8.RuneSelf; b < len(c.bytes) && low == utf8.RuneSelf && high == unicode.MaxRune; b++ {
			c.bytes[b] = true
		}
	}
	return c
}

// rangesOf yields the first and the last character of each range that an instruction takes.
func rangesOf(inst syntax.Inst) iter.Seq2[rune, rune] {
	return func(yield func(low, high rune) bool) {
		if len(inst.Rune) != 1 {
			for i := 0; i < len(inst.Rune) && yield(inst.Rune[i], inst.Rune[i+1]); {
				i += 2
			}
			return
		}
		for character := inst.Rune[0]; yield(character, character) && syntax.Flags(inst.Arg)&syntax.FoldCase != 0; {
			if character = unicode.SimpleFold(character); character == inst.Rune[0] {
				return
			}
		}
	}
}

// takeWide steps over a character beyond ASCII, if the class has it.
func (c *class) takeWide(line []byte, at int) (int, bool) {
	if at == len(line) || line[at] < utf8.RuneSelf || !c.filter.hasWide() {
		return at, false
	}
	character, size := utf8.DecodeRune(line[at:])
	if character < threeBytes && c.short[character/64]>>(character%64)&1 != 0 ||
		character >= threeBytes && c.inst.MatchRune(character) {
		return at + size, true
	}
	return at, false
}

// takeAll steps over as many characters of the class as there are.
func (c *class) takeAll(line []byte, at int) int {
	for more := true; more; {
		at, more = c.takeWide(line, at+runLength(line[at:], &c.bytes))
	}
	return at
}

func runLength(text []byte, accepts *[256]bool) int {
	for i, c := range text {
		if !accepts[c] {
			return i
		}
	}
	return len(text)
}
