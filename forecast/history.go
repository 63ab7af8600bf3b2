package forecast

import "math"

// coarsening is how much wider the bins of each variogram are than those of the one before.
const coarsening = 4

// history is the series at ever coarser resolutions, which reach ever further back: two million steps in all.
type history [6]variogram

func newHistory() (h history) {
	for i, width := 0, 1; i < len(h); i, width = i+1, width*coarsening {
		h[i].width, h[i].keep = width, variogramBins
	}
	return h
}

func (h *history) record(value float64) {
	for i := range h {
		h[i].observe(value)
	}
}

func (h *history) steps() int { return h[0].steps }

// at returns the value at a step, as finely as it is still known.
func (h *history) at(step float64) float64 {
	for i := range h {
		if place := h[i].place(step); h[i].first == 0 || place >= float64(h[i].first) {
			return h[i].at(max(place, 0))
		}
	}
	return math.NaN()
}

// finest returns the finest variogram that has measured the lags around so many steps, or nil.
func (h *history) finest(steps float64) *variogram {
	for i := range h {
		if h[i].reaches(steps / float64(h[i].width)) {
			return &h[i]
		}
	}
	return nil
}
