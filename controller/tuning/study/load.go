package study

import (
	"cmp"
	"context"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
)

// Flood feeds a configuration more than it can take. Event time keeps pace with what is
// offered, so at first no window closes; a second trial near its limit has that work too.
func Flood(ctx context.Context, try trial.Try, configuration trial.Configuration) (trial.Outcome, error) {
	const beyondAny = 1e9
	first, err := try(ctx, configuration, beyondAny)
	if err != nil {
		return first, err
	}
	return try(ctx, configuration, max(2*first.Throughput, 1))
}

// DeclaredRate adds up the peaks of a pipeline's replays.
func DeclaredRate(spec *pipeline.Spec) (rate float64, err error) {
	for _, read := range spec.Reads() {
		if read.Replay == nil {
			continue
		}
		peak := cmp.Or(read.Replay.Rate, read.Replay.Peak)
		if peak == 0 {
			loads, err := trace.Rows(read.Replay.Trace)
			if err != nil {
				return 0, err
			}
			peak = slices.Max(loads)
		}
		rate += peak
	}
	return rate, nil
}
