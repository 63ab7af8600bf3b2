package contest

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot/plotter"

	"github.com/tsalps/tsalps/experiments/figure"
)

const (
	// mostDrawnSteps is how many steps a timeline can show apart.
	mostDrawnSteps = 1500
	// fastestDrawn is the floor of the scale of latency, in seconds.
	fastestDrawn = 0.001
)

// followed returns the outcomes whose steps were kept, with ALPS last.
func (s *Results) followed() []*Outcome {
	outcomes := slices.DeleteFunc(append(s.All(), s.Rival()), func(o *Outcome) bool { return o == nil || o.Steps == nil })
	outcomes = figure.Distinct(outcomes, func(o *Outcome) *Outcome { return o })
	slices.Reverse(outcomes)
	return outcomes
}

// WriteSteps writes the load in each step as CSV, with the tasks and the latency of the policies whose steps were kept.
func (s *Results) WriteSteps(w io.Writer) error {
	out, followed := csv.NewWriter(w), s.followed()
	number := func(value float64) string { return strconv.FormatFloat(value, 'f', 3, 64) }
	// The writer keeps its first error for Error.
	_ = out.Write([]string{"seconds", "records_a_second", "policy", "tasks", "latency_seconds"})
	for i, rate := range s.Load.Values {
		for _, outcome := range followed {
			row := []string{number(float64(i) * s.Load.Step.Seconds()), number(rate), outcome.Name(), number(outcome.Steps[i].Tasks), ""}
			if outcome != &s.Bound {
				row[len(row)-1] = number(outcome.Steps[i].Latency.Seconds())
			}
			_ = out.Write(row)
		}
	}
	out.Flush()
	return out.Error()
}

// Timeline returns the plot of load, size and latency. Of a long load it shows the part around the peak.
func (s *Results) Timeline() figure.Timeline {
	loads := s.Load.Values
	count := min(len(loads), mostDrawnSteps)
	first := min(max(slices.Index(loads, slices.Max(loads))-count/2, 0), len(loads)-count)
	axis, unit := "seconds", time.Second
	if span := time.Duration(count) * s.Load.Step; span > 3*Day {
		axis, unit = "days", Day
	} else if span > 3*time.Hour {
		axis, unit = "hours", time.Hour
	}
	at := func(step int) float64 { return float64(step) * float64(s.Load.Step) / float64(unit) }
	curve := func(series figure.Series, of func(step int) float64) figure.Curve {
		points := make(plotter.XYs, 0, 2*count)
		for step := first; step < first+count; step++ {
			points = append(points, plotter.XY{X: at(step), Y: of(step)}, plotter.XY{X: at(step + 1), Y: of(step)})
		}
		return figure.Curve{Series: series, Points: points}
	}
	given := figure.Series{Name: "load, goal"}
	load := figure.Strip{Label: "records a second"}
	load.Curves = append(load.Curves, curve(given, func(step int) float64 { return loads[step] }))
	tasks, latency := figure.Strip{Label: "tasks"}, figure.Strip{Label: "latency, seconds", Floor: fastestDrawn}
	styles := []int{6, 1, 3, 5}
	for _, outcome := range s.followed() {
		series := figure.Series{Name: outcome.Name(), Style: 4}
		if outcome == &s.Bound {
			series.Style = 2
		} else if outcome != s.ALPS() {
			series.Style, styles = styles[0], append(styles[1:], styles[0])
		}
		tasks.Curves = append(tasks.Curves, curve(series, func(step int) float64 { return outcome.Steps[step].Tasks }))
		if outcome != &s.Bound {
			latency.Curves = append(latency.Curves, curve(series, func(step int) float64 { return outcome.Steps[step].Latency.Seconds() }))
		}
	}
	goal := s.World.Spec.Goals.Latency.Seconds()
	latency.Curves = append(latency.Curves, curve(given, func(int) float64 { return goal }))
	strips := []figure.Strip{load, tasks, latency}
	return figure.Timeline{Title: s.Name, Axis: axis, From: at(first), To: at(first + count), Strips: strips}
}
