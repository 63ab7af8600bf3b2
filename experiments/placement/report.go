package placement

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/tsalps/tsalps/experiments/figure"
)

// The names of the files that hold the results.
const (
	CSVFile   = "placement.csv"
	ChartFile = "placement.png"
)

func latency(r Result) float64    { return 1e3 * r.Latency }
func tail(r Result) float64       { return 1e3 * r.Tail }
func throughput(r Result) float64 { return r.Throughput }
func restart(r Result) float64    { return r.Restart }
func cascade(r Result) float64    { return r.Cascade }
func placing(r Result) float64    { return 1e3 * r.Placing }

// anyRack is the mean recovery over all racks, with none for those that the job is not in.
func anyRack(r Result) float64 { return r.Exposure * r.Restart }

func columns() figure.Columns[Result] {
	return figure.Columns[Result]{
		figure.NewColumn("tasks", "", "tasks", 0, func(r Result) float64 { return r.Tasks }),
		figure.NewColumn("workers_used", "workers", "used", 0, func(r Result) float64 { return r.Used }),
		figure.NewColumn("racks_used_percent", "racks", "used %", 0, func(r Result) float64 { return 100 * r.Exposure }),
		figure.NewColumn("latency_ms", "latency", "mean ms", 2, latency),
		figure.NewColumn("latency_p99_ms", "", "p99 ms", 2, tail),
		figure.NewColumn("throughput", "throughput", "x load", 2, throughput),
		figure.NewColumn("restart_s", "recovery", "restart s", 2, restart),
		figure.NewColumn("cascade_s", "", "cascade s", 2, cascade),
		figure.NewColumn("placing_ms", "placing", "ms", 1, placing),
	}
}

func rows(header [][]string, results []Result) [][]string {
	for _, r := range results {
		header = append(header, columns().Row(r, string(r.Scenario.Shape), strconv.Itoa(r.Scenario.Workers), string(r.Method)))
	}
	return header
}

// WriteCSV writes a header and a row for each result.
func WriteCSV(w io.Writer, results []Result) error {
	return csv.NewWriter(w).WriteAll(rows([][]string{columns().Names("shape", "workers", "method")}, results))
}

// WriteTable prints what Measure returned for some scenarios, and how Nirvana compares with the better baseline.
func WriteTable(w io.Writer, results []Result) error {
	if err := figure.WriteTable(w, rows(columns().Headings("shape", "workers", "method"), results)); err != nil {
		return err
	}
	fmt.Fprintln(w, "\nNirvana beside the better of round-robin and co-location, figure by figure:")
	changes := [][]string{{"shape", "workers", "latency", "p99", "restart", "restart, any rack", "cascade", "throughput"}}
	scenarios := slices.Collect(slices.Chunk(results, len(Methods())))
	for _, methods := range scenarios {
		scenario := methods[0].Scenario
		changes = append(changes, append([]string{string(scenario.Shape), strconv.Itoa(scenario.Workers)}, compare(methods)...))
	}
	return figure.WriteTable(w, append(changes, append([]string{"geometric mean", ""}, compare(scenarios...)...)))
}

// compare words Nirvana's figures against the baselines', over the results of some scenarios.
func compare(scenarios ...[]Result) (cells []string) {
	means := func(of func(Result) float64, better func(a, b float64) float64) (baseline, ours float64) {
		baseline, ours = 1, 1
		for _, methods := range scenarios {
			root := 1 / float64(len(scenarios))
			get := func(method Method) float64 { return math.Pow(of(methods[slices.Index(Methods(), method)]), root) }
			baseline, ours = baseline*better(get(RoundRobin), get(CoLocation)), ours*get(Nirvana)
		}
		return baseline, ours
	}
	for _, of := range []func(Result) float64{latency, tail, restart, anyRack, cascade} {
		cells = append(cells, figure.Change(means(of, math.Min)))
	}
	baseline, ours := means(throughput, math.Max)
	return append(cells, fmt.Sprintf("%.2fx", ours/baseline))
}

// Chart shows every method over the sizes of cluster, with a row for each shape.
func Chart(results []Result) figure.Chart[Result] {
	return figure.Chart[Result]{
		File: ChartFile, Results: results, Axis: "workers",
		Along: func(r Result) string { return strconv.Itoa(r.Scenario.Workers) },
		Row:   func(r Result) string { return string(r.Scenario.Shape) },
		Method: func(r Result) figure.Series {
			return figure.Series{Name: string(r.Method), Style: []int{0, 1, 2, 5}[slices.Index(Methods(), r.Method)]}
		},
		Panels: []figure.Panel[Result]{
			{Label: "mean latency, ms", Of: latency},
			{Label: "throughput, x load", Of: throughput},
			{Label: "recovery by restart, s", Of: restart},
			{Label: "recovery by cascade, s", Floor: 0.1, Of: cascade},
			{Label: "placing, ms", Floor: 0.01, Of: placing},
		},
	}
}
