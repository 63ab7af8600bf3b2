// Package speed measures the whole tsalps process on real books and Reddit
// comments: throughput beside Flink, neighbouring pipelines, memory, start-up
// and latency. docs/benchmarks.md gives the method and the current figures.
package speed

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

// Config says what to measure.
type Config struct {
	// Program is the tsalps binary.
	Program string
	// Books and Comments are globs of text files and of Reddit comment dumps. They are repeated up to Megabytes and twice that.
	Books, Comments string
	Megabytes       int64
	// Peer, if set, is a program that times the same two jobs on Flink. See runPeer.
	Peer string
	// Runs is how often each job is timed. The median is reported.
	Runs int
	// Parts are those of Parts() to run.
	Parts []string
}

// Parts returns the names of the measurements, in the order in which they run.
func Parts() []string {
	return []string{"throughput", "neighbours", "memory", "start", "cluster", "balanced", "latency"}
}

// bench is one run of the measurements.
type bench struct {
	Config
	// dir holds the inputs, pipeline files and outputs.
	dir             string
	books, comments input
	table           *tabwriter.Writer
}

// Run prints a table for each part as it is measured.
func Run(ctx context.Context, config Config, out io.Writer) error {
	dir, err := os.MkdirTemp("", "tsalps-speed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is in the system's temporary directory.
	b := &bench{Config: config, dir: dir, table: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	if b.books, b.comments, err = b.makeInputs(ctx, 1); err != nil {
		return err
	}
	// Memory comes before the parts that make this process large, since Linux charges a child with its parent's peak.
	parts := []func(context.Context) error{b.throughput, b.neighbours, b.memory, b.start, b.cluster, b.balanced, b.latency}
	for i, name := range Parts() {
		if !slices.Contains(config.Parts, name) {
			continue
		}
		if err := parts[i](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintln(b.table)
		if err := b.table.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// row prints cells that are separated by " | " in format.
func (b *bench) row(format string, args ...any) {
	fmt.Fprintf(b.table, strings.ReplaceAll(format, " | ", "\t")+"\n", args...)
}

func (b *bench) throughput(ctx context.Context) error {
	b.row("THROUGHPUT | MB | ROWS | SECONDS | MB/S | FLINK, WARM | SPEED-UP")
	for _, job := range []job{wordCount(b.books), minuteWindows(b.comments)} {
		timed, err := b.time(ctx, job)
		if err != nil {
			return err
		}
		seconds, megabytes := timed[0].seconds, float64(job.input.bytes)/1e6
		ours, err := digest(b.path(outputName))
		if err != nil {
			return err
		}
		flink, speedUp := "-", "-"
		if b.Peer != "" {
			warm, err := b.runPeer(ctx, job, ours)
			if err != nil {
				return err
			}
			flink, speedUp = fmt.Sprintf("%.3f", warm), fmt.Sprintf("%.2fx", warm/seconds)
		}
		b.row("%s | %.0f | %d | %.3f | %.0f | %s | %s", job.name, megabytes, ours.rows, seconds, megabytes/seconds, flink, speedUp)
	}
	return nil
}

func (b *bench) neighbours(ctx context.Context) error {
	b.row("NEIGHBOUR | SECONDS | RATIO")
	for _, family := range [][]job{wordCountFamily(b.books), minuteWindowsFamily(b.comments)} {
		timed, err := b.time(ctx, family...)
		if err != nil {
			return err
		}
		for i, job := range family {
			b.row("%s | %.3f | %.2f", job.name, timed[i].seconds, timed[i].seconds/timed[0].seconds)
		}
	}
	return nil
}

func (b *bench) memory(ctx context.Context) error {
	const scale = 10
	books, comments, err := b.makeInputs(ctx, scale)
	if err != nil {
		return err
	}
	b.row("MEMORY | PEAK MIB | AT %dX THE INPUT | ADDED ROWS | BYTES AN ADDED ROW", scale)
	for _, pair := range [][2]job{{wordCount(b.books), wordCount(books)}, {minuteWindows(b.comments), minuteWindows(comments)}} {
		var peaks, rows [2]int64
		for i, job := range pair {
			timed, err := b.time(ctx, job)
			if err != nil {
				return err
			}
			written, err := digest(b.path(outputName))
			if err != nil {
				return err
			}
			peaks[i], rows[i] = timed[0].peakBytes, written.rows
		}
		perRow := "-"
		if rows[1] > rows[0] {
			perRow = fmt.Sprint((peaks[1] - peaks[0]) / (rows[1] - rows[0]))
		}
		b.row("%s | %d | %d | %d | %s", pair[0].name, peaks[0]>>20, peaks[1]>>20, rows[1]-rows[0], perRow)
	}
	return nil
}

func (b *bench) start(ctx context.Context) error {
	const lines = 1000
	books, err := head(ctx, b.books, lines)
	if err != nil {
		return err
	}
	comments, err := head(ctx, b.comments, lines)
	if err != nil {
		return err
	}
	jobs := []job{wordCount(books), minuteWindows(comments)}
	timed, err := b.time(ctx, jobs...)
	if err != nil {
		return err
	}
	b.row("%d LINES | START TO EXIT", lines)
	for i, job := range jobs {
		b.row("%s | %.0f ms", job.name, 1000*timed[i].seconds)
	}
	return nil
}

func (b *bench) balanced(ctx context.Context) error {
	many, err := uniformKeys(b.path("keys"), b.Megabytes*1e6)
	if err != nil {
		return err
	}
	few, err := head(ctx, many, many.lines/50)
	if err != nil {
		return err
	}
	b.row("BALANCED KEYS | AUTO, SECONDS | HASH, SECONDS | RATIO | AUTO STAYED ON HASHING")
	for _, keys := range []input{many, few} {
		auto := balancedKeys(keys, "auto", keys == few)
		timed, err := b.time(ctx, auto, balancedKeys(keys, "hash", keys == few))
		if err != nil {
			return err
		}
		b.row("%s | %.3f | %.3f | %.3f | %t", auto.name, timed[0].seconds, timed[1].seconds, timed[0].seconds/timed[1].seconds,
			!strings.Contains(timed[0].messages, "splits hot keys"))
	}
	return nil
}
