package generate

import (
	"math"
	"math/bits"
)

// bandShare sets the width of a band: a rank's band is at most one part in bandShare of that rank.
const bandShare = 512

// zipf draws ranks, from 0, with a chance in proportion to (rank+1)^-exponent.
//
// It is Walker's alias method over bands of ranks. The first 1,024 ranks have
// a band each. Later ones share bands in which their chances differ by under
// exponent/bandShare, so the table grows with the logarithm of the number of keys and stays in the cache.
type zipf []band

type band struct {
	first, width uint64
	// A draw that lands here stays with chance keep/2^64, and else goes to the band at alias.
	keep, alias uint64
}

func newZipf(ranks int, exponent float64) zipf {
	var bands zipf
	var weights []float64
	var total float64
	for first := 0; first < ranks; {
		width := min(max(first/bandShare, 1), ranks-first)
		weight := float64(width) * math.Pow(float64(first)+float64(width+1)/2, -exponent)
		bands = append(bands, band{first: uint64(first), width: uint64(width), alias: uint64(len(bands))})
		weights = append(weights, weight)
		total += weight
		first += width
	}
	var light, heavy []int
	for i := range weights {
		if weights[i] *= float64(len(bands)) / total; weights[i] < 1 {
			light = append(light, i)
		} else {
			heavy = append(heavy, i)
		}
	}
	for len(light) > 0 && len(heavy) > 0 {
		taker, giver := light[0], heavy[0]
		light = light[1:]
		bands[taker].keep, bands[taker].alias = uint64(weights[taker]*(1<<64)), uint64(giver)
		if weights[giver] -= 1 - weights[taker]; weights[giver] < 1 {
			light, heavy = append(light, giver), heavy[1:]
		}
	}
	return bands
}

// rank turns 64 random bits into a rank. The highest bits choose the band and the lowest a rank within it.
func (z zipf) rank(random uint64) uint64 {
	index, fraction := bits.Mul64(random, uint64(len(z)))
	// This choice is a coin toss, which a branch would mispredict.
	_, stays := bits.Sub64(fraction, z[index].keep, 0)
	chosen := index*stays + z[index].alias*(1-stays)
	within, _ := bits.Mul64(bits.RotateLeft64(random, 32), z[chosen].width)
	return z[chosen].first + within
}
