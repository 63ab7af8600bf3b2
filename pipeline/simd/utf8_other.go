//go:build !amd64 || purego

package simd

func validUTF8Prefix([]byte) (done int, valid bool) { return 0, true }
