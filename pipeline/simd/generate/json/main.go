// Command json generates the AVX2 kernels that check input: those behind simd.MarkJSON and simd.ValidUTF8.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	markJSON()
	validUTF8()
	build.Generate()
}

// repeated returns a vector with c in every byte.
func repeated(c byte) reg.VecVirtual {
	scalar, vector := build.GP32(), build.YMM()
	build.MOVL(operand.U32(c), scalar)
	build.VMOVD(scalar, vector.AsX())
	build.VPBROADCASTB(vector.AsX(), vector)
	return vector
}

// table returns a vector in which VPSHUFB looks up entries by nibble.
func table(name string, entries [16]byte) reg.VecVirtual {
	data, vector := build.GLOBL(name, build.RODATA|build.NOPTR), build.YMM()
	build.DATA(0, operand.String(entries[:]))
	build.VBROADCASTI128(data, vector)
	return vector
}
