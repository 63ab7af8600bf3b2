//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func accelerated() bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT && cpu.X86.HasPCLMULQDQ
}

// compressesBytes reports whether the processor has AVX-512's instruction that gathers chosen bytes.
func compressesBytes() bool { return accelerated() && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI2 }
