//go:build !purego

package simd

// validUTF8AVX2 is in json_amd64.s.
//
//go:noescape
func validUTF8AVX2(text *byte, strides int) bool

// validUTF8Prefix checks as much of text as vectors can, except for the last character of that.
func validUTF8Prefix(text []byte) (done int, valid bool) {
	const stride = 256
	strides := len(text) / stride
	if strides == 0 || !accelerated() {
		return 0, true
	}
	return strides * stride, validUTF8AVX2(&text[0], strides)
}
