//go:build !amd64 || purego

package simd

func packAVX2([]uint64, []byte, []uint32, int) { panic("simd: no AVX2") }

func lookUpAVX2(_, _ []uint64, _, _, _ []uint32, _, _ uint64) int { panic("simd: no AVX2") }
