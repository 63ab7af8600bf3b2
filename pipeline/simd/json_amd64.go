//go:build !purego

package simd

// markJSONAVX2 reads four bytes past its blocks of 64.
//
//go:noescape
func markJSONAVX2(text *byte, blocks int, stops, ends *byte) (escaped bool)

// markJSONBlocks marks as much of text as vectors can, and says whether the next byte is escaped.
func markJSONBlocks(text, stops, ends []byte) (done int, escaped bool) {
	blocks := len(text) / 64
	if blocks == 0 || !accelerated() {
		return 0, false
	}
	_, _, _ = text[:64*blocks+4], stops[8*blocks-1], ends[8*blocks-1]
	return 64 * blocks, markJSONAVX2(&text[0], blocks, &stops[0], &ends[0])
}
