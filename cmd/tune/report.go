package tune

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/tuning/study"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/pipeline/plural"
)

// report is the answer of the tune command.
type report struct {
	Name  string `json:"name"`
	Place string `json:"venue"`
	Goals struct {
		Latency  float64 `json:"latency_seconds"`
		Recovery float64 `json:"recovery_seconds"`
	} `json:"goals"`
	Load       load    `json:"load"`
	Recorded   int64   `json:"recorded_records"`
	Trials     int     `json:"trials"`
	Took       float64 `json:"took_seconds"`
	Confidence float64 `json:"confidence"`
	// Configurations has the best first. Best is its label if it meets the goals, and otherwise Unmet says why none does.
	Configurations []reportRow `json:"configurations"`
	Best           string      `json:"best,omitempty"`
	Unmet          string      `json:"unmet,omitempty"`
	Notes          []string    `json:"notes,omitempty"`

	subject
}

type reportRow struct {
	Label       string            `json:"label"`
	Parallelism map[string]int    `json:"parallelism"`
	Settings    map[string]string `json:"settings"`
	Trials      int               `json:"trials"`
	Met         int               `json:"trials_that_met_goals"`
	Meets       bool              `json:"meets_goals"`
	Latency     study.Estimate    `json:"latency_seconds"`
	Throughput  study.Estimate    `json:"throughput"`
	// Recovery is nil unless every trial caught up.
	Recovery *study.Estimate `json:"recovery_seconds"`
	Cores    float64         `json:"cores"`
	Memory   study.Estimate  `json:"memory_bytes"`

	result *study.Result
}

func newReport(t subject, load load, place string, results []*study.Result, took time.Duration) *report {
	r := &report{
		Name: t.spec.Name, Place: place, Load: load, Recorded: t.recording.Records(), Took: took.Seconds(),
		Confidence: study.Confidence, subject: t,
	}
	r.Goals.Latency, r.Goals.Recovery = t.spec.Goals.Latency.Seconds(), t.spec.Goals.Recovery.Seconds()
	for place, result := range results {
		r.Configurations, r.Trials = append(r.Configurations, r.rowOf(place, result)), r.Trials+len(result.Outcomes)
	}
	if first := r.Configurations[0]; first.Meets {
		r.Best = first.Label
	} else {
		r.Unmet = r.whyUnmet()
	}
	r.Notes = r.caveats()
	return r
}

func (r *report) rowOf(place int, result *study.Result) reportRow {
	row := reportRow{
		Label: letters(place), Parallelism: map[string]int{}, Settings: map[string]string{},
		Trials: len(result.Outcomes), Met: result.Met, Meets: result.Meets(),
		Latency: result.Latency, Throughput: result.Throughput, Cores: result.Cores, Memory: result.Memory, result: result,
	}
	if result.Recovered == row.Trials {
		row.Recovery = &result.Recovery
	}
	for i, stage := range r.spec.Stages {
		row.Parallelism[stage.Name] = result.Configuration.Tasks[i]
	}
	for _, set := range spellSettings(result.Configuration.Settings) {
		row.Settings[set.key] = set.value
	}
	return row
}

// letters counts as a spreadsheet's columns do.
func letters(place int) string {
	const alphabet = 26
	last := string(rune('A' + place%alphabet))
	if place < alphabet {
		return last
	}
	return letters(place/alphabet-1) + last
}

// whyUnmet says what stood in the way of the configuration that came nearest, and what to do.
func (r *report) whyUnmet() string {
	var fastest float64
	for _, row := range r.Configurations {
		fastest = max(fastest, row.Throughput.Mean)
	}
	nearest := r.Configurations[0]
	if !slices.ContainsFunc(r.Configurations, func(row reportRow) bool { return row.result.Recovered > 0 }) {
		return fmt.Sprintf("None keeps up with %s and catches up after a failure: the fastest gets through %s. "+
			"Give it more tasks or cores, or try a lower --rate.", display.PerSecond(r.Load.Rate), display.PerSecond(fastest))
	}
	var worst trial.Outcome
	for _, outcome := range nearest.result.Outcomes {
		worst.Latency, worst.Recovery = max(worst.Latency, outcome.Latency), max(worst.Recovery, outcome.Recovery)
	}
	if worst.Latency > r.spec.Goals.Latency {
		return fmt.Sprintf("The nearest, %s, had a latency of up to %s, and the goal is %s. Raise goals.latency, "+
			"or give it more tasks or cores.", nearest.Label, display.Span(worst.Latency.Seconds()), display.Span(r.Goals.Latency))
	}
	return fmt.Sprintf("The nearest, %s, took up to %s to recover, and the goal is %s. Raise goals.recovery, or try a "+
		"shorter --checkpoint or more tasks.", nearest.Label, display.Span(worst.Recovery.Seconds()), display.Span(r.Goals.Recovery))
}

