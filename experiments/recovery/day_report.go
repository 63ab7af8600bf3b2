package recovery

import (
	"errors"
	"fmt"

	"gonum.org/v1/plot/plotter"

	"github.com/tsalps/tsalps/experiments/figure"
)

func (c comparison) setting() string {
	return map[bool]string{true: "live", false: "simulated"}[c.live]
}

// share returns the controller's checkpoint work as a percentage of the fixed interval's.
func (c comparison) share() (bytes, time float64) {
	return 100 * c.chosen.Bytes / c.fixed.Bytes, 100 * c.chosen.Seconds / c.fixed.Seconds
}

func dayColumns() figure.Columns[comparison] {
	const megabyte = 1e6
	columns := figure.Columns[comparison]{
		figure.NewColumn("keys", "", "keys", 0, func(c comparison) float64 { return float64(c.keys) }),
		figure.NewColumn("fixed_interval_seconds", "best fixed", "interval, s", 2,
			func(c comparison) float64 { return c.fixed.interval.Seconds() }),
	}
	for _, pair := range []figure.Column[outcome]{
		figure.NewColumn("checkpoints", "checkpoints", "", 0, func(o outcome) float64 { return o.Count }),
		figure.NewColumn("megabytes", "written, MB", "", 1, func(o outcome) float64 { return o.Bytes / megabyte }),
		figure.NewColumn("work_seconds", "processor, s", "", 3, func(o outcome) float64 { return o.Seconds }),
		figure.NewColumn("late_recoveries", "goal missed", "", 0, func(o outcome) float64 { return float64(o.late) }),
	} {
		columns = append(columns,
			figure.NewColumn("fixed_"+pair.Name, pair.Group, "fixed", pair.Decimals,
				func(c comparison) float64 { return pair.Of(c.fixed) }),
			figure.NewColumn("chiron_"+pair.Name, "", "Chiron", pair.Decimals,
				func(c comparison) float64 { return pair.Of(c.chosen) }))
	}
	return append(columns,
		figure.NewColumn("failures", "", "failures", 0, func(c comparison) float64 { return float64(c.chosen.failures) }))
}

func (e *Experiment) reportDays(all []comparison) error {
	columns := dayColumns()
	var rows, cells [][]string
	for _, c := range all {
		rows = append(rows, columns.Row(c, c.trace, c.setting()))
		cells = append(cells, columns.Row(c, figure.AsText(c.trace), c.setting()))
	}
	judgeDays(&e.targets, all)
	fmt.Fprintln(e.Tables)
	return errors.Join(
		figure.WriteTable(e.Tables, append(columns.Headings("day", ""), rows...)),
		e.Save("days.csv", csvOf(columns.Names("trace", "setting"), cells)), e.Save("day.png", all[0].timeline().WritePNG))
}

func (c comparison) timeline() figure.Timeline {
	hours := c.load.Step.Hours()
	curve := func(name string, style int, values []float64) figure.Curve {
		curve := figure.Curve{Series: figure.Series{Name: name, Style: style}}
		for step, value := range values {
			from := float64(step) * hours
			curve.Points = append(curve.Points, plotter.XY{X: from, Y: value}, plotter.XY{X: from + hours, Y: value})
		}
		return curve
	}
	return figure.Timeline{
		Title: fmt.Sprintf("%s, %d keys, simulated", c.trace, c.keys), Axis: "hours", To: float64(len(c.load.Values)) * hours,
		Strips: []figure.Strip{
			{Label: "records a second", Curves: []figure.Curve{curve("load", 0, c.load.Values)}},
			{Label: "checkpoint interval, s", Floor: 0.1, Curves: []figure.Curve{
				curve("best fixed", 4, c.fixed.intervals), curve("Chiron", 5, c.chosen.intervals),
			}},
		},
	}
}

// judgeDays adds up the traces of each setting and size. A saving does not count where it misses the goal.
func judgeDays(targets *figure.Targets, all []comparison) {
	const mostShare = 50
	kindOf := func(c comparison) string { return fmt.Sprintf("%s, %d keys", c.setting(), c.keys) }
	for _, kind := range figure.Distinct(all, kindOf) {
		var total comparison
		for _, c := range all {
			if kindOf(c) == kind {
				total.chosen.add(c.chosen)
				total.fixed.add(c.fixed)
			}
		}
		bytes, time := total.share()
		measured := fmt.Sprintf("%.0f%% of the bytes and %.0f%% of the time", bytes, time)
		if total.chosen.failures > 0 {
			measured += fmt.Sprintf("; %d of %d recoveries were late", total.chosen.late, total.chosen.failures)
		}
		targets.Judge(dayPart, "half the checkpoint work of the best fixed interval: "+kind,
			max(bytes, time) <= mostShare && inTime(total.chosen.late, total.chosen.failures), "%s", measured)
	}
}

func (o *outcome) add(other outcome) {
	o.work = work{o.Count + other.Count, o.Bytes + other.Bytes, o.Seconds + other.Seconds}
	o.failures, o.late = o.failures+other.failures, o.late+other.late
}
