package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// utf8Stride is the number of bytes for each test for ASCII. It is long, so
// that the branch is well predicted on text with scattered accents.
const utf8Stride = 256

// pairRule matches two neighbouring bytes by three of their nibbles, each given as a set.
type pairRule struct{ firstHigh, firstLow, secondHigh uint16 }

func nibbles(from, to int) uint16 { return uint16(1<<(to+1) - 1<<from) }

// pairRules lists the pairs that UTF-8 forbids, one for each bit of a byte. The
// last is allowed, and required, after the lead of three or four bytes. This is
// the lookup method of Keiser and Lemire.
func pairRules() [8]pairRule {
	all, ascii, continuation, lead := nibbles(0, 0xf), nibbles(0, 7), nibbles(8, 0xb), nibbles(0xc, 0xf)
	return [8]pairRule{
		{lead, all, ascii | lead},                    // a character cut short
		{ascii, all, continuation},                   // a continuation with no lead
		{1 << 0xc, nibbles(0, 1), continuation},      // two bytes where one would do
		{1 << 0xe, 1 << 0, nibbles(8, 9)},            // three where two would do
		{1 << 0xe, 1 << 0xd, nibbles(0xa, 0xb)},      // a surrogate
		{1 << 0xf, nibbles(4, 0xf), nibbles(9, 0xb)}, // past U+10FFFF
		{1 << 0xf, 1<<0 | nibbles(5, 0xf), 1 << 8},   // four where three would do, or past U+10FFFF
		{continuation, all, continuation},
	}
}

// utf8Kernel holds the registers that live as long as the loop.
type utf8Kernel struct {
	firstHigh, firstLow, secondHigh    reg.VecVirtual
	nibble, highBit, toThird, toFourth reg.VecVirtual
	previous, faults                   reg.VecVirtual
}

func validUTF8() {
	build.TEXT("validUTF8AVX2", build.NOSPLIT, "func(text *byte, strides int) bool")
	text, strides := build.Load(build.Param("text"), build.GP64()), build.Load(build.Param("strides"), build.GP64())
	k := newUTF8Kernel()

	build.Label("stride")
	union := build.YMM()
	build.VMOVDQA(k.previous, union)
	for at := 0; at < utf8Stride; at += 32 {
		build.VPOR(operand.Mem{Base: text, Disp: at}, union, union)
	}
	// When all is ASCII, previous need not move on: one ASCII vector is as good as another.
	build.VPTEST(k.highBit, union)
	build.JZ(operand.LabelRef("next"))
	for at := 0; at < utf8Stride; at += 32 {
		k.check(operand.Mem{Base: text, Disp: at})
	}

	build.Label("next")
	build.ADDQ(operand.U32(utf8Stride), text)
	build.DECQ(strides)
	build.JNZ(operand.LabelRef("stride"))
	valid := build.GP8()
	build.VPTEST(k.faults, k.faults)
	build.SETEQ(valid)
	build.Store(valid, build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()
}

func newUTF8Kernel() *utf8Kernel {
	var firstHigh, firstLow, secondHigh [16]byte
	for bit, rule := range pairRules() {
		for nibble := range 16 {
			firstHigh[nibble] |= byte(rule.firstHigh >> nibble & 1 << bit)
			firstLow[nibble] |= byte(rule.firstLow >> nibble & 1 << bit)
			secondHigh[nibble] |= byte(rule.secondHigh >> nibble & 1 << bit)
		}
	}
	return &utf8Kernel{
		firstHigh: table("utf8FirstHigh", firstHigh), firstLow: table("utf8FirstLow", firstLow),
		secondHigh: table("utf8SecondHigh", secondHigh),
		nibble:     repeated(0x0f), highBit: repeated(0x80), toThird: repeated(0xe0 - 0x80), toFourth: repeated(0xf0 - 0x80),
		previous: repeated(0), faults: repeated(0),
	}
}

// check adds the faults of the pairs that end in one vector.
func (k *utf8Kernel) check(source operand.Mem) {
	current, straddle := build.YMM(), build.YMM()
	build.VMOVDQU(source, current)
	build.VPERM2I128(operand.Imm(0x21), current, k.previous, straddle)
	build.VMOVDQA(current, k.previous)
	back := func(bytes uint64) reg.VecVirtual {
		shifted := build.YMM()
		build.VPALIGNR(operand.Imm(16-bytes), straddle, current, shifted)
		return shifted
	}

	first := back(1)
	matches := k.lookUp(k.firstLow, first, 0)
	build.VPAND(k.lookUp(k.firstHigh, first, 4), matches, matches)
	build.VPAND(k.lookUp(k.secondHigh, current, 4), matches, matches)

	// The high bit survives the subtraction where a lead asks for a third or a fourth byte.
	third, fourth := back(2), back(3)
	build.VPSUBUSB(k.toThird, third, third)
	build.VPSUBUSB(k.toFourth, fourth, fourth)
	build.VPOR(fourth, third, third)
	build.VPAND(k.highBit, third, third)
	build.VPXOR(third, matches, matches)
	build.VPOR(matches, k.faults, k.faults)
}

// lookUp returns the entries for the nibble of each byte that starts at the given bit.
func (k *utf8Kernel) lookUp(entries, bytes reg.VecVirtual, bit uint64) reg.VecVirtual {
	result := build.YMM()
	if bit > 0 {
		build.VPSRLW(operand.Imm(bit), bytes, result)
		bytes = result
	}
	build.VPAND(k.nibble, bytes, result)
	build.VPSHUFB(result, entries, result)
	return result
}
