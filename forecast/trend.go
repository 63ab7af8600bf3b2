package forecast

import "math"

const (
	// levelGain and trendGain are the parts of an error that go into the level and the trend.
	levelGain = 0.5
	trendGain = 0.15
	// damping is the part of the trend that outlives a step: no load climbs for ever.
	damping = 0.9
	// errorMemory is about how many steps the variance remembers.
	errorMemory = 30
	// An error is an outlier beyond outlierDeviations, or beyond that many times
	// quietNoise of the level on a series that has been smoother than that.
	outlierDeviations = 3
	quietNoise        = 0.02
	// shiftRun is the number of outliers on one side after which they are the new normal.
	shiftRun = 3
)

// dampedTrend is Holt's smoothing of a level and a damped trend. Outliers count
// only as the largest ordinary error would, so a spike moves it little.
type dampedTrend struct {
	level, trend float64
	// variance is that of the errors one step ahead.
	variance float64
	samples  int
	// run counts the outliers in a row, and is negative for low ones.
	run int
	// recent holds the last two loads, the later one second.
	recent [2]float64
}

func (d *dampedTrend) advance() {
	d.trend *= damping
	d.level += d.trend
}

func (d *dampedTrend) observe(load float64) {
	d.advance()
	if d.samples++; d.samples == 1 {
		d.level, d.recent = load, [2]float64{load, load}
		return
	}
	limit := outlierDeviations * max(math.Sqrt(d.variance), quietNoise*d.level)
	miss := load - d.level
	switch {
	case miss > limit:
		miss, d.run = limit, max(d.run, 0)+1
	case miss < -limit:
		miss, d.run = -limit, min(d.run, 0)-1
	default:
		d.run = 0
	}
	d.level += levelGain * miss
	d.trend += trendGain * miss
	d.variance += (miss*miss - d.variance) / float64(min(d.samples-1, errorMemory))
	if d.run == shiftRun || d.run == -shiftRun {
		d.shift(load)
	}
	d.recent = [2]float64{d.recent[1], load}
}

// shift starts again from load. The trend is the slope that both of the last
// two steps had, which tells a ramp from a jump.
func (d *dampedTrend) shift(load float64) {
	first, second := d.recent[1]-d.recent[0], load-d.recent[1]
	d.level, d.run = load, 0
	d.trend = max(min(first, second), 0) + min(max(first, second), 0)
}

// predict returns the mean and the standard deviation of the load so many steps ahead.
func (d *dampedTrend) predict(steps int) (value, deviation float64) {
	// An error in a step between reaches the last one through the level and the trend.
	reach, spread := damping, 1.0
	for range steps - 1 {
		carried := levelGain + trendGain*reach
		spread += carried * carried
		reach = damping * (1 + reach)
	}
	return d.level + reach*d.trend, math.Sqrt(d.variance * spread)
}
