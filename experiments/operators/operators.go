// Package operators times formats, windows, joins and the Nexmark queries beside Flink SQL, on generated files, and
// checks that both engines give the same rows. docs/benchmarks.md gives the method and the current figures.
package operators

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tsalps/tsalps/experiments/bench"
	"github.com/tsalps/tsalps/experiments/flinksql"
)

// Config says what to measure.
type Config struct {
	// Program is the tsalps binary.
	Program string
	// FlinkHome is where Flink is installed. Without it, only our side is timed.
	FlinkHome string
	// Clicks and Events are the numbers of records for the single operators and for Nexmark.
	Clicks, Events int
	// Runs is how often each query is timed. The median is reported.
	Runs int
	// Only, if set, are those of Names() to run.
	Only []string
}

// group is a table of queries.
type group struct {
	name    string
	queries []query
}

func groups() []group { return []group{{"single", singleQueries()}, {"nexmark", nexmarkQueries()}} }

const overlapName = "overlap"

// Names returns the tables and the queries in them.
func Names() (names []string) {
	for _, group := range groups() {
		names = append(names, group.name)
		for _, query := range group.queries {
			names = append(names, query.name)
		}
	}
	return append(names, overlapName)
}

func (c Config) wants(name string) bool { return len(c.Only) == 0 || slices.Contains(c.Only, name) }

// comparison is one run of the measurements.
type comparison struct {
	*bench.Bench
	config Config
	// flink is nil if we run alone.
	flink *flinksql.Flink
}

// Run prints each table as it is measured.
func Run(ctx context.Context, config Config, out io.Writer) error {
	return bench.With(config.Program, config.Runs, out, func(b *bench.Bench) (err error) {
		c := &comparison{Bench: b, config: config}
		if config.FlinkHome != "" {
			if c.flink, err = flinksql.Start(ctx, config.FlinkHome, b); err != nil {
				return err
			}
			defer c.flink.Stop()
		}
		for _, group := range groups() {
			if err := c.compareAll(ctx, group); err != nil {
				return err
			}
		}
		if config.wants(overlapName) {
			return c.overlap(ctx)
		}
		return nil
	})
}

func (c *comparison) compareAll(ctx context.Context, group group) error {
	queries := slices.DeleteFunc(group.queries, func(q query) bool { return !c.config.wants(group.name) && !c.config.wants(q.name) })
	if len(queries) == 0 {
		return nil
	}
	c.Row("QUERY | ROWS | SECONDS | CPU | FLINK, WARM | CPU | MODE | SPEED-UP")
	product := 1.0
	for _, query := range queries {
		speedUp, err := c.compare(ctx, query)
		if err != nil {
			_ = c.EndTable() // The rows so far took minutes.
			return err
		}
		product *= speedUp
	}
	if c.flink != nil {
		c.Row("geometric mean |  |  |  |  |  |  | %.2fx", math.Pow(product, 1/float64(len(queries))))
	}
	return c.EndTable()
}

// compare adds the row of a query, and returns how many times as long Flink takes.
func (c *comparison) compare(ctx context.Context, q query) (float64, error) {
	if err := q.prepare(c.Dir, c.config); err != nil {
		return 0, err
	}
	timed, err := c.Time(ctx, q.job())
	if err != nil {
		return 0, err
	}
	ours := timed[0]
	rows, err := bench.DigestOf(c.Path(bench.Output))
	if err != nil {
		return 0, err
	}
	flinks, speedUp := "- | - | - | -", 0.0
	if c.flink != nil {
		statements, err := q.onFlink(c.Dir)
		if err != nil {
			return 0, err
		}
		mode, theirs, err := c.flink.Time(statements, rows)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", q.name, err)
		}
		speedUp = theirs.Seconds / ours.Seconds
		flinks = fmt.Sprintf("%.3f | %.2f | %s | %.2fx", theirs.Seconds, theirs.ProcessorSeconds, mode, speedUp)
	}
	c.Row("%s | %d | %.3f | %.2f | "+flinks, q.name, rows.Rows, ours.Seconds, ours.ProcessorSeconds)
	return speedUp, nil
}
