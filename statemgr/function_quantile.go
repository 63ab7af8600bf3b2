package statemgr

import (
	"math"
	"math/rand/v2"

	"github.com/tsalps/tsalps/pipeline/expression"
)

// A quantile is exact for up to exactValues different values. A group with more has each of them rounded toward zero
// to 9 significant bits, which is by less than 0.4% and leaves at most 256 different ones from x to 2x. Whether
// a value is rounded thus depends on the group alone, and not on the order in which its parts were merged.
// Checkpoints hold rounded values, so they depend on these numbers.
const (
	exactValues = 4096
	allBits     = math.MaxUint64
	roundedBits = allBits &^ (1<<44 - 1)
	// markerBits is infinity, which no record has. A rounded bag holds it as one more value, so that any bag
	// that its values reach, by way of mail or a checkpoint, is rounded too.
	markerBits = 0x7ff << 52
)

// sharesBags reports whether two aggregates would keep the same values, as the median and the 99th percentile of a field do.
func (a *aggregate) sharesBags(other *aggregate) bool {
	bothQuantiles := a.Function == expression.Quantile && other.Function == expression.Quantile
	return bothQuantiles && a.Expression != "" && other.Expression == a.Expression
}

// keptBits returns the bits that count of each number in the bag.
func (b *bag) keptBits() uint64 {
	if b.rounded {
		return roundedBits
	}
	return allBits
}

func (c *collector) hasMarker(b *bag) bool {
	marker := key{Low: markerBits}
	return b.size > 0 && b.entries[b.find(marker, c.allocator.hash(marker), nil)].count > 0
}

// roundIfDue rounds a bag that has grown past exactValues, or has been given the marker.
func (c *collector) roundIfDue(b *bag, marked bool) {
	if b.rounded || !marked && b.size <= exactValues {
		return
	}
	marker := key{Low: markerBits}
	b.rebuild(c.allocator, roundedBits)
	b.rehash(c.allocator, b.size)
	b.add(c.allocator, marker, c.allocator.hash(marker), nil, 1)
	b.rounded = true
}

func (c *collector) addNumber(b *bag, k key, hash uint64, times int64) {
	if rounded := k.Low & b.keptBits(); rounded != k.Low {
		k.Low = rounded
		hash = c.allocator.hash(k)
	}
	b.add(c.allocator, k, hash, nil, times)
	c.roundIfDue(b, k.Low == markerBits)
}

// numbers returns the values of a quantile's bag, which live until the next call, and the sum of their counts.
func (c *collector) numbers(b *bag) (values []entry, total int64) {
	c.scratch = c.scratch[:0]
	for _, e := range b.entries {
		if e.count > 0 && e.Low != markerBits {
			c.scratch, total = append(c.scratch, e), total+e.count
		}
	}
	return c.scratch, total
}

// quantile interpolates between the two nearest ranks, as SQL's PERCENTILE_CONT does. It reorders values.
func quantile(values []entry, total int64, share float64) float64 {
	if total == 0 {
		return 0
	}
	rank, fraction := math.Modf(share * float64(total-1))
	low, high := selectRanks(values, int64(rank))
	if fraction == 0 {
		return low
	}
	// The conversions forbid fused multiplication, so that all processors agree.
	return min(max(float64(low*(1-fraction))+float64(high*fraction), low), high)
}

// selectRanks returns the values at a rank, counted from 0, and at the next if there is one.
// It is quickselect, with random pivots since an earlier call leaves the values partly in order.
func selectRanks(values []entry, rank int64) (at, next float64) {
	number := func(e entry) float64 { return math.Float64frombits(e.Low) }
	next = math.MaxFloat64
	for {
		chosen := rand.IntN(len(values))
		values[0], values[chosen] = values[chosen], values[0]
		pivot, lesser, below := values[0], 0, int64(0)
		values = values[1:]
		for i, e := range values {
			var less int64
			if number(e) < number(pivot) {
				less = 1
			}
			values[i], values[lesser] = values[lesser], e
			lesser, below = lesser+int(less), below+e.count&-less
		}
		switch {
		case rank < below:
			values, next = values[:lesser], number(pivot)
		case rank >= below+pivot.count:
			values, rank = values[lesser:], rank-below-pivot.count
		case rank+1 < below+pivot.count:
			return number(pivot), number(pivot)
		default:
			for _, e := range values[lesser:] {
				next = min(next, number(e))
			}
			return number(pivot), next
		}
	}
}
