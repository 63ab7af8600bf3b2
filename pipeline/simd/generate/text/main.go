// Command text writes the vector kernels for plain text.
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
	swapCase()
	positions()
	compressedPositions()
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

func swapCase() {
	TEXT("swapCaseAVX2", NOSPLIT, "func(swapped, text []byte, vectors int, first uint32)")
	Pragma("noescape")
	swapped, text := pointer("swapped"), pointer("text")
	low, width, caseBit := splat(Load(Param("first"), GP32())), splatConstant('Z'-'A'), splatConstant('a'-'A')
	repeat(Load(Param("vectors"), GP64()), func() {
		bytes, changing := YMM(), YMM()
		VMOVDQU(Mem{Base: text}, bytes)
		VMOVDQA(bytes, changing)
		inRange(changing, low, width)
		VPAND(caseBit, changing, changing)
		VPXOR(changing, bytes, bytes)
		VMOVDQU(bytes, Mem{Base: swapped})
		ADDQ(Imm(32), text)
		ADDQ(Imm(32), swapped)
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

// compressedPositions has AVX-512 gather the numbers of a mask's bits as bytes, and widens 16 of those at a time.
func compressedPositions() {
	table := GLOBL("bitNumbers", RODATA|NOPTR)
	for i := range 8 {
		DATA(8*i, U64(0x0706050403020100+0x0808080808080808*uint64(i)))
	}

	TEXT("positionsAVX512", NOSPLIT, "func(masks []uint64, positions []uint32) (count int)")
	Pragma("noescape")
	masks, out := pointer("masks"), pointer("positions")
	numbers, bases, stride, count := ZMM(), ZMM(), ZMM(), GP64()
	VMOVDQU64(table, numbers)
	VPXORD(bases, bases, bases)
	MOVL(U32(64), count.As32())
	VPBROADCASTD(count.As32(), stride)
	XORQ(count, count)
	Store(count, Return("count"))
	repeat(Load(Param("masks").Len(), GP64()), func() {
		set, chosen, found := GP64(), K(), ZMM()
		KMOVQ(Mem{Base: masks}, chosen)
		POPCNTQ(Mem{Base: masks}, set)
		VPCOMPRESSB_Z(numbers, chosen, found)
		for quarter := range 4 {
			// Masks are mostly sparse, or have the edges of about a dozen words. Neither is near these bounds.
			if quarter > 0 && quarter < 3 {
				CMPQ(set, Imm(uint64(8+24*(quarter-1))))
				JBE(LabelRef("next"))
			}
			wide := ZMM()
			VEXTRACTI32X4(Imm(uint64(quarter)), found, wide.AsX())
			VPMOVZXBD(wide.AsX(), wide)
			VPADDD(bases, wide, wide)
			VMOVDQU32(wide, Mem{Base: out, Index: count, Scale: 4, Disp: 64 * quarter})
		}
		Label("next")
		ADDQ(set, count)
		Store(count, Return("count"))
		VPADDD(stride, bases, bases)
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
