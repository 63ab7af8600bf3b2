package campaign

import (
	"fmt"
	"io"
	"slices"

	"github.com/tsalps/tsalps/experiments/figure"
)

// writeResults prints a row for each kind of fault, and one for all.
func writeResults(out io.Writer, results []result) error {
	count := func(of func(result) int) func([]result) float64 {
		return func(some []result) (sum float64) {
			for _, r := range some {
				sum += float64(of(r))
			}
			return sum
		}
	}
	where := func(holds func(result) bool) func([]result) float64 {
		return func(some []result) float64 { return float64(len(those(some, holds))) }
	}
	recovery := func(share float64) func([]result) float64 {
		return func(some []result) float64 {
			return quantile(some, share, func(r result) float64 { return r.recovery.Seconds() })
		}
	}
	columns := figure.Columns[[]result]{
		{Group: "faults", Heading: "borne", Of: count(func(result) int { return 1 })},
		{Group: "in mid", Heading: "command", Of: where(func(r result) bool { return r.midway })},
		{Group: "commands", Heading: "failed", Of: where(func(r result) bool { return r.refused })},
		{Group: "processes", Heading: "gave up", Of: count(func(r result) int { return r.restarts })},
		{Group: "recovery", Heading: "median s", Decimals: 1, Of: recovery(0.5)},
		{Heading: "longest s", Decimals: 1, Of: recovery(1)},
	}
	rows := columns.Headings("fault")
	for _, k := range kinds() {
		if some := those(results, func(r result) bool { return r.kind == k }); len(some) > 0 {
			rows = append(rows, columns.Row(some, string(k)))
		}
	}
	return figure.WriteTable(out, append(rows, columns.Row(results, "all")))
}

// writeOutputs prints how much of each output was checked.
func writeOutputs(out io.Writer, outputs []output) error {
	rows := [][]string{{"output", "held to", "readings", "rows", "repeats"}}
	for _, o := range outputs {
		fed, heard, repeats := o.counts()
		rows = append(rows, []string{o.name, string(o.promise), fmt.Sprint(fed), fmt.Sprint(heard), fmt.Sprint(repeats)})
	}
	fmt.Fprintln(out)
	return figure.WriteTable(out, rows)
}

func those[T any](all []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !holds(one) })
}

// quantile returns the value that a share of the others lie below.
func quantile[T any](all []T, share float64, of func(T) float64) float64 {
	var values []float64
	for _, one := range all {
		values = append(values, of(one))
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)-1))]
}
