package partitioner

import "math/bits"

const bucketWays = 8

// counters is the Misra-Gries summary, cut into buckets so that an update reads
// two cache lines. A key that finds its bucket full cancels its weight against
// every count there. So a count is never more than its key has added, and keys
// that are all equally rare leave only counts near zero.
type counters []bucket

type bucket struct {
	hashes [bucketWays]uint64
	counts [bucketWays]uint32
}

func newCounters(capacity int) counters {
	return make(counters, max(1, (capacity+bucketWays-1)/bucketWays))
}

// find returns a key's bucket, and its place there or -1.
func (c counters) find(hash uint64) (*bucket, int) {
	// The top bits say little here: the keys of one task share them.
	index, _ := bits.Mul32(uint32(hash), uint32(len(c)))
	b := &c[index]
	for way := range bucketWays {
		if b.hashes[way] == hash {
			return b, way
		}
	}
	return b, -1
}

// add adds weight to a key and returns its count.
func (c counters) add(hash uint64, weight uint32) uint32 {
	b, way := c.find(hash)
	if way >= 0 {
		b.counts[way] += weight
		return b.counts[way]
	}
	// Packing each count with its place finds the lowest without a branch.
	lowest := uint64(b.counts[0]) * bucketWays
	for way := 1; way < bucketWays; way++ {
		lowest = min(lowest, uint64(b.counts[way])*bucketWays+uint64(way))
	}
	cancelled := min(weight, uint32(lowest/bucketWays))
	for way := range bucketWays {
		b.counts[way] -= cancelled
	}
	if weight > cancelled {
		b.hashes[lowest%bucketWays], b.counts[lowest%bucketWays] = hash, weight-cancelled
	}
	return weight - cancelled
}

func (c counters) forget(hash uint64) {
	if b, way := c.find(hash); way >= 0 {
		b.counts[way] = 0
	}
}

func (c counters) halve() {
	for i := range c {
		for way := range bucketWays {
			c[i].counts[way] /= 2
		}
	}
}

// all yields the tracked keys with their counts.
func (c counters) all(yield func(hash uint64, count uint32) bool) {
	for i := range c {
		for way, count := range c[i].counts {
			if count > 0 && !yield(c[i].hashes[way], count) {
				return
			}
		}
	}
}
