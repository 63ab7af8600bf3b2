package broadcast

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/tsalps/tsalps/experiments/figure"
)

// CSVFile is the name of the file that holds all results.
const CSVFile = "broadcast.csv"

func milliseconds(r Result) float64 { return 1e3 * r.Took.Seconds() }

func (s *Scenario) links() string {
	if s.Simulated {
		return "simulated"
	}
	return "sockets"
}

func (s *Scenario) gather() string {
	if s.Sync {
		return "sync"
	}
	return "async"
}

func (s *Scenario) size() string { return humanize.IBytes(uint64(s.Bytes)) }

// WriteCSV writes a header and a row for each result.
func WriteCSV(w io.Writer, results []Result) error {
	rows := [][]string{{"links", "gather", "workers", "tasks", "bytes", "method", "route", "ms"}}
	for _, r := range results {
		rows = append(rows, []string{
			r.links(), r.gather(), strconv.Itoa(r.Workers), strconv.Itoa(r.Workers * r.Tasks), strconv.Itoa(r.Bytes),
			r.Method.String(), r.Chose.String(), fmt.Sprintf("%.3f", milliseconds(r)),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// WriteTable prints what Measure returned for some scenarios, with how auto compares with naive and with the best route.
func WriteTable(w io.Writer, results []Result) error {
	heading := []string{"links", "gather", "workers", "message"}
	for _, method := range Methods() {
		heading = append(heading, method.String())
	}
	rows := [][]string{append(heading, "auto chose", "naive / auto", "auto / best")}
	for methods := range slices.Chunk(results, len(Methods())) {
		naive, routes, auto := methods[0], methods[1:len(methods)-1], methods[len(methods)-1]
		best := slices.MinFunc(routes, func(a, b Result) int { return cmp.Compare(a.Took, b.Took) })
		row := []string{auto.links(), auto.gather(), strconv.Itoa(auto.Workers), auto.size()}
		for _, r := range methods {
			row = append(row, fmt.Sprintf("%.2f", milliseconds(r)))
		}
		rows = append(rows, append(row, auto.Chose.String(),
			fmt.Sprintf("%.1fx", milliseconds(naive)/milliseconds(auto)), fmt.Sprintf("%.2f", milliseconds(auto)/milliseconds(best))))
	}
	fmt.Fprintln(w, "Milliseconds for each message, until every task has answered (sync), or with many under way (async):")
	return figure.WriteTable(w, rows)
}

// Charts shows every method over the sizes of message, with a row for each cluster and a chart for each kind of links.
func Charts(results []Result) (charts []figure.Chart[Result]) {
	for _, links := range figure.Distinct(results, func(r Result) string { return r.links() }) {
		chart := figure.Chart[Result]{
			File: "broadcast-" + links + ".png", Axis: "message",
			Results: slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.links() != links }),
			Along:   func(r Result) string { return r.size() },
			Row:     func(r Result) string { return fmt.Sprintf("%d workers, %s gather", r.Workers, r.gather()) },
			Method: func(r Result) figure.Series {
				return figure.Series{Name: r.Method.String(), Style: slices.Index(Methods(), r.Method)}
			},
			Panels: []figure.Panel[Result]{{Label: "ms for each message", Floor: 0.1, Of: milliseconds}},
		}
		charts = append(charts, chart)
	}
	return charts
}
