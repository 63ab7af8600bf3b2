package forecast

import "math"

// track holds the latest values of an endless row, by their place in it. NaN is unknown.
type track struct {
	// keep is the least number of values that stay, and first the place of the oldest.
	keep, first int
	values      []float32
}

func (t *track) end() int { return t.first + len(t.values) }

func (t *track) push(value float64) {
	if spare := len(t.values) - t.keep; spare > 0 && len(t.values) == cap(t.values) && spare >= t.keep/16 {
		t.first, t.values = t.first+spare, t.values[:copy(t.values, t.values[spare:])]
	}
	t.values = append(t.values, float32(value))
}

// at interpolates between places, and is NaN outside the track.
func (t *track) at(place float64) float64 {
	place -= float64(t.first)
	if place < 0 || place > float64(len(t.values)-1) {
		return math.NaN()
	}
	below := int(place)
	if part := place - float64(below); part > 0 {
		return between(float64(t.values[below]), float64(t.values[below+1]), part)
	}
	return float64(t.values[below])
}

// binnedSeries records a series as the means of bins, each width steps long.
type binnedSeries struct {
	track
	width, steps int
	// sum and known are of the bin under way.
	sum, known float64
}

// record adds a step, and reports whether it completed a bin.
func (t *binnedSeries) record(value float64) bool {
	if !math.IsNaN(value) {
		t.sum, t.known = t.sum+value, t.known+1
	}
	if t.steps++; t.steps%t.width != 0 {
		return false
	}
	t.push(t.sum / t.known)
	t.sum, t.known = 0, 0
	return true
}

// rewind forgets the last steps.
func (t *binnedSeries) rewind(steps int) {
	t.steps -= steps
	t.values = t.values[:t.steps/t.width-t.first]
}

// place returns where a step lies among the bins, and step is its inverse.
func (t *binnedSeries) place(step float64) float64 { return (step+0.5)/float64(t.width) - 0.5 }
func (t *binnedSeries) step(place float64) float64 { return (place+0.5)*float64(t.width) - 0.5 }
