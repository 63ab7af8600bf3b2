package recovery

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/experiments/scaling"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/trace"
)

const (
	// peakShare is a day's highest load, as a share of the most that the pipeline could take.
	peakShare = 0.7
	// Of smallKeys most change between any two checkpoints, and of largeKeys few.
	smallKeys, largeKeys = 10_000, 1_000_000
)

// comparison is one day under the controller's intervals, and under the best fixed one.
type comparison struct {
	trace         string
	keys          int
	live          bool
	load          trace.Series
	chosen, fixed outcome
}

// firstDay returns that of a trace, at the experiment's scale.
func firstDay(of scaling.Trace) (trace.Series, error) {
	day := of.Series
	if day.Values = day.Values[:min(max(int(contest.Day/day.Step), 1), len(day.Values))]; slices.Max(day.Values) == 0 {
		return day, fmt.Errorf("trace %s: its first day has no load; cut that off", of.Name)
	}
	return contest.WithPeak(day, peakShare*float64(fullCapacity)), nil
}

// days simulates each trace on costs that it has just measured, and then plays the first with small state on the cluster.
func (e *Experiment) days(ctx context.Context) error {
	if len(e.Traces) == 0 {
		e.Traces = []scaling.Trace{scaling.MadeUp("made-up", 1, 0)}
	}
	fixed, err := e.sample(ctx, fewKeys)
	if err != nil {
		return err
	}
	var all []comparison
	for _, keys := range []int{smallKeys, largeKeys} {
		taken, err := e.sample(ctx, keys)
		if err != nil {
			return err
		}
		for _, each := range e.Traces {
			e.Progress("simulating %s with %d keys", each.Name, keys)
			c := comparison{trace: each.Name, keys: keys}
			if c.load, err = firstDay(each); err == nil {
				c.chosen, c.fixed, err = simulation{c.load, taken.costs(fixed)}.compare(ctx)
			}
			if all = append(all, c); err != nil {
				return err
			}
		}
	}
	live, err := e.playLive(ctx, all[0])
	if err != nil {
		return err
	}
	return e.reportDays(append(all, live))
}

func (s simulation) compare(ctx context.Context) (chosen, fixed outcome, err error) {
	if chosen, err = s.play(ctx, 0); err == nil {
		fixed, err = s.bestFixed(ctx)
	}
	return chosen, fixed, err
}

// playLive runs two pipelines side by side through a simulated day, squeezed into the experiment's Duration.
func (e *Experiment) playLive(ctx context.Context, simulated comparison) (comparison, error) {
	day := simulated.load
	c := comparison{trace: simulated.trace, keys: simulated.keys, live: true, fixed: outcome{interval: simulated.fixed.interval}}
	e.Progress("playing %s live, beside an interval of %v", c.trace, c.fixed.interval)
	// The day's first load also serves to warm up.
	rate := func(since time.Duration) float64 {
		step := int(float64(len(day.Values)) * max(since-warmUp, 0).Seconds() / e.Duration.Seconds())
		return max(day.Values[min(step, len(day.Values)-1)], 1)
	}
	group, ctx := errgroup.WithContext(ctx)
	for name, arm := range map[string]*outcome{"chosen": &c.chosen, "fixed": &c.fixed} {
		group.Go(func() error {
			w := workload{keys: c.keys, interval: arm.interval}
			return e.with(ctx, name, w, rate, func(ctx context.Context, s *subject) (err error) {
				if err = sleep.For(ctx, warmUp); err == nil {
					arm.work, err = s.workOver(ctx, e.Duration)
				}
				return err
			})
		})
	}
	err := group.Wait()
	return c, err
}
