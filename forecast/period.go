package forecast

import (
	"cmp"
	"math"
	"slices"
)

const (
	// suggestedStrength is the evidence that suffices for a period which the calendar suggests. Others need 1.
	suggestedStrength = 0.5
	// fewestBins is the shortest lag that a coarse variogram judges.
	fewestBins = 16
	// fewMultiples is the highest multiple of a period whose dip can be told from those next to it.
	fewMultiples = 12
	// samePeriod is the part by which two measures of one period may differ.
	samePeriod = 0.04
	// plainBonus is how much worse a round period may fit than the measured one, and still be preferred.
	plainBonus = 1.015
)

// candidate is a period at which the series is closer to itself than chance explains.
type candidate struct {
	period float64
	// needed is the strength that it was held to.
	needed float64
}

// periods returns the periods with which the series repeats, from the shortest.
func (h *history) periods(suggested []float64) (found []float64) {
	for _, c := range h.candidates(suggested) {
		explains := func(shorter float64) bool { return h.explains(shorter, c) }
		if slices.ContainsFunc(found, explains) {
			continue
		}
		if c.period = h.measure(c.period, found, suggested); !slices.ContainsFunc(found, explains) {
			found = append(found, c.period)
		}
	}
	return found
}

// candidates returns those of every variogram, from the shortest.
func (h *history) candidates(suggested []float64) (candidates []candidate) {
	for i := range h {
		lags, width := comb{&h[i], 1}, float64(h[i].width)
		shortest := min(2*width, fewestBins)
		for lag := shortest; lags.reaches(lag); lag++ {
			if lags.lowest(int(lag)) && lags.strength(int(lag)) >= 1 {
				candidates = append(candidates, candidate{lag * width, 1})
			}
		}
		for _, period := range suggested {
			lag := math.Round(period / width)
			if lag >= shortest && lags.reaches(lag) && lags.strength(int(lag)) >= suggestedStrength {
				candidates = append(candidates, candidate{period, suggestedStrength})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.period, b.period) })
	return candidates
}

// explains reports whether a candidate is only a shorter period over again.
// Each whole number of days makes a dip, and seven count only if theirs is deeper than the others.
func (h *history) explains(shorter float64, c candidate) bool {
	multiple := int(math.Round(c.period / shorter))
	e := h.finest(max(float64(multiple)*shorter, c.period))
	if multiple < 2 || e == nil {
		return true
	}
	if shorter < float64(e.width) {
		return false
	}
	multiples := comb{e, shorter / float64(e.width)}
	standsOut := (multiple > fewMultiples || multiples.lowest(multiple)) && multiples.strength(multiple) >= c.needed
	return !standsOut
}

// measure returns the exact period of a candidate.
func (h *history) measure(rough float64, shorter, suggested []float64) float64 {
	// The dip of a week lies among those of its days, which have been measured better.
	for _, unit := range slices.Backward(shorter) {
		if multiple := math.Round(rough / unit); multiple <= fewMultiples {
			return multiple * unit
		}
	}
	return h.plainest(h.refine(rough), shorter, suggested)
}

// refine measures a period at ever higher multiples, where the same error of a lag matters ever less.
func (h *history) refine(period float64) float64 {
	for multiple := 1.0; multiple <= 8; multiple *= 2 {
		e := h.finest(multiple * period)
		if e == nil {
			break
		}
		width := float64(e.width)
		period = max(e.centre(multiple*period/width, max(period/width/4, 1))*width/multiple, 2)
	}
	return period
}

// plainest returns a suggested period, a multiple of a shorter one or a whole number if it fits as well as the measured one.
func (h *history) plainest(measured float64, shorter, suggested []float64) float64 {
	plain := slices.Clone(suggested)
	for _, unit := range slices.Backward(shorter) {
		plain = append(plain, unit*math.Round(measured/unit))
	}
	for _, period := range append(plain, math.Round(measured)) {
		if alike(period, measured) && h.fitsAsWell(period, measured) {
			return period
		}
	}
	return measured
}

// fitsAsWell compares two periods over the cycles that a season would use.
func (h *history) fitsAsWell(plain, measured float64) bool {
	var ours, theirs, allowance float64
	for cycle := 1.0; cycle <= cycles; cycle++ {
		if e := h.finest(cycle * measured); e != nil {
			bins := cycle / float64(e.width)
			ours, theirs = ours+e.between(bins*plain), theirs+e.between(bins*measured)
			allowance = math.Pow(plainBonus, cycles/cycle)
		}
	}
	// A trend alone makes the longer lag differ more, in proportion.
	return !(ours > allowance*theirs*max(plain/measured, 1))
}

func alike(a, b float64) bool { return math.Abs(a-b) <= samePeriod*b }
