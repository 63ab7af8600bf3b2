package recovery

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/tsalps/tsalps/experiments/simulator"
)

const (
	// A sample has a checkpoint every sampleInterval for sampleLength, under sampleRate, and then a kill.
	sampleInterval, sampleLength = 500 * time.Millisecond, 2500 * time.Millisecond
	sampleRate                   = fullCapacity / 4
	// fewKeys are so few that a checkpoint and a restore cost only their fixed parts.
	fewKeys = 16
)

// sample is what one checkpoint of some keys really takes, and how long a kill stops their pipeline, in seconds.
type sample struct {
	keys                int
	bytes, work, outage float64
}

func (e *Experiment) sample(ctx context.Context, keys int) (taken sample, err error) {
	w := workload{keys: keys, interval: sampleInterval}
	err = e.with(ctx, fmt.Sprint("sample-", keys), w, steady(sampleRate), func(ctx context.Context, s *subject) error {
		spent, err := s.workOver(ctx, sampleLength)
		if err != nil {
			return err
		} else if spent.Count == 0 {
			return errors.New("it took no checkpoint; run the experiment on a machine that is less busy")
		}
		struck, err := s.killAtRandom(ctx, true)
		taken = sample{keys, spent.Bytes / spent.Count, spent.Seconds / spent.Count, struck.outage}
		return err
	})
	return taken, err
}

// costs sets the sample against one of fewKeys, which tells what goes with the rows.
func (s sample) costs(fixed sample) *simulator.Checkpoints {
	keys := float64(s.keys)
	changed := -keys * math.Expm1(-float64(sampleRate)*sampleInterval.Seconds()/keys)
	return &simulator.Checkpoints{
		Keys: keys, RowBytes: s.bytes / changed, Work: seconds(fixed.work), RowWork: max(s.work-fixed.work, 0) / changed,
		Start: seconds(min(fixed.outage, s.outage)), RowRestore: max(s.outage-fixed.outage, 0) / keys,
	}
}

func seconds(value float64) time.Duration { return time.Duration(value * float64(time.Second)) }
