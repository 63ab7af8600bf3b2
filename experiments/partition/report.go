package partition

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// The names of the files that hold the results.
const (
	CSVFile     = "partition.csv"
	ByTasksFile = "by-tasks.png"
	BySkewFile  = "by-skew.png"
)

// figure is a column of the table and of the CSV.
type figure struct {
	// name heads it in the CSV. The table has group above heading.
	name, group, heading string
	decimals             int
	of                   func(Result) float64
}

func figures() []figure {
	return []figure{
		{"imbalance", "imbalance", "mean", 3, func(r Result) float64 { return r.Imbalance }},
		{"worst_imbalance", "", "worst", 3, func(r Result) float64 { return r.WorstImbalance }},
		{"window_copies", "a window", "copies", 0, func(r Result) float64 { return r.Window.Total }},
		{"window_excess", "", "excess", 0, func(r Result) float64 { return r.Window.Excess }},
		{"stream_copies", "stream", "copies", 0, func(r Result) float64 { return r.Whole.Total }},
		{"stream_excess", "", "excess", 0, func(r Result) float64 { return r.Whole.Excess }},
		{"crossing_percent", "crossing", "all %", 1, func(r Result) float64 { return 100 * r.Crossing }},
		{"hot_crossing_percent", "", "hot %", 1, func(r Result) float64 { return 100 * r.HotCrossing }},
		{"ns_per_record", "ns a", "record", 1, func(r Result) float64 { return r.Nanoseconds }},
	}
}

func (f figure) format(result Result) string {
	return strconv.FormatFloat(f.of(result), 'f', f.decimals, 64)
}

// WriteTable prints the results of one stream, and how TSA compares with D-Choices if both are there.
func WriteTable(w io.Writer, results []Result) error {
	groups, headings := []string{"", ""}, []string{"tasks", "method"}
	for _, figure := range figures() {
		groups, headings = append(groups, figure.group), append(headings, figure.heading)
	}
	rows := [][]string{groups, headings}
	for _, result := range results {
		row := []string{strconv.Itoa(result.Layout.Tasks), string(result.Method)}
		for _, figure := range figures() {
			row = append(row, figure.format(result))
		}
		rows = append(rows, row)
	}
	if err := align(w, rows); err != nil {
		return err
	}
	changes := againstDChoices(results)
	if len(changes) == 0 {
		return nil
	}
	fmt.Fprintln(w, "\nChange from D-Choices:")
	headings = []string{"tasks", "method", "excess a window", "excess in stream", "crossing", "hot crossing"}
	return align(w, append([][]string{headings}, changes...))
}

func againstDChoices(results []Result) (rows [][]string) {
	for _, r := range results {
		i := slices.IndexFunc(results, func(other Result) bool { return other.Method == DChoices && other.Layout == r.Layout })
		if i < 0 || r.Method != TSA && r.Method != LocalTSA {
			continue
		}
		base := results[i]
		rows = append(rows, []string{
			strconv.Itoa(r.Layout.Tasks), string(r.Method),
			change(base.Window.Excess, r.Window.Excess), change(base.Whole.Excess, r.Whole.Excess),
			change(base.Crossing, r.Crossing), change(base.HotCrossing, r.HotCrossing),
		})
	}
	return rows
}

func change(from, to float64) string {
	if from == 0 {
		return "-"
	}
	return fmt.Sprintf("%+.1f%%", 100*(to/from-1))
}

func align(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t")+"\t")
	}
	return table.Flush()
}

// WriteCSV writes a header and a row for each result.
func WriteCSV(w io.Writer, results []Result) error {
	header := []string{"stream", "method", "tasks", "senders", "workers"}
	for _, figure := range figures() {
		header = append(header, figure.name)
	}
	rows := [][]string{header}
	for _, r := range results {
		row := []string{r.Stream, string(r.Method)}
		for _, count := range []int{r.Layout.Tasks, r.Layout.Senders, r.Layout.Workers} {
			row = append(row, strconv.Itoa(count))
		}
		for _, figure := range figures() {
			row = append(row, figure.format(r))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// WriteAssignments writes one task number a line.
func WriteAssignments(w io.Writer, tasks []uint16) error {
	const linesPerWrite = 1 << 14
	var lines []byte
	for chunk := range slices.Chunk(tasks, linesPerWrite) {
		lines = lines[:0]
		for _, task := range chunk {
			lines = append(strconv.AppendUint(lines, uint64(task), 10), '\n')
		}
		if _, err := w.Write(lines); err != nil {
			return err
		}
	}
	return nil
}
