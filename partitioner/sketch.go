package partitioner

import (
	"cmp"
	"slices"
)

// KeyShare is a key and the share of the recent records that had it.
type KeyShare struct {
	Hash  uint64
	Share float64
}

// Sketch finds the commonest keys of the recent past in a fixed space.
//
// It is the Misra-Gries summary cut into buckets: a key that finds its bucket
// full takes one off every count there. So a count is never more than the key's
// records, and a stream with no common key leaves only counts near zero. Every
// count halves at regular intervals, so the sketch follows a moving hot set.
type Sketch struct {
	buckets []bucket
	// total is the number of keys added, halved with the counts on reaching memory.
	total, memory uint32
}

const (
	bucketWays = 8
	// memoryPerKey sets how many recent keys a sketch reflects, for each that it can track.
	memoryPerKey = 64
)

type bucket struct {
	hashes [bucketWays]uint64
	counts [bucketWays]uint32
}

// NewSketch returns a sketch that tracks about capacity keys.
func NewSketch(capacity int) *Sketch {
	buckets := max(1, (capacity+bucketWays-1)/bucketWays)
	return &Sketch{buckets: make([]bucket, buckets), memory: uint32(buckets * bucketWays * memoryPerKey)}
}

// Add counts one record.
func (s *Sketch) Add(hash uint64) {
	if s.total == s.memory {
		s.halve()
	}
	s.total++
	s.bucketOf(hash).add(hash)
}

// Share returns the key's share of the recent records, or 0 if it is not tracked.
func (s *Sketch) Share(hash uint64) float64 {
	bucket := s.bucketOf(hash)
	if way := slices.Index(bucket.hashes[:], hash); way >= 0 && bucket.counts[way] > 0 {
		return float64(bucket.counts[way]) / float64(s.total)
	}
	return 0
}

// Top returns up to n keys, commonest first.
func (s *Sketch) Top(n int) []KeyShare {
	var top []KeyShare
	for i := range s.buckets {
		for way, count := range s.buckets[i].counts {
			if count > 0 {
				top = append(top, KeyShare{s.buckets[i].hashes[way], float64(count) / float64(s.total)})
			}
		}
	}
	slices.SortFunc(top, func(a, b KeyShare) int { return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.Hash, b.Hash)) })
	return top[:min(n, len(top))]
}

func (s *Sketch) bucketOf(hash uint64) *bucket {
	return &s.buckets[uint64(uint32(hash))*uint64(len(s.buckets))>>32]
}

func (s *Sketch) halve() {
	s.total /= 2
	for i := range s.buckets {
		for way := range bucketWays {
			s.buckets[i].counts[way] /= 2
		}
	}
}

func (b *bucket) add(hash uint64) {
	way := slices.Index(b.hashes[:], hash)
	if way < 0 {
		way = slices.Index(b.counts[:], 0)
	}
	if way < 0 {
		for way := range b.counts {
			b.counts[way]--
		}
		return
	}
	b.hashes[way] = hash
	b.counts[way]++
}
