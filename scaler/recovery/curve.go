package recovery

import (
	"math"
	"slices"
)

const (
	// keptPoints is how many of the latest measurements a Curve goes by.
	keptPoints = 9
	// stubbornness is the spread of the points, as a sum of squares, that counts as much as the slope that was assumed.
	stubbornness = 0.1
	// forgiveness is the part of a miss that still counts after one more measurement.
	forgiveness = 0.85
	// Values are taken to lie between these.
	tiny, huge = 1e-9, 1e15
)

// Curve is a power law through the last few measurements. One that is far off does not move its level.
type Curve []Point

// Point holds the logarithms of what was known beforehand, and of what was then measured.
type Point struct{ X, Y float64 }

func logOf(value float64) float64 { return math.Log(min(max(value, tiny), huge)) }

// with leaves c as it is, since a copy of a Model shares it.
func (c Curve) with(x, y float64) Curve {
	return append(slices.Clone(c[len(c)/keptPoints:]), Point{logOf(x), logOf(y)})
}

func (c Curve) plausible() bool {
	within := func(log float64) bool { return log >= logOf(0) && log <= logOf(huge) }
	return len(c) <= keptPoints && !slices.ContainsFunc(c, func(p Point) bool { return !within(p.X) || !within(p.Y) })
}

// line is a fitted Curve, in logarithms.
type line struct {
	// It has slope from first to last, where it has been measured, and the assumed one beyond.
	level, slope, assumed float64
	first, last           float64
	// below and above are the furthest that a point lies from it, the older ones in part.
	below, above float64
}

// fit returns y = x to the assumed power if there are no points.
func (c Curve) fit(assumed float64) line {
	if len(c) == 0 {
		return line{assumed: assumed}
	}
	l, count := line{assumed: assumed, first: c[0].X, last: c[0].X}, float64(len(c))
	var mean Point
	for _, p := range c {
		mean, l.first, l.last = Point{mean.X + p.X/count, mean.Y + p.Y/count}, min(l.first, p.X), max(l.last, p.X)
	}
	together, spread := stubbornness*assumed, stubbornness
	for _, p := range c {
		together, spread = together+(p.X-mean.X)*(p.Y-mean.Y), spread+(p.X-mean.X)*(p.X-mean.X)
	}
	const steepest = 1.5
	l.slope = min(max(together/spread, 0), steepest)
	levels := make([]float64, 0, keptPoints)
	for _, p := range c {
		levels = append(levels, p.Y-l.slope*p.X)
	}
	slices.Sort(levels)
	l.level = (levels[len(c)/2] + levels[(len(c)-1)/2]) / 2
	for _, p := range c {
		miss := p.Y - l.slope*p.X - l.level
		l.below, l.above = max(forgiveness*l.below, -miss), max(forgiveness*l.above, miss)
	}
	return l
}

func (l line) at(x float64) float64 {
	log := logOf(x)
	near := min(max(log, l.first), l.last)
	return math.Exp(l.level + l.slope*near + l.assumed*(log-near))
}
