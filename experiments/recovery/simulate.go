package recovery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/experiments/scaling/profile"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler"
)

// precision is how close the search comes to the best fixed interval.
const precision = 0.02

// simulation is a day of load on a pipeline whose checkpoints have some costs.
type simulation struct {
	load  trace.Series
	costs *simulator.Checkpoints
}

// outcome is how a day went under an interval, which is 0 where the controller chooses. Failures are only simulated.
type outcome struct {
	interval time.Duration
	work
	failures, late int
	// intervals has the seconds between checkpoints at the end of each step of a simulated load.
	intervals []float64
}

// failures has one at the peak, and others at whole hours before and after that.
func (s simulation) failures() (times []time.Duration) {
	peak := time.Duration(slices.Index(s.load.Values, slices.Max(s.load.Values)))*s.load.Step + s.load.Step/2
	for at := peak % time.Hour; at < time.Duration(len(s.load.Values))*s.load.Step; at += time.Hour {
		times = append(times, at)
	}
	return times
}

// play runs the production controller, which sizes the stages and their catching up under a fixed interval too.
func (s simulation) play(ctx context.Context, interval time.Duration) (outcome, error) {
	w := workload{interval: interval}
	spec, err := live.Parse([]byte(w.file("day", w.work(), "127.0.0.1:1")), nil)
	if err != nil {
		return outcome{}, err
	}
	world := profile.Declared(spec)
	world.Checkpoints = s.costs
	played, plan := outcome{interval: interval}, pipeline.Plan{Settings: spec.Settings}
	result := simulator.Trial{
		World: world, Load: s.load, Policy: scaler.New(spec), Failures: s.failures(), Context: ctx,
		OnDecision: func(_ time.Time, decision scaler.Decision) {
			if len(decision.Stages) > 0 {
				plan = decision.Next(plan)
			}
		},
		OnStep: func(simulator.Step) {
			played.intervals = append(played.intervals, cmp.Or(plan.Settings.Checkpoint, dataplane.CommitInterval).Seconds())
		},
	}.Run()
	played.failures = len(result.Recoveries)
	played.work = work{float64(result.Checkpoints), result.CheckpointBytes, result.CheckpointWork.Seconds()}
	for _, each := range result.Recoveries {
		if each.Took > goal {
			played.late++
		}
	}
	return played, ctx.Err()
}

// bestFixed returns the day under the longest interval that meets the goal in every failure or, if none does, under the shortest.
func (s simulation) bestFixed(ctx context.Context) (best outcome, err error) {
	low, high := pipeline.ShortestCheckpoint, 4*goal
	for high-low > time.Duration(precision*float64(low)) {
		middle := ((low + high) / 2).Round(time.Millisecond)
		tried, err := s.play(ctx, middle)
		if err != nil {
			return outcome{}, err
		}
		if tried.late > 0 {
			high = middle
		} else {
			low, best = middle, tried
		}
	}
	if best.interval == 0 {
		return s.play(ctx, low)
	}
	return best, nil
}
