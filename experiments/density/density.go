// Package density measures how many small stateful pipelines one node holds, and at what cost.
//
// It works from outside: it starts real processes with default settings, reads their memory and
// processor time from /proc, and holds every row that they write to a naive twin of the rules.
// docs/benchmarks.md gives the method and the current figures.
package density

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/rig"
)

// Config says what to measure.
type Config struct {
	// Program is the tsalps binary.
	Program string
	Parts   []string
	// Rules is how many pipelines run, Rate the messages a second, and Duration how long a load lasts.
	Rules, Rate int
	Duration    time.Duration
	// Edits is how often one rule is edited.
	Edits int
	// BudgetMiB is the memory for state in the part that outgrows it.
	BudgetMiB int
	// Save, if set, is given each table as CSV and each plot.
	Save func(name string, write func(io.Writer) error) error
}

// lab is one run of the experiment.
type lab struct {
	Config
	dir     string
	out     io.Writer
	targets figure.Targets
	// held is the most rules that have met the bound on latency, by the name of their feed.
	held map[string]int
}

type part struct {
	name string
	run  func(*lab, context.Context) error
}

func parts() []part {
	return []part{
		{fileFeed, func(l *lab, ctx context.Context) error { return l.life(ctx, fileFeed) }},
		{brokerFeed, func(l *lab, ctx context.Context) error { return l.life(ctx, brokerFeed) }},
		{"edits", (*lab).edits},
		{"growth", (*lab).growth},
		{"baseline", (*lab).baseline},
		{"spill", (*lab).spill},
	}
}

// Parts returns the names of all, in the order in which they run.
func Parts() (names []string) {
	for _, p := range parts() {
		names = append(names, p.name)
	}
	return names
}

// Run prints the tables of the chosen parts, and then whether each target is met.
func Run(ctx context.Context, config Config, out io.Writer) error {
	dir, err := os.MkdirTemp("", "tsalps-density-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is in the system's temporary directory.
	l := &lab{Config: config, dir: dir, out: out, held: map[string]int{}}
	for _, p := range parts() {
		if !slices.Contains(config.Parts, p.name) {
			continue
		}
		if err := p.run(l, ctx); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return errors.Join(l.targets.WriteTable(out), l.save("targets.csv", l.targets.WriteCSV))
}

// site returns a rig with no processes yet, in a new directory.
func (l *lab) site(name string) (*rig.Rig, error) {
	dir, err := os.MkdirTemp(l.dir, name+"-")
	return &rig.Rig{Program: l.Program, Dir: dir}, err
}

// table prints rows, of which the first has the headings, and saves them.
func (l *lab) table(name string, rows [][]string) error {
	fmt.Fprintf(l.out, "\n%s\n", name)
	return errors.Join(figure.WriteTable(l.out, rows),
		l.save(name+".csv", func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) }))
}

func (l *lab) save(name string, write func(io.Writer) error) error {
	if l.Save == nil {
		return nil
	}
	return l.Save(name, write)
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
