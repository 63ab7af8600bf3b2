// Package partitioner decides which task takes each record of a keyed stage.
//
// A key hashes to one of pipeline.KeyGroups groups, and Owners maps each group
// to a task. That alone is plain hashing. TSA starts from the same table and
// spreads the few keys that would overload their owner. Sketch names those keys
// for the controller.
//
// The package is pure: it reads no clock, does no I/O and starts no goroutine.
// No type in it is safe for concurrent use, except Owners, which never changes.
package partitioner

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// golden is 2^64 divided by the golden ratio: odd, with no pattern in its bits.
	golden = 0x9e3779b97f4a7c15
	// nullHash stands for a null of any type.
	nullHash = 0x6a09e667f3bcc909
	// chunkRows is how many hashes of a second key column fit on the stack.
	chunkRows = 256
)

// HashKeys sets hashes to one hash for each of the first len(hashes) rows of
// keys. Stored state is laid out by these values, so they must never change.
func HashKeys(keys []record.Column, hashes []uint64) {
	if len(keys) == 0 {
		clear(hashes)
		return
	}
	hashColumn(&keys[0], 0, hashes)
	for column := 1; column < len(keys); column++ {
		var room [chunkRows]uint64
		for from := 0; from < len(hashes); from += chunkRows {
			chunk := hashes[from:min(from+chunkRows, len(hashes))]
			hashColumn(&keys[column], from, room[:len(chunk)])
			for i, hash := range chunk {
				chunk[i] = mix(hash) ^ room[i]
			}
		}
	}
}

// GroupOf returns the key group of a hash. It reads the top bits, which leaves
// the low ones to index a hash table.
func GroupOf(hash uint64) int {
	return int(hash / (1 << 64 / pipeline.KeyGroups))
}

// hashColumn hashes len(hashes) rows of one column, starting at row from.
func hashColumn(column *record.Column, from int, hashes []uint64) {
	to := from + len(hashes)
	switch column.Type {
	case record.Int, record.Time:
		for i, value := range column.Ints[from:to] {
			hashes[i] = mix(uint64(value))
		}
	case record.Float:
		for i, value := range column.Floats[from:to] {
			hashes[i] = mix(math.Float64bits(value + 0)) // Adding zero turns -0 into 0.
		}
	case record.Bool:
		for i, value := range column.Bools[from:to] {
			hashes[i] = mix(0)
			if value {
				hashes[i] = mix(1)
			}
		}
	case record.String, record.JSON:
		text := column.Text
		for i, span := range column.Spans[from:to] {
			hashes[i] = xxh3.Hash(text[span.Start:span.End])
		}
	default:
		clear(hashes)
	}
	if column.Nulls != nil {
		for i, null := range column.Nulls[from:to] {
			if null {
				hashes[i] = nullHash
			}
		}
	}
}

// mix is the SplitMix64 step: one to one, and every bit of x reaches every bit of the result.
func mix(x uint64) uint64 {
	x += golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