// caveats lists what makes the figures less than they seem.
func (r *report) caveats() (notes []string) {
	const fewRecords, manyRejects = 1000, 0.05
	first := r.Configurations[0]
	if r.Recorded < fewRecords {
		notes = append(notes, fmt.Sprintf("The recording has only %s, so a copy has few keys and little state; "+
			"--input gives it more.", plural.Count(r.Recorded, "record")))
	}
	if step := r.understated(); step != nil {
		notes = append(notes, fmt.Sprintf("The step %s keeps its state for longer than the recording lasts. If its keys go on "+
			"growing, it will need more memory and tasks, and recover more slowly, than its copies.", step.Name))
	}
	if !r.spec.Endless() {
		notes = append(notes, "The input ends, and the trials played it as a stream. To get through it as fast as possible, "+
			"set no parallelism.")
	}
	if rejected := first.result.Outcomes[0].Rejected; rejected > manyRejects {
		notes = append(notes, fmt.Sprintf(`%s of the records were rejected, as unreadable or late; a stream has to be in `+
			`the order of its "time", within its "lateness".`, display.Percent(rejected)))
	}
	if slices.ContainsFunc(first.result.Outcomes, func(o trial.Outcome) bool { return o.Projected }) {
		notes = append(notes, fmt.Sprintf("The recovery of %s is worked out from its first part; "+
			"a longer --length follows more of it.", first.Label))
	}
	if first.Meets && first.Trials == 1 {
		notes = append(notes, fmt.Sprintf("%s has had only one trial; more --time or --repeats would confirm it.", first.Label))
	}
	return notes
}

// save writes nothing unless --out was given.
func (r *report) save(to figure.Directory) error {
	if to.Path == "" {
		return nil
	}
	return errors.Join(to.Save("trials.csv", r.writeTrials), to.Save("trade-offs.png", r.tradeOffs().WritePNG))
}

func (r *report) writeTrials(w io.Writer) error {
	type outcome = trial.Outcome
	columns := figure.Columns[outcome]{
		{Name: "rate", Decimals: 3, Of: func(o outcome) float64 { return o.Rate }},
		{Name: "latency_seconds", Decimals: 6, Of: func(o outcome) float64 { return o.Latency.Seconds() }},
		{Name: "throughput", Decimals: 1, Of: func(o outcome) float64 { return o.Throughput }},
		{Name: "recovery_seconds", Decimals: 3, Of: func(o outcome) float64 { return o.Recovery.Seconds() }},
		{Name: "cores", Of: func(o outcome) float64 { return o.Cores }},
		{Name: "memory_bytes", Of: func(o outcome) float64 { return float64(o.Memory) }},
	}
	rows := [][]string{columns.Names("label", "configuration", "recovered", "met_goals")}
	for _, row := range r.Configurations {
		described := figure.AsText(describeConfiguration(r.spec, row.result.Configuration))
		for _, o := range row.result.Outcomes {
			rows = append(rows, columns.Row(o, row.Label, described, fmt.Sprint(o.Recovered), fmt.Sprint(o.Meets(r.spec.Goals))))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (r *report) tradeOffs() figure.TradeOffs {
	spread := func(e study.Estimate, unit float64) figure.Spread {
		return figure.Spread{Value: e.Mean / unit, Low: e.Low / unit, High: e.High / unit}
	}
	chart := figure.TradeOffs{
		Title: fmt.Sprintf("%s at %s", r.Name, display.PerSecond(r.Load.Rate)), Axis: "cores",
		Panels: []figure.Criterion{
			{Label: "latency, p99 (ms)", Limit: 1000 * r.Goals.Latency, LimitName: "goal"},
			{Label: "recovery (s)", Limit: r.Goals.Recovery, LimitName: "goal"},
			{Label: "throughput (records/s)", Limit: r.Load.Rate, LimitName: "load"},
			{Label: "memory (MiB)"},
		},
	}
	for _, row := range r.Configurations {
		choice := figure.Choice{Label: row.Label, Cost: row.Cores, Kind: figure.Series{Name: "misses", Style: 5}}
		if row.Label == r.Best {
			choice.Kind = figure.Series{Name: "best", Style: 2}
		} else if row.Meets {
			choice.Kind = figure.Series{Name: "meets", Style: 4}
		}
		choice.Figures = []figure.Spread{spread(row.Latency, 1e-3), {}, spread(row.Throughput, 1), spread(row.Memory, 1<<20)}
		if row.Recovery != nil {
			choice.Figures[1] = spread(*row.Recovery, 1)
		}
		chart.Choices = append(chart.Choices, choice)
	}
	return chart
}
