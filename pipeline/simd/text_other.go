//go:build !amd64 || purego

package simd

func accelerated() bool     { return false }
func compressesBytes() bool { return false }

func matchAVX2([]byte, []uint64, uint32, uint32, uint32) { panic("simd: no AVX2") }
func swapCaseAVX2([]byte, []byte, int, uint32)           { panic("simd: no AVX2") }
func positionsAVX2([]uint64, []uint32) int               { panic("simd: no AVX2") }
func positionsAVX512([]uint64, []uint32) int             { panic("simd: no AVX-512") }
func charactersAVX2([]int64, []byte, []uint32)           { panic("simd: no AVX2") }
