// Command text writes the AVX2 kernels for plain text.
package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	matchRange()
	lowerASCII()
	positions()
	countCharacters()
	Generate()
}

func pointer(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// splat fills a vector with the low byte of a register.
func splat(value reg.Register) reg.VecVirtual {
	vector := YMM()
	VMOVD(value, vector.AsX())
	VPBROADCASTB(vector.AsX(), vector)
	return vector
}

func splatConstant(value uint32) reg.VecVirtual {
	scalar := GP32()
	MOVL(U32(value), scalar)
	return splat(scalar)
}

// inRange sets each byte of bytes to all ones if it is within width above low.
func inRange(bytes, low, width reg.VecVirtual) {
	clamped := YMM()
	VPSUBB(low, bytes, bytes)
	VPMINUB(width, bytes, clamped)
	VPCMPEQB(clamped, bytes, bytes)
}

// repeat runs body count times.
func repeat(count reg.Register, body func()) {
	TESTQ(count, count)
	JZ(LabelRef("done"))
	Label("loop")
	body()
	DECQ(count)
	JNZ(LabelRef("loop"))
	Label("done")
	VZEROUPPER()
	RET()
}

func matchRange() {
	TEXT("matchAVX2", NOSPLIT, "func(text []byte, masks []uint64, fold, low, width uint32)")
	Pragma("noescape")
	text, masks := pointer("text"), pointer("masks")
	fold, low, width := splat(Load(Param("fold"), GP32())), splat(Load(Param("low"), GP32())), splat(Load(Param("width"), GP32()))
	repeat(Load(Param("masks").Len(), GP64()), func() {
		for half := range 2 {
			bytes, mask := YMM(), GP32()
			VPOR(Mem{Base: text, Disp: 32 * half}, fold, bytes)
			inRange(bytes, low, width)
			VPMOVMSKB(bytes, mask)
			MOVL(mask, Mem{Base: masks, Disp: 4 * half})
		}
		ADDQ(Imm(64), text)
		ADDQ(Imm(8), masks)
	})
}

func lowerASCII() {
	TEXT("lowerAVX2", NOSPLIT, "func(lowered, text []byte, vectors int)")
	Pragma("noescape")
	lowered, text := pointer("lowered"), pointer("text")
	low, width, caseBit := splatConstant('A'), splatConstant('Z'-'A'), splatConstant('a'-'A')
	repeat(Load(Param("vectors"), GP64()), func() {
		bytes, upper := YMM(), YMM()
		VMOVDQU(Mem{Base: text}, bytes)
		VMOVDQA(bytes, upper)
		inRange(upper, low, width)
		VPAND(caseBit, upper, upper)
		VPOR(upper, bytes, bytes)
		VMOVDQU(bytes, Mem{Base: lowered})
		ADDQ(Imm(32), text)
		ADDQ(Imm(32), lowered)
	})
}

// positions picks the bits of a sparse mask one by one, and looks a dense one up
// a byte at a time. Neither way has a branch that depends on where the bits are.
func positions() {
	const sparse = 4
	table := GLOBL("bitsOfByte", RODATA|NOPTR)
	for value := range 256 {
		var packed uint64
		for rest, n := uint8(value), 0; rest != 0; rest, n = rest&(rest-1), n+1 {
			packed |= uint64(bits.TrailingZeros8(rest)) << (8 * n)
		}
		DATA(8*value, U64(packed))
	}

	TEXT("positionsAVX2", NOSPLIT, "func(masks []uint64, positions []uint32) (count int)")
	Pragma("noescape")
	masks, out := pointer("masks"), pointer("positions")
	lookup, count, base, eights := GP64(), GP64(), GP32(), YMM()
	LEAQ(table, lookup)
	MOVL(U32(8), base)
	VMOVD(base, eights.AsX())
	VPBROADCASTD(eights.AsX(), eights)
	XORQ(count, count)
	XORL(base, base)
	Store(count, Return("count"))
	repeat(Load(Param("masks").Len(), GP64()), func() {
		mask, set := GP64(), GP64()
		MOVQ(Mem{Base: masks}, mask)
		POPCNTQ(mask, set)
		CMPQ(set, Imm(sparse))
		JA(LabelRef("dense"))
		for i := range sparse {
			position := GP64()
			TZCNTQ(mask, position)
			BLSRQ(mask, mask)
			ADDL(base, position.As32())
			MOVL(position.As32(), Mem{Base: out, Index: count, Scale: 4, Disp: 4 * i})
		}
		ADDQ(set, count)
		JMP(LabelRef("next"))

		Label("dense")
		bases := YMM()
		VMOVD(base, bases.AsX())
		VPBROADCASTD(bases.AsX(), bases)
		for i := range 8 {
			value, found := GP64(), YMM()
			MOVBQZX(Mem{Base: masks, Disp: i}, value)
			VPMOVZXBD(Mem{Base: lookup, Index: value, Scale: 8}, found)
			VPADDD(bases, found, found)
			VMOVDQU(found, Mem{Base: out, Index: count, Scale: 4})
			POPCNTQ(value, value)
			ADDQ(value, count)
			VPADDD(eights, bases, bases)
		}

		Label("next")
		Store(count, Return("count"))
		ADDL(Imm(64), base)
		ADDQ(Imm(8), masks)
	})
}

// countCharacters counts the bytes that start a character, which as signed numbers are above -65.
func countCharacters() {
	TEXT("charactersAVX2", NOSPLIT, "func(counts []int64, text []byte, bounds []uint32)")
	Pragma("noescape")
	counts, text, bounds := pointer("counts"), pointer("text"), pointer("bounds")
	lastContinuation := splatConstant(0xbf)
	repeat(Load(Param("counts").Len(), GP64()), func() {
		at, left, total, starts, mask := GP64(), GP64(), GP64(), YMM(), GP64()
		MOVL(Mem{Base: bounds}, at.As32())
		MOVL(Mem{Base: bounds, Disp: 4}, left.As32())
		XORL(total.As32(), total.As32())
		SUBQ(at, left)
		Label("vector")
		VMOVDQU(Mem{Base: text, Index: at, Scale: 1}, starts)
		VPCMPGTB(lastContinuation, starts, starts)
		VPMOVMSKB(starts, mask.As32())
		CMPQ(left, Imm(32))
		JBE(LabelRef("tail"))
		POPCNTQ(mask, mask)
		ADDQ(mask, total)
		ADDQ(Imm(32), at)
		SUBQ(Imm(32), left)
		JMP(LabelRef("vector"))
		Label("tail")
		BZHIQ(left, mask, mask)
		POPCNTQ(mask, mask)
		ADDQ(mask, total)
		MOVQ(total, Mem{Base: counts})
		ADDQ(Imm(8), bounds)
		ADDQ(Imm(8), counts)
	})
}
