package figure

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Column is a figure of a table and of a CSV file.
type Column[R any] struct {
	// Name heads it in the CSV. The table has Group above Heading.
	Name, Group, Heading string
	Decimals             int
	Of                   func(R) float64
}

// NewColumn returns a Column.
func NewColumn[R any](name, group, heading string, decimals int, of func(R) float64) Column[R] {
	return Column[R]{name, group, heading, decimals, of}
}

// Columns are the figures of a result.
type Columns[R any] []Column[R]

// Names returns the header of a CSV file whose first columns are labels.
func (c Columns[R]) Names(labels ...string) []string {
	for _, column := range c {
		labels = append(labels, column.Name)
	}
	return labels
}

// Headings returns the two first rows of a table whose first columns are labels.
func (c Columns[R]) Headings(labels ...string) [][]string {
	groups := make([]string, len(labels))
	for _, column := range c {
		groups, labels = append(groups, column.Group), append(labels, column.Heading)
	}
	return [][]string{groups, labels}
}

// Row returns the labels of a result and then its figures.
func (c Columns[R]) Row(result R, labels ...string) []string {
	for _, column := range c {
		labels = append(labels, strconv.FormatFloat(column.Of(result), 'f', column.Decimals, 64))
	}
	return labels
}

// Change words the way from one figure to another as a percentage.
func Change(from, to float64) string {
	if from == 0 || math.IsInf(from, 0) {
		return "-"
	}
	return fmt.Sprintf("%+.1f%%", 100*(to/from-1))
}

// WriteTable prints rows with their columns aligned to the right.
func WriteTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range rows {
		fmt.Fprintln(table, strings.Join(row, "\t")+"\t")
	}
	return table.Flush()
}
