package simd

import "unicode/utf8"

// ValidUTF8 is utf8.Valid, at the speed of memory on text that is not all ASCII too. text needs no padding.
func ValidUTF8(text []byte) bool {
	done, valid := validUTF8Prefix(text)
	// The prefix may end inside a character, so check its last one again.
	for done > 0 && valid {
		if done--; utf8.RuneStart(text[done]) {
			break
		}
	}
	return valid && utf8.Valid(text[done:])
}
