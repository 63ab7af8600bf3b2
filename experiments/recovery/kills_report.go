package recovery

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"

	"github.com/tsalps/tsalps/experiments/figure"
)

// miss is the prediction's error, as a percentage of the real time.
func (k kill) miss() float64 { return 100 * (k.Expected - k.took) / k.took }

func killColumns() figure.Columns[kill] {
	return figure.Columns[kill]{
		figure.NewColumn("keys", "", "keys", 0, func(k kill) float64 { return float64(k.scenario.keys) }),
		figure.NewColumn("rate", "records", "a second", 0, func(k kill) float64 { return float64(k.scenario.rate) }),
		figure.NewColumn("interval_seconds", "interval", "s", 1, func(k kill) float64 { return k.Interval }),
		figure.NewColumn("predicted_outage_seconds", "outage, s", "predicted", 2, func(k kill) float64 { return k.Start + k.Restore }),
		figure.NewColumn("outage_seconds", "", "real", 2, func(k kill) float64 { return k.outage }),
		figure.NewColumn("predicted_seconds", "recovery, s", "predicted", 2, func(k kill) float64 { return k.Expected }),
		figure.NewColumn("seconds", "", "real", 2, func(k kill) float64 { return k.took }),
		figure.NewColumn("error_percent", "error", "%", 1, kill.miss),
	}
}

func (e *Experiment) reportKills(kills []kill) error {
	columns := killColumns()
	var rows [][]string
	for _, k := range kills {
		rows = append(rows, columns.Row(k, k.scenario.name, map[bool]string{true: "lead", false: "other"}[k.lead]))
	}
	judgeKills(&e.targets, kills)
	return errors.Join(
		figure.WriteTable(e.Tables, append(columns.Headings("scenario", "victim"), rows...)),
		e.Save("kills.csv", csvOf(columns.Names("scenario", "victim"), rows)), e.Save("kills.png", scatterOf(kills).WritePNG))
}

func csvOf(header []string, rows [][]string) func(io.Writer) error {
	return func(w io.Writer) error { return csv.NewWriter(w).WriteAll(append([][]string{header}, rows...)) }
}

// inTime reports whether at most one in 30 recoveries was late.
func inTime(late, all int) bool { return 30*late <= all }

func judgeKills(targets *figure.Targets, kills []kill) {
	const mostError = 7
	var misses []float64
	late, longest := 0, 0.0
	for _, k := range kills {
		if misses, longest = append(misses, math.Abs(k.miss())), max(longest, k.took); k.took > goal.Seconds() {
			late++
		}
	}
	slices.Sort(misses)
	median := (misses[len(misses)/2] + misses[(len(misses)-1)/2]) / 2
	targets.Judge(killsPart, "the median error of the prediction is at most 7%", median <= mostError, "%.1f%%", median)
	targets.Judge(killsPart, "the goal of 5 s is met in 29 of 30", inTime(late, len(kills)),
		"%d of %d; the longest took %.2f s", len(kills)-late, len(kills), longest)
}

func scatterOf(kills []kill) figure.Scatter {
	scatter := figure.Scatter{Title: "Recovery after kill -9", X: "predicted, s", Y: "real, s", Limit: goal.Seconds()}
	for _, name := range figure.Distinct(kills, func(k kill) string { return k.scenario.name }) {
		cloud := figure.Curve{Series: figure.Series{Name: name, Style: slices.Index(Scenarios(), name)}}
		for _, k := range kills {
			if k.scenario.name == name {
				cloud.Points = append(cloud.Points, plotter.XY{X: k.Expected, Y: k.took})
			}
		}
		scatter.Clouds = append(scatter.Clouds, cloud)
	}
	return scatter
}
