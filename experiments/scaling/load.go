package scaling

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/pipeline/trace"
)

// Trace is a load with a step, no gaps, and a value above 0.
type Trace struct {
	Name string
	trace.Series
}

// ReadTrace returns the trace in a file with timestamps, with straight lines across its gaps.
func ReadTrace(path string) (Trace, error) {
	series, err := trace.Load(path)
	if err != nil {
		return Trace{}, err
	}
	if series.Step == 0 {
		return Trace{}, fmt.Errorf("trace %q: it needs at least two rows, each with a timestamp", path)
	}
	series = series.Filled()
	return Trace{strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), series}, contest.CheckLoad(path, series)
}

// peakAt returns the peak that goes with a mean, but at most what leaves a stage of 1 ms a record some tasks to spare.
func (t Trace) peakAt(mean float64) float64 {
	const highest = 200_000
	return min(mean*slices.Max(t.Values)/stat.Mean(t.Values, nil), highest)
}

// MadeUp returns so many days of a daily wave, quieter at weekends, with noise. Bursts come about so often a day.
func MadeUp(name string, days int, bursts float64) Trace {
	const step, noise, weekend, fading = 5 * time.Minute, 0.04, 0.7, 0.7
	stepsADay := int(contest.Day / step)
	random, burst := rand.New(rand.NewPCG(1, 1)), 0.0
	series := trace.Series{Start: time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC), Step: step}
	for i := range days * stepsADay {
		load := 0.6 - 0.4*math.Cos(2*math.Pi*float64(i)/float64(stepsADay))
		if day := series.Time(i).Weekday(); day == time.Saturday || day == time.Sunday {
			load *= weekend
		}
		if burst *= fading; random.Float64() < bursts/float64(stepsADay) {
			burst += 2 * random.ExpFloat64()
		}
		series.Values = append(series.Values, load*math.Exp(noise*random.NormFloat64())+burst)
	}
	return Trace{name, series}
}

// shaped returns a load that lasts for duration, and follows shape as that goes from 0 to 1.
func shaped(duration time.Duration, shape func(float64) float64) trace.Series {
	const rows = 120
	series := trace.Series{Step: duration / rows}
	for row := range rows {
		series.Values = append(series.Values, math.Round(shape(float64(row)/rows)))
	}
	return series
}

// waves returns a shape that goes twice from low to high and back.
func waves(low, high float64) func(float64) float64 {
	return func(x float64) float64 { return low + (high-low)*(1-math.Cos(4*math.Pi*x))/2 }
}

// firstDays returns the start of a trace, played in duration with steps of at least shortest, and how long a day then takes.
func (t Trace) firstDays(days int, duration, shortest time.Duration) (trace.Series, time.Duration) {
	series := t.Series
	series.Values = slices.Clone(series.Values[:min(max(int(time.Duration(days)*contest.Day/series.Step), 1), len(series.Values))])
	span := time.Duration(len(series.Values)) * series.Step
	series = series.Resample(max(series.Step, span/(duration/shortest)))
	series.Step = duration / time.Duration(len(series.Values))
	return series, time.Duration(float64(contest.Day) * float64(duration) / float64(span))
}
