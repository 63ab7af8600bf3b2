package forecast

import (
	"math"
	"slices"
)

const (
	// variogramLags is the longest lag that a variogram measures, and variogramBins the bins that it keeps.
	variogramLags, variogramBins = 512, 2048
	// A dip is taken for chance unless it is deeper than what noise makes among so many pairs,
	// plus what a wandering level makes in so many cycles, plus the least that is of use.
	noiseDip  = 3.0
	wanderDip = 0.8
	leastDip  = 0.02
	// dipRim is how far up from its bottom a dip is taken to end.
	dipRim = 0.7
)

// variogram records a series at one resolution, and measures how much it differs from itself at each lag.
// A season shows as a dip in that difference at its period. Lags are in bins.
type variogram struct {
	binnedSeries
	// sums and pairs are indexed by the lag less one.
	sums, pairs []float32
}

func (e *variogram) observe(value float64) {
	if !e.record(value) {
		return
	}
	last := len(e.values) - 1
	if len(e.sums) < min(last, variogramLags) {
		e.sums, e.pairs = append(e.sums, 0), append(e.pairs, 0)
	}
	for i := range e.sums {
		if difference := math.Abs(float64(e.values[last] - e.values[last-1-i])); !math.IsNaN(difference) {
			e.sums[i] += float32(difference)
			e.pairs[i]++
		}
	}
	if e.end()%variogramBins == 0 {
		for i := range e.sums {
			e.sums[i], e.pairs[i] = e.sums[i]/2, e.pairs[i]/2
		}
	}
}

// difference returns the mean difference at a lag, or NaN if that is not known.
func (e *variogram) difference(lag int) float64 {
	if lag < 1 || lag > len(e.sums) {
		return math.NaN()
	}
	return float64(e.sums[lag-1] / e.pairs[lag-1])
}

// between returns the difference at a lag that need not be whole.
func (e *variogram) between(lag float64) float64 {
	whole, part := math.Modf(lag)
	return between(e.difference(int(whole)), e.difference(int(whole)+1), part)
}

// reaches reports whether a lag has been seen nearly twice over, and the lags around it are measured.
func (e *variogram) reaches(lag float64) bool {
	return 1.5*lag <= variogramLags && 1.8*lag <= float64(e.end())
}

// comb is the differences at the multiples of a lag.
type comb struct {
	*variogram
	unit float64
}

func (c comb) tooth(multiple int) float64 {
	return c.difference(int(math.Round(float64(multiple) * c.unit)))
}

// lowest reports whether no multiple nearby has a smaller difference.
func (c comb) lowest(multiple int) bool {
	bottom := c.tooth(multiple)
	for away := 1; away <= max(multiple/4, 1); away++ {
		if c.tooth(multiple-away) <= bottom || c.tooth(multiple+away) < bottom {
			return false
		}
	}
	return true
}

// shoulder returns the mean difference on the lower side of a multiple.
func (c comb) shoulder(multiple int) float64 {
	var sides [2]mean
	for away := 1; away <= multiple/2; away++ {
		for side, difference := range [...]float64{c.tooth(multiple - away), c.tooth(multiple + away)} {
			if !math.IsNaN(difference) {
				sides[side].add(difference, variogramLags)
			}
		}
	}
	shoulder := min(sides[0].value, sides[1].value)
	// Bins blur some multiples of a short period more than others, so a dip must also be below the sharpest of them.
	for far := (multiple + 1) / 2; c.unit > 1 && far <= multiple*3/4; far++ {
		shoulder = min(shoulder, c.tooth(far))
	}
	return shoulder
}

// strength returns the depth of the dip at a multiple, over the depth that chance could give it.
func (c comb) strength(multiple int) float64 {
	lag := int(math.Round(float64(multiple) * c.unit))
	shoulder, pairs := c.shoulder(multiple), float64(c.pairs[lag-1])
	wander := max(shoulder-c.difference(1), 0) * math.Sqrt(float64(lag)/pairs)
	chance := shoulder*(leastDip+noiseDip/math.Sqrt(pairs)) + wanderDip*wander
	// Multiples that are not whole are measured up to half a bin off.
	if c.unit != math.Round(c.unit) {
		chance += max(c.difference(2)-c.difference(1), 0) / 2
	}
	return orZero((shoulder - c.tooth(multiple)) / chance)
}

// centre returns the middle of the dip that lies within reach of a lag. Noise moves it less than it moves the lowest point.
func (e *variogram) centre(lag, reach float64) float64 {
	from, to := max(int(math.Round(lag-reach)), 1), int(math.Round(lag+reach))
	// A trend tilts the dip, so its depth is measured from the line between its ends.
	var around []float64
	for at := from; at <= to; at++ {
		around = append(around, e.difference(at)-between(e.difference(from), e.difference(to), float64(at-from)/float64(to-from)))
	}
	rim := slices.Min(around) * (1 - dipRim)
	var moment, mass float64
	for i, difference := range around {
		depth := max(rim-difference, 0)
		moment, mass = moment+depth*float64(from+i), mass+depth
	}
	if mass > 0 {
		return moment / mass
	}
	return lag
}
