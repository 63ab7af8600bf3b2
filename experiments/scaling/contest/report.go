package contest

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/pipeline"
)

// Name returns the policy and its variant.
func (e Entry) Name() string {
	if e.Variant != "" {
		return e.Policy + ", " + e.Variant
	}
	return e.Policy
}

// OnTimePercent rounds down, so that no outcome seems to meet a goal that it misses.
func (o *Outcome) OnTimePercent() float64 { return math.Floor(max(o.OnTime(), 0)*1e4+1e-6) / 100 }

// All returns the outcomes, and last that of the clairvoyant.
func (s *Results) All() (all []*Outcome) {
	for i := range s.Outcomes {
		all = append(all, &s.Outcomes[i])
	}
	return append(all, &s.Bound)
}

func (s *Results) columns() figure.Columns[*Outcome] {
	return figure.Columns[*Outcome]{
		figure.NewColumn("task_seconds", "", "task-seconds", 0, func(o *Outcome) float64 { return o.TaskSeconds }),
		figure.NewColumn("mean_tasks", "mean", "tasks", 1, func(o *Outcome) float64 { return o.TaskSeconds / s.Duration().Seconds() }),
		figure.NewColumn("cost_over_clairvoyant", "cost over", "clairvoyant", 3, s.Cost),
		figure.NewColumn("on_time_percent", "on time", "%", 2, (*Outcome).OnTimePercent),
		figure.NewColumn("p99_seconds", "p99", "seconds", 4, func(o *Outcome) float64 { return o.P99.Seconds() }),
		figure.NewColumn("rescales", "", "rescales", 0, func(o *Outcome) float64 { return float64(o.Rescales) }),
	}
}

// WriteTable prints a row for each policy.
func (s *Results) WriteTable(w io.Writer) error {
	rows := s.columns().Headings("policy")
	for _, outcome := range s.All() {
		row := s.row(outcome, "-", outcome.Name())
		if beyondMeasure(outcome.P99) {
			row[len(row)-2] = fmt.Sprint(">", int(outcome.P99.Seconds()))
		}
		rows = append(rows, row)
	}
	return figure.WriteTable(w, rows)
}

// beyondMeasure reports whether a latency is the longest that a histogram can tell.
func beyondMeasure(latency time.Duration) bool {
	var longest pipeline.Latencies
	longest.Add(math.MaxInt64, 1)
	return latency >= longest.Quantile(1)
}

// row has absent for the clairvoyant's p99, which is not computed.
func (s *Results) row(outcome *Outcome, absent string, labels ...string) []string {
	row := s.columns().Row(outcome, labels...)
	if outcome == &s.Bound {
		row[len(row)-2] = absent
	}
	return row
}

// WriteCSV writes a row for each scenario and policy.
func WriteCSV(w io.Writer, all []*Results) error {
	rows := [][]string{all[0].columns().Names("course", "policy", "variant", "settings")}
	for _, s := range all {
		for _, outcome := range s.All() {
			rows = append(rows, s.row(outcome, "", figure.AsText(s.Name), outcome.Policy, outcome.Variant, outcome.Settings))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
