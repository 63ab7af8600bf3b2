// Command table writes the AVX2 kernels that pack short strings and look them up.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	packShort()
	lookUp()
	Generate()
}

func pointer(name string) reg.Register { return Load(Param(name).Base(), GP64()) }

// eachRow runs body for the rows from 0 to count, which is not 0.
func eachRow(name string, count reg.Register, body func(row reg.Register)) {
	row := GP64()
	XORQ(row, row)
	Label(name)
	body(row)
	INCQ(row)
	CMPQ(row, count)
	JB(LabelRef(name))
}

// packShort keeps a string's bytes with one table row and adds its length with the next.
func packShort() {
	const long = 16
	table := GLOBL("packMasks", RODATA|NOPTR)
	for length := range long + 1 {
		kept := length % long
		DATA(32*length, U64(1<<(8*min(kept, 8))-1))
		DATA(32*length+8, U64(1<<(8*max(kept-8, 0))-1))
		DATA(32*length+16, U64(0))
		DATA(32*length+24, U64(length<<56))
	}

	TEXT("packAVX2", NOSPLIT, "func(packed []uint64, text []byte, bounds []uint32, rows int)")
	Pragma("noescape")
	packed, text, bounds := pointer("packed"), pointer("text"), pointer("bounds")
	lookup, longest := GP64(), GP64()
	LEAQ(table, lookup)
	MOVQ(U32(long), longest)
	eachRow("pack", Load(Param("rows"), GP64()), func(row reg.Register) {
		start, length, bytes := GP64(), GP64(), XMM()
		MOVL(Mem{Base: bounds, Index: row, Scale: 8}, start.As32())
		MOVL(Mem{Base: bounds, Index: row, Scale: 8, Disp: 4}, length.As32())
		SUBQ(start, length)
		CMPQ(length, longest)
		CMOVQHI(longest, length)
		SHLQ(Imm(5), length)
		VMOVDQU(Mem{Base: text, Index: start, Scale: 1}, bytes)
		VPAND(Mem{Base: lookup, Index: length, Scale: 1}, bytes, bytes)
		VPOR(Mem{Base: lookup, Index: length, Scale: 1, Disp: 16}, bytes, bytes)
		VMOVDQU(bytes, Mem{Base: packed})
		ADDQ(Imm(16), packed)
	})
	RET()
}

// lookUp makes three passes, each of which prefetches what the next will load.
func lookUp() {
	TEXT("lookUpAVX2", NOSPLIT,
		"func(wanted, keys []uint64, slots, ids, missed []uint32, seedLow, seedHigh uint64) (misses int)")
	Pragma("noescape")
	slots, ids, rows := pointer("slots"), pointer("ids"), Load(Param("ids").Len(), GP64())

	wanted, mask := pointer("wanted"), Load(Param("slots").Len(), GP64())
	seedLow, seedHigh := Load(Param("seedLow"), GP64()), Load(Param("seedHigh"), GP64())
	DECQ(mask)
	eachRow("hash", rows, func(row reg.Register) {
		high, low := GP64(), GP64()
		MOVQ(Mem{Base: wanted}, reg.RDX)
		MOVQ(Mem{Base: wanted, Disp: 8}, high)
		XORQ(seedLow, reg.RDX)
		XORQ(seedHigh, high)
		MULXQ(high, low, high)
		XORQ(high, low)
		ANDQ(mask, low)
		PREFETCHT0(Mem{Base: slots, Index: low, Scale: 4})
		MOVL(low.As32(), Mem{Base: ids, Index: row, Scale: 4})
		ADDQ(Imm(16), wanted)
	})

	keys := pointer("keys")
	eachRow("load", rows, func(row reg.Register) {
		position := GP64()
		MOVL(Mem{Base: ids, Index: row, Scale: 4}, position.As32())
		MOVL(Mem{Base: slots, Index: position, Scale: 4}, position.As32())
		MOVL(position.As32(), Mem{Base: ids, Index: row, Scale: 4})
		ADDQ(position, position)
		PREFETCHT0(Mem{Base: keys, Index: position, Scale: 8})
	})

	wanted, missed, misses, flag := pointer("wanted"), pointer("missed"), GP64(), GP64()
	XORQ(misses, misses)
	XORQ(flag, flag)
	eachRow("compare", rows, func(row reg.Register) {
		position, id, difference := GP64(), GP32(), XMM()
		MOVL(Mem{Base: ids, Index: row, Scale: 4}, position.As32())
		LEAL(Mem{Base: position, Disp: -1}, id)
		MOVL(id, Mem{Base: ids, Index: row, Scale: 4})
		ADDQ(position, position)
		VMOVDQU(Mem{Base: wanted}, difference)
		VPXOR(Mem{Base: keys, Index: position, Scale: 8}, difference, difference)
		MOVL(row.(reg.GPVirtual).As32(), Mem{Base: missed, Index: misses, Scale: 4})
		VPTEST(difference, difference)
		SETNE(flag.As8())
		ADDQ(flag, misses)
		ADDQ(Imm(16), wanted)
	})
	Store(misses, Return("misses"))
	RET()
}
