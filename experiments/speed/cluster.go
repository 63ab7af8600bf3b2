package speed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tsalps/tsalps/experiments/bench"
)

// laps is how often the input is read where a job has to last for several checkpoints.
const laps = 20

// lapsOf returns an input that reads another several times over, through links.
func lapsOf(once input) (input, error) {
	dir := once.url + ".laps"
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return once, err
	}
	for lap := range laps {
		if err := os.Link(once.url, filepath.Join(dir, fmt.Sprint(lap))); err != nil {
			return once, err
		}
	}
	return input{url: dir, bytes: laps * once.bytes, lines: laps * once.lines}, nil
}

// cluster compares a plain run with one that takes checkpoints, and with two workers.
func (s *suite) cluster(ctx context.Context) error {
	books, err := lapsOf(s.books)
	if err != nil {
		return err
	}
	comments, err := lapsOf(s.comments)
	if err != nil {
		return err
	}
	s.Row("THROUGHPUT BESIDE A PLAIN RUN | PLAIN, SECONDS | WITH CHECKPOINTS | ON TWO WORKERS")
	for _, plain := range []job{wordCount(books), minuteWindows(comments)} {
		saved := plain.runnable()
		saved.Checkpoints = true
		var alone, withCheckpoints, onWorkers []float64
		for range s.Runs {
			first, err := s.Once(ctx, plain.runnable())
			if err != nil {
				return err
			}
			second, err := s.Once(ctx, saved)
			if err != nil {
				return err
			}
			third, err := s.OnCluster(ctx, plain.runnable(), 2)
			if err != nil {
				return err
			}
			alone = append(alone, first.Seconds)
			withCheckpoints, onWorkers = append(withCheckpoints, first.Seconds/second.Seconds), append(onWorkers, first.Seconds/third)
		}
		s.Row("%s | %.2f | %.0f%% | %.0f%%", plain.name, bench.Median(alone),
			100*bench.Median(withCheckpoints), 100*bench.Median(onWorkers))
	}
	return nil
}
