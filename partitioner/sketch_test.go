package partitioner

import (
	"math"
	"math/rand/v2"
	"testing"
)

// skewed returns a stream in which the given keys have equal parts of share, and no other key repeats.
func skewed(random *rand.Rand, records int, share float64, keys ...uint64) []uint64 {
	hashes := make([]uint64, records)
	for i := range hashes {
		if hashes[i] = random.Uint64(); random.Float64() < share {
			hashes[i] = keys[random.IntN(len(keys))]
		}
	}
	return hashes
}

// zipf returns a stream over 10,000 keys.
func zipf(random *rand.Rand, records int, skew float64) []uint64 {
	ranks, hashes := rand.NewZipf(random, skew, 1, 9999), make([]uint64, records)
	for i := range hashes {
		hashes[i] = mix(ranks.Uint64())
	}
	return hashes
}

func TestSketchIsCloseBelowExactShares(t *testing.T) {
	const records = 4000 // Too few to fade, so that plain counts are the truth.
	for seed := range uint64(20) {
		sketch, exact := NewSketch(64), map[uint64]float64{}
		for _, hash := range zipf(rand.New(rand.NewPCG(seed, 0)), records, 1.2) {
			sketch.Add(hash)
			exact[hash]++
		}
		for hash, count := range exact {
			if gap := count/records - sketch.Share(hash); gap < 0 || gap > 0.02 {
				t.Fatalf("seed %d: a share of %v is given as %v", seed, count/records, sketch.Share(hash))
			}
		}
		if top := sketch.Top(2); len(top) != 2 || top[0] != (KeyShare{mix(0), sketch.Share(mix(0))}) || top[1].Hash != mix(1) {
			t.Fatalf("seed %d: top %v", seed, top)
		}
	}
}

func TestSketchFindsNoHotKeyInAUniformStream(t *testing.T) {
	sketch, random := NewSketch(32), rand.New(rand.NewPCG(1, 0))
	if len(sketch.Top(3)) > 0 || sketch.Share(0) != 0 {
		t.Error("an empty sketch has a key")
	}
	for range 100_000 {
		sketch.Add(mix(random.Uint64N(5000)))
	}
	if top := sketch.Top(1); len(top) > 0 && top[0].Share > 0.003 {
		t.Errorf("top %v", top)
	}
}

func TestSketchFollowsAMovingKey(t *testing.T) {
	sketch, random := NewSketch(64), rand.New(rand.NewPCG(2, 0))
	for key := range uint64(4) {
		for _, hash := range skewed(random, 20_000, 0.3, mix(key)) {
			sketch.Add(hash)
		}
		if top := sketch.Top(1)[0]; top.Hash != mix(key) || math.Abs(top.Share-0.3) > 0.04 || sketch.Share(mix(key-1)) > 0.01 {
			t.Errorf("key %d: top %v, and the key before it has %v", key, top, sketch.Share(mix(key-1)))
		}
	}
}
