// Package sweep times inputs of odd kinds at three sizes, beside Flink SQL, one job through each interface,
// and the requests of a server that has many pipelines.
// docs/benchmarks.md gives the method and the current figures.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tsalps/tsalps/experiments/bench"
	"github.com/tsalps/tsalps/experiments/flinksql"
)

// Config says what to measure.
type Config struct {
	// Program is the tsalps binary.
	Program string
	// FlinkHome is where Flink is installed. Without it, only our side is timed.
	FlinkHome string
	// Bytes is the usual size of an input. The small one is a thousandth of that, and the large one ten times as much.
	Bytes int
	// Runs is how often each job is timed. The median is reported.
	Runs int
	// Parts are those of Parts() to run.
	Parts []string
}

const interfacesPart, serverPart = "interfaces", "server"

// Parts returns the names of the inputs, and those of the other tables.
func Parts() (names []string) {
	for _, in := range inputs() {
		names = append(names, in.name)
	}
	return append(names, interfacesPart, serverPart)
}

// sweep is one run of the measurements.
type sweep struct {
	*bench.Bench
	usualBytes int
	// flink is nil if we run alone.
	flink *flinksql.Flink
}

func (s *sweep) sizes() []int { return []int{s.usualBytes / 1000, s.usualBytes, 10 * s.usualBytes} }

// Run prints each table as it is measured.
func Run(ctx context.Context, config Config, out io.Writer) error {
	return bench.With(config.Program, config.Runs, out, func(b *bench.Bench) (err error) {
		s := &sweep{Bench: b, usualBytes: config.Bytes}
		wanted := slices.DeleteFunc(inputs(), func(in input) bool { return !slices.Contains(config.Parts, in.name) })
		if len(wanted) > 0 {
			err = errors.Join(s.compareAll(ctx, wanted, config.FlinkHome), s.EndTable())
		}
		if err == nil && slices.Contains(config.Parts, interfacesPart) {
			err = errors.Join(s.interfaces(ctx, inputs()[0]), s.EndTable())
		}
		if err == nil && slices.Contains(config.Parts, serverPart) {
			err = errors.Join(s.servers(ctx), s.EndTable())
		}
		return err
	})
}

func (s *sweep) compareAll(ctx context.Context, wanted []input, flinkHome string) (err error) {
	if flinkHome != "" {
		if s.flink, err = flinksql.Start(ctx, flinkHome, s.Bench); err != nil {
			return err
		}
		defer s.flink.Stop()
	}
	s.Row("INPUT | SMALL, SECONDS | MiB | USUAL | MiB | TEN TIMES | MiB | ROWS | FLINK, WARM | SPEED-UP")
	for _, in := range wanted {
		if err := s.compare(ctx, in); err != nil {
			return fmt.Errorf("%s: %w", in.name, err)
		}
	}
	return nil
}

// compare adds the row of an input.
func (s *sweep) compare(ctx context.Context, in input) error {
	row, beside := in.name, ""
	for _, size := range s.sizes() {
		err := s.withFiles(in, size, func(path string) error {
			ours, err := s.Time(ctx, in.job(path))
			if err != nil {
				return err
			}
			if row += fmt.Sprintf("\t%.3f\t%d", ours[0].Seconds, ours[0].PeakBytes>>20); size == s.usualBytes {
				beside, err = s.besideFlink(in, path, ours[0].Seconds)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	s.Row("%s | %s", row, beside)
	return nil
}

// withFiles keeps an input on disk only while it is used.
func (s *sweep) withFiles(in input, size int, use func(path string) error) error {
	dir := s.Path("input")
	path, err := in.create(dir, size)
	if err == nil {
		err = use(path)
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// besideFlink returns the cells that compare our last run with Flink's, which must give the same rows.
func (s *sweep) besideFlink(in input, path string, ourSeconds float64) (string, error) {
	rows, err := bench.DigestOf(s.Path(bench.Output))
	if err != nil || s.flink == nil {
		return fmt.Sprintf("%d\t-\t-", rows.Rows), err
	}
	if in.packing == oneFile {
		if err := flinksql.Deal(path, path+".parts"); err != nil {
			return "", err
		}
		path += ".parts"
	}
	// In streaming mode, an aggregate with no window would write every update.
	_, theirs, err := s.flink.Time(flinksql.Query{flinksql.Batch: {flinksql.Table("t", in.columns, "json", path), in.sql}}, rows)
	return fmt.Sprintf("%d\t%.3f\t%.1fx", rows.Rows, theirs.Seconds, theirs.Seconds/ourSeconds), err
}

// interfaces times a job as a command, and then applied through the API, which must give the same rows.
func (s *sweep) interfaces(ctx context.Context, in input) error {
	s.Row("INPUT SIZE | COMMAND, SECONDS | ONE SERVER | TWO WORKERS")
	for _, size := range s.sizes() {
		err := s.withFiles(in, size, func(path string) error {
			command, err := s.Time(ctx, in.job(path))
			if err != nil {
				return err
			}
			rows, digestErr := bench.DigestOf(s.Path(bench.Output))
			server, serverErr := s.applied(ctx, in.job(path), 0, rows)
			workers, workersErr := s.applied(ctx, in.job(path), 2, rows)
			s.Row("%s | %.3f | %.3f | %.3f", humanize.Bytes(uint64(size)), command[0].Seconds, server, workers)
			return errors.Join(digestErr, serverErr, workersErr)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// applied returns the median seconds of a job on a cluster.
func (s *sweep) applied(ctx context.Context, job bench.Job, workers int, wanted bench.Digest) (_ float64, err error) {
	seconds := make([]float64, s.Runs)
	for i := range seconds {
		if seconds[i], err = s.OnCluster(ctx, job, workers); err != nil {
			return 0, err
		}
	}
	rows, err := bench.DigestOf(s.Path(bench.Output))
	if err == nil && rows != wanted {
		err = fmt.Errorf("the %d rows of a server with %d workers differ from the command's %d", rows.Rows, workers, wanted.Rows)
	}
	return bench.Median(seconds), err
}
