// Package tuning is `tsalps experiment tuning`: how few trials Demeter needs, and what it saves over a day.
//
// The parts search and day run the production search and ALPS on simulated pipelines (subjects.go),
// whose answers to the settings follow measurements of the dataplane (engine.go). The part live runs the real program.
package tuning

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/plot/plotter"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/scaling"
)

// Experiment is its settings and, once it has run, its results.
type Experiment struct {
	// Seeds is how often each grid is searched.
	Seeds int
	// Traces are the loads of the part day. Without any, it makes some up.
	Traces []scaling.Trace
	// Program is the tsalps binary, and Duration the length of the part live.
	Program  string
	Duration time.Duration

	Tables   io.Writer
	Progress func(format string, args ...any)

	Targets figure.Targets
	Files   []File
}

// File is a table or a plot that may be saved.
type File struct {
	Name  string
	Write func(io.Writer) error
}

// Parts returns the names of the parts, in order.
func Parts() []string { return []string{"search", "day", "live"} }

// Run runs the parts that are named, and prints their tables and the targets.
func (e *Experiment) Run(ctx context.Context, parts []string) error {
	for i, run := range []func(context.Context) error{e.searches, e.days, e.live} {
		if slices.Contains(parts, Parts()[i]) {
			if err := run(ctx); err != nil {
				return err
			}
		}
	}
	e.Files = append(e.Files, File{"targets.csv", e.Targets.WriteCSV})
	return e.Targets.WriteTable(e.Tables)
}

func (e *Experiment) traces() []scaling.Trace {
	if len(e.Traces) > 0 {
		return e.Traces
	}
	return []scaling.Trace{scaling.MadeUp("made-up waves", 2*historyDays, 0), scaling.MadeUp("made-up bursts", 2*historyDays, 2)}
}

// inParallel returns the error of ctx once that is done, since results then mean nothing.
func inParallel[T any](ctx context.Context, jobs []T, run func(T) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, job := range jobs {
		if ctx.Err() == nil {
			group.Go(func() error { return run(job) })
		}
	}
	err := group.Wait()
	return cmp.Or(ctx.Err(), err)
}

// tabulate prints a table, and keeps it as a CSV file.
func tabulate[R any](
	e *Experiment, file, title string, columns figure.Columns[R], results []R, labels func(R) []string, headings ...string,
) error {
	table, records := columns.Headings(headings...), [][]string{columns.Names(headings...)}
	for _, result := range results {
		texts := labels(result)
		table = append(table, columns.Row(result, slices.Clone(texts)...))
		for i := range texts {
			texts[i] = figure.AsText(texts[i])
		}
		records = append(records, columns.Row(result, texts...))
	}
	e.Files = append(e.Files, File{file, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records) }})
	fmt.Fprintf(e.Tables, "\n%s\n", title)
	return figure.WriteTable(e.Tables, table)
}

// curveOf draws each value in the middle of its step, in multiples of a unit.
func curveOf(series figure.Series, values []float64, step, unit float64) figure.Curve {
	points := make(plotter.XYs, len(values))
	for i, value := range values {
		points[i] = plotter.XY{X: (float64(i) + 0.5) * step, Y: value / unit}
	}
	return figure.Curve{Series: series, Points: points}
}

func loadSeries() figure.Series    { return figure.Series{Name: "load", Style: 2} }
func fixedSeries() figure.Series   { return figure.Series{Name: "best fixed"} }
func alpsSeries() figure.Series    { return figure.Series{Name: "ALPS", Style: 4} }
func demeterSeries() figure.Series { return figure.Series{Name: "Demeter", Style: 5} }
