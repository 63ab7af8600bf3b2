//go:build !amd64 || purego

package simd

func markJSONBlocks(_, _, _ []byte) (done int, escaped bool) { return 0, false }
