package forecast

import (
	"math"
	"slices"
)

const (
	// cycles is how many periods a season remembers, and mostBins how finely.
	cycles   = 7
	mostBins = 1440
	// smoothParts is the number of times that the half width of smoothing goes into a period.
	smoothParts = 48
	// missMemory is about how many steps the error of a season is over.
	missMemory = 256
	// seasonInputs is the number of inputs that a season gives the models.
	seasonInputs = 5
)

// season knows what is usual at each point of a period. That is the middle of the last
// cycles, so a spike, an outage or a holiday in one or two of them leaves no mark.
type season struct {
	period float64
	// shown is set while the series shows this period. Otherwise it is only on trial.
	shown bool
	// onCalendar is set for a day or a week, which move when the clocks change.
	onCalendar bool
	past       binnedSeries
	// usual runs a period ahead of past. Smooth is its mean over nearby bins, which serves a noisy load better.
	usual, smooth track
	// now is what was usual at the last load, excess how far that load was above it, and excesses the means of that.
	now, excess float64
	excesses    [2]mean
	// shift is the excess after the last shift of the level.
	shift float64
	// miss is the recent error of the season alone.
	miss mean
}

func newSeason(period float64, h *history) *season {
	width := int(math.Ceil(period / mostBins))
	bins := int(period)/width + 1
	s := &season{period: period, past: binnedSeries{width: width, steps: h.steps()}}
	end := h.steps() / width
	s.past.keep, s.past.first = cycles*bins+2, max(end-cycles*bins, 0)
	for bin := s.past.first; bin < end; bin++ {
		s.past.push(h.at(s.past.step(float64(bin))))
	}
	s.usual = track{keep: bins + bins/4 + 4, first: end - bins/8 - 2}
	s.smooth = s.usual
	s.extend()
	return s
}

// resembles reports whether a period is that of the season, measured once more. Both may be off, in opposite ways.
func (s *season) resembles(period float64) bool {
	return math.Abs(period-s.period) <= 2*samePeriod*s.period
}

// record adds a step, which is NaN for a gap.
func (s *season) record(value float64) {
	if s.past.record(value) {
		s.extend()
	}
}

// extend works out what is usual as far ahead as the past tells.
func (s *season) extend() {
	bins := s.period / float64(s.past.width)
	for s.usual.end() < s.past.end()+int(bins) {
		var room [cycles]float64
		known := room[:0]
		for cycle := range cycles {
			if value := s.past.at(float64(s.usual.end()) - float64(cycle+1)*bins); !math.IsNaN(value) {
				known = append(known, value)
			}
		}
		s.usual.push(middle(known))
	}
	for reach := max(int(bins)/smoothParts, 1); s.smooth.end()+reach < s.usual.end(); {
		centre := s.smooth.end() - s.usual.first
		var sum, count float64
		for _, value := range s.usual.values[max(centre-reach, 0) : centre+reach+1] {
			if !math.IsNaN(float64(value)) {
				sum, count = sum+float64(value), count+1
			}
		}
		s.smooth.push(sum / count)
	}
}

// middle returns the mean of the middle third of values, or NaN if there are none. It sorts them.
func middle(values []float64) float64 {
	slices.Sort(values)
	trim, sum := len(values)/3, 0.0
	for _, value := range values[trim : len(values)-trim] {
		sum += value
	}
	return sum / float64(len(values)-2*trim)
}

// ahead reads a track so many steps after the last, or whole periods before that if it does not reach so far.
func (s *season) ahead(t *track, steps int) float64 {
	place := s.past.place(float64(s.past.steps - 1 + steps))
	if beyond := place - float64(t.end()-1); beyond > 0 {
		bins := s.period / float64(s.past.width)
		place -= math.Ceil(beyond/bins) * bins
	}
	return t.at(place)
}

// compare holds the load that was just recorded, after so many gaps, against what is usual.
func (s *season) compare(value float64, gaps int, shifted bool) {
	if s.now = s.ahead(&s.usual, 0); math.IsNaN(s.now) {
		return
	}
	s.excess = value - s.now
	if s.excesses[1].count > 0 {
		s.miss.add(math.Abs(s.excess-s.excesses[1].value), missMemory)
	}
	// The shift shrinks to the excess as the usual catches up, or the load comes back.
	if s.shift = max(min(s.shift, 0), min(s.excesses[1].value, max(s.shift, 0))); shifted {
		s.shift, s.excesses = s.excess, [2]mean{}
	}
	for i, memory := range [...]float64{3, 12} {
		s.excesses[i].age(gaps)
		s.excesses[i].add(s.excess, memory)
	}
}

// ask fills in inputs for the step so far ahead, and returns how much the usual load changes by then and
// the season's own guess, or NaN. Each is a change from the last load.
func (s *season) ask(inputs []float64, steps int) (change, guess float64) {
	usual := s.ahead(&s.usual, steps)
	change = usual - s.now
	if math.IsNaN(change) {
		clear(inputs)
		return change, change
	}
	*(*[seasonInputs]float64)(inputs) = [...]float64{
		change, orZero(s.ahead(&s.smooth, steps) - usual),
		s.excesses[0].value - s.excess, s.excesses[1].value - s.excess, s.shift - s.excess,
	}
	return change, change + s.excesses[1].value - s.excess
}

// slip moves the season's clock by so many steps.
func (s *season) slip(steps int) {
	if steps < 0 {
		s.past.rewind(-steps)
	}
	for range steps {
		s.record(math.NaN())
	}
}
