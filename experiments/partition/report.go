package partition

import (
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/tsalps/tsalps/experiments/figure"
)

// The names of the files that hold the results.
const (
	CSVFile     = "partition.csv"
	ByTasksFile = "by-tasks.png"
	BySkewFile  = "by-skew.png"
)

func columns() figure.Columns[Result] {
	return figure.Columns[Result]{
		figure.NewColumn("imbalance", "imbalance", "mean", 3, func(r Result) float64 { return r.Imbalance }),
		figure.NewColumn("worst_imbalance", "", "worst", 3, func(r Result) float64 { return r.WorstImbalance }),
		figure.NewColumn("window_copies", "a window", "copies", 0, func(r Result) float64 { return r.Window.Total }),
		figure.NewColumn("window_excess", "", "excess", 0, func(r Result) float64 { return r.Window.Excess }),
		figure.NewColumn("stream_copies", "stream", "copies", 0, func(r Result) float64 { return r.Whole.Total }),
		figure.NewColumn("stream_excess", "", "excess", 0, func(r Result) float64 { return r.Whole.Excess }),
		figure.NewColumn("crossing_percent", "crossing", "all %", 1, func(r Result) float64 { return 100 * r.Crossing }),
		figure.NewColumn("hot_crossing_percent", "", "hot %", 1, func(r Result) float64 { return 100 * r.HotCrossing }),
		figure.NewColumn("ns_per_record", "ns a", "record", 1, func(r Result) float64 { return r.Nanoseconds }),
	}
}

// WriteTable prints the results of one stream, and how TSA compares with D-Choices if both are there.
func WriteTable(w io.Writer, results []Result) error {
	rows := columns().Headings("tasks", "method")
	for _, result := range results {
		rows = append(rows, columns().Row(result, strconv.Itoa(result.Layout.Tasks), string(result.Method)))
	}
	if err := figure.WriteTable(w, rows); err != nil {
		return err
	}
	changes := againstDChoices(results)
	if len(changes) == 0 {
		return nil
	}
	fmt.Fprintln(w, "\nChange from D-Choices:")
	headings := []string{"tasks", "method", "excess a window", "excess in stream", "crossing", "hot crossing"}
	return figure.WriteTable(w, append([][]string{headings}, changes...))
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
			figure.Change(base.Window.Excess, r.Window.Excess), figure.Change(base.Whole.Excess, r.Whole.Excess),
			figure.Change(base.Crossing, r.Crossing), figure.Change(base.HotCrossing, r.HotCrossing),
		})
	}
	return rows
}

// WriteCSV writes a header and a row for each result.
func WriteCSV(w io.Writer, results []Result) error {
	rows := [][]string{columns().Names("stream", "method", "tasks", "senders", "workers")}
	for _, r := range results {
		row := []string{r.Stream, string(r.Method)}
		for _, count := range []int{r.Layout.Tasks, r.Layout.Senders, r.Layout.Workers} {
			row = append(row, strconv.Itoa(count))
		}
		rows = append(rows, columns().Row(r, row...))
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
