package generate

import (
	"math/big"

	"github.com/tsalps/tsalps/pipeline"
)

// keys draws the keys of a generator. The top ranks stand on a wheel of keys, which each shift turns.
type keys struct {
	ranks                 zipf
	wheel, stride, offset uint64
}

func newKeys(generator *pipeline.Generator, wheel int) *keys {
	// A stride near the golden section, with no factor in common with the wheel,
	// lands far from the last few hot keys and visits every key before it repeats.
	stride := int64(float64(wheel)*0.382) + 1
	for new(big.Int).GCD(nil, nil, big.NewInt(stride), big.NewInt(int64(wheel))).Int64() != 1 {
		stride++
	}
	return &keys{ranks: newZipf(generator.Keys, generator.Skew), wheel: uint64(wheel), stride: uint64(stride)}
}

func (k *keys) shift() { k.offset = (k.offset + k.stride) % k.wheel }

func (k *keys) draw(random uint64) uint64 {
	key := k.ranks.rank(random)
	if key < k.wheel {
		if key += k.offset; key >= k.wheel {
			key -= k.wheel
		}
	}
	return key
}
