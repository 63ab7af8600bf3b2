package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Each string is one bit of a byte's class. Its characters share their high
// nibble, or form a grid, so that one lookup for each nibble finds them exactly.
const (
	escapeClasses = 0x0f
	hexClasses    = 0x30
)

func classes() []string { return []string{`"/`, `\`, "bfn", "rt", "0123456789", "abcdefABCDEF"} }

// kernel holds the registers that live as long as the loop.
type kernel struct {
	text                          reg.Register
	nibble, lowTable, highTable   reg.VecVirtual
	quote, backslash, lastControl reg.VecVirtual
	letterU, escapes, hex, zero   reg.VecVirtual
}

func markJSON() {
	build.TEXT("markJSONAVX2", build.NOSPLIT, "func(text *byte, blocks int, stops, ends *byte) (escaped bool)")
	k := newKernel()
	blocks := build.Load(build.Param("blocks"), build.GP64())
	stops, ends := build.Load(build.Param("stops"), build.GP64()), build.Load(build.Param("ends"), build.GP64())
	carry, block := build.GP64(), build.GP64()
	build.XORQ(carry, carry)
	build.XORQ(block, block)

	build.Label("block")
	marks := k.mask(0, k.isQuoteOrControl)
	backslashes := k.mask(0, equals(k.backslash))
	build.MOVQ(or(marks, backslashes), operand.Mem{Base: stops, Index: block, Scale: 8})
	or(backslashes, carry)
	build.JNZ(operand.LabelRef("escapes"))

	build.Label("store")
	build.MOVQ(marks, operand.Mem{Base: ends, Index: block, Scale: 8})
	build.ADDQ(operand.Imm(64), k.text)
	build.INCQ(block)
	build.CMPQ(block, blocks)
	build.JB(operand.LabelRef("block"))
	build.Store(carry.As8(), build.ReturnIndex(0))
	build.VZEROUPPER()
	build.RET()

	build.Label("escapes")
	k.applyEscapes(marks, escapedBytes(backslashes, carry))
	build.JMP(operand.LabelRef("store"))
}

func newKernel() *kernel {
	var low, high [16]byte
	for bit, class := range classes() {
		for _, c := range class {
			low[c&0xf] |= 1 << bit
			high[c>>4] |= 1 << bit
		}
	}
	return &kernel{
		text:   build.Load(build.Param("text"), build.GP64()),
		nibble: repeated(0x0f), lowTable: table("jsonLow", low), highTable: table("jsonHigh", high),
		quote: repeated('"'), backslash: repeated('\\'), lastControl: repeated(0x1f),
		letterU: repeated('u'), escapes: repeated(escapeClasses), hex: repeated(hexClasses), zero: repeated(0),
	}
}

// escapedBytes returns the bytes that a backslash escapes. carry says whether
// the block's first byte is one, and is updated for the next block.
func escapedBytes(backslashes, carry reg.GPVirtual) reg.GPVirtual {
	// Subtracting a run's first bit ripples through the run, and flips the
	// alternating pattern exactly when the run starts at an even position.
	runs, odd, flips := andNot(backslashes, carry), build.GP64(), build.GP64()
	build.MOVQ(operand.U64(0xaaaaaaaaaaaaaaaa), odd)
	build.LEAQ(operand.Mem{Base: runs, Index: runs, Scale: 1}, flips)
	build.ORQ(odd, flips)
	build.SUBQ(runs, flips)
	build.XORQ(odd, flips)
	escaped := or(backslashes, carry)
	build.XORQ(flips, escaped)
	build.MOVQ(flips, carry)
	build.ANDQ(backslashes, carry)
	build.SHRQ(operand.Imm(63), carry)
	return escaped
}

// applyEscapes unmarks the escaped bytes, except those that make no valid escape.
func (k *kernel) applyEscapes(marks, escaped reg.GPVirtual) {
	build.ANDNQ(marks, escaped, marks)
	unusual := andNot(escaped, k.mask(0, k.inClass(k.escapes)))
	build.JZ(operand.LabelRef("store"))

	// A u needs four hexadecimal digits after it, which may lie in the next block.
	valid := k.mask(0, equals(k.letterU))
	here, ahead := k.mask(0, k.inClass(k.hex)), k.mask(4, k.inClass(k.hex))
	build.ANDQ(ahead, valid)
	for digit := uint64(1); digit < 4; digit++ {
		near, far := duplicate(here), duplicate(ahead)
		build.SHRQ(operand.Imm(digit), near)
		build.SHLQ(operand.Imm(4-digit), far)
		build.ANDQ(or(near, far), valid)
	}
	build.ORQ(andNot(unusual, valid), marks)
}

// test sets each byte of its result to all ones or to zero.
type test func(bytes reg.VecVirtual) reg.VecVirtual

// mask returns a bit for each of the 64 bytes at offset from the block.
func (k *kernel) mask(offset int, holds test) reg.GPVirtual {
	halves := []reg.GPVirtual{build.GP64(), build.GP64()}
	for i, half := range halves {
		bytes := build.YMM()
		build.VMOVDQU(operand.Mem{Base: k.text, Disp: offset + 32*i}, bytes)
		build.VPMOVMSKB(holds(bytes), half.As32())
	}
	build.SHLQ(operand.Imm(32), halves[1])
	build.ORQ(halves[1], halves[0])
	return halves[0]
}

func equals(want reg.VecVirtual) test {
	return func(bytes reg.VecVirtual) reg.VecVirtual {
		build.VPCMPEQB(want, bytes, bytes)
		return bytes
	}
}

func (k *kernel) isQuoteOrControl(bytes reg.VecVirtual) reg.VecVirtual {
	controls := build.YMM()
	build.VPMINUB(k.lastControl, bytes, controls)
	build.VPCMPEQB(bytes, controls, controls)
	build.VPOR(equals(k.quote)(bytes), controls, controls)
	return controls
}

func (k *kernel) inClass(wanted reg.VecVirtual) test {
	return func(bytes reg.VecVirtual) reg.VecVirtual {
		high := build.YMM()
		build.VPSRLW(operand.Imm(4), bytes, high)
		build.VPAND(k.nibble, high, high)
		build.VPSHUFB(high, k.highTable, high)
		build.VPSHUFB(bytes, k.lowTable, bytes)
		build.VPAND(high, bytes, bytes)
		build.VPAND(wanted, bytes, bytes)
		build.VPCMPGTB(k.zero, bytes, bytes)
		return bytes
	}
}

func duplicate(x reg.GPVirtual) reg.GPVirtual {
	result := build.GP64()
	build.MOVQ(x, result)
	return result
}

// or returns x | y, and sets the zero flag by it.
func or(x, y reg.GPVirtual) reg.GPVirtual {
	result := duplicate(x)
	build.ORQ(y, result)
	return result
}

// andNot returns x &^ y, and sets the zero flag by it.
func andNot(x, y reg.GPVirtual) reg.GPVirtual {
	result := build.GP64()
	build.ANDNQ(x, y, result)
	return result
}
