package scaling

import (
	"context"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

const evenComments = "generate://reddit?keys=10000&skew=0&seed=1"

// quickDS2 returns DS2 from a cold start, on hashing, at a pace that suits a load that changes in seconds.
func quickDS2(h *liveComparison, headroom float64) contest.Entry {
	entry := h.ALPS()
	config := policy.DS2Config{Interval: 500 * time.Millisecond, Activation: 1, Headroom: headroom}
	entry.Policy, entry.Variant = contest.DS2, fmt.Sprintf("%.0f%% headroom", 100*headroom)
	entry.New = func(spec *pipeline.Spec) controller.Policy { return policy.NewDS2(policy.GraphOf(spec), config) }
	return entry
}

// skewed plays waves of comments whose hottest key has a third of them and changes, with each part of ALPS switched off in turn.
func (e *Experiment) skewed(ctx context.Context) error {
	const low, high, hotSpells, restartsARun = 6_000, 24_000, 4, 60
	const timesLower, timesMore = 200, 4
	url := fmt.Sprintf("generate://reddit?keys=1000&skew=1.4&seed=1&shift=%.0f", (low+high)/2*e.Duration.Seconds()/hotSpells)
	h, err := newHeat(ctx, "live, skewed and changing", url, "subreddit", shaped(e.Duration, waves(low, high)), e.Duration/2)
	if err != nil {
		return err
	}
	without := func(what string) *runner {
		entry := h.ALPS()
		entry.Variant = "no " + what
		return h.enter(entry)
	}
	alps, ds2 := h.enter(h.ALPS()), h.enter(quickDS2(h, 0.25))
	without("TSA").hashed = true
	without("forecasts").New = func(spec *pipeline.Spec) controller.Policy { return scaler.New(spec).WithoutForecasts() }
	without("live rescale").restart = e.Duration / restartsARun
	if _, err := e.race(ctx, h); err != nil {
		return err
	}
	lower := func(r *runner) float64 { return float64(ds2.outcome().P99) / float64(max(r.outcome().P99, 1)) }
	more := func(r *runner) float64 { return r.throughput() / max(ds2.throughput(), 1) }
	e.Targets.Judge("skewed", "p99 200x lower than DS2's", lower(alps) >= timesLower, "%.0fx", lower(alps))
	e.Targets.Judge("skewed", "throughput 4x DS2's", more(alps) >= timesMore, "%.1fx", more(alps))
	columns := figure.Columns[*runner]{
		figure.NewColumn("", "records", "a second", 0, (*runner).throughput),
		figure.NewColumn("", "times", "DS2's", 2, more),
		figure.NewColumn("", "p99, times", "below DS2's", 1, lower),
	}
	rows := columns.Headings("policy")
	for _, r := range h.runners {
		rows = append(rows, columns.Row(r, r.Name()))
	}
	fmt.Fprintln(e.Tables)
	return figure.WriteTable(e.Tables, rows)
}

// balanced plays waves of even keys beside DS2, as the simulator tunes it and with several headrooms.
func (e *Experiment) balanced(ctx context.Context) error {
	const low, high = 3_000, 15_000
	h, err := newHeat(ctx, "live, balanced", evenComments, "subreddit", shaped(e.Duration, waves(low, high)), e.Duration/2)
	if err != nil {
		return err
	}
	for _, entry := range []contest.Entry{h.ALPS(), h.tuned(ctx, contest.DS2), quickDS2(h, 0.1), quickDS2(h, 0.25)} {
		h.enter(entry)
	}
	results, err := e.race(ctx, h)
	if err != nil {
		return err
	}
	alps, ds2 := results.ALPS(), results.Rival()
	met := alps.TaskSeconds <= ds2.TaskSeconds || ds2.OnTime() < min(alps.OnTime(), policy.Punctual)
	e.Targets.Judge("balanced", "no more task-seconds than DS2, as punctual", met,
		"%.0f at %s%%, against %.0f at %s%%", alps.TaskSeconds, percent(alps), ds2.TaskSeconds, percent(ds2))
	return nil
}

// step makes the load five times as high at once, and counts the decisions that it takes to get back within the goal.
func (e *Experiment) step(ctx context.Context) error {
	const low, factor, stepAt, longest, allowed = 3_000, 5, 0.4, 20 * time.Second, 5 * time.Second
	load := shaped(min(e.Duration, longest), func(x float64) float64 {
		if x < stepAt {
			return low
		}
		return factor * low
	})
	h, err := newHeat(ctx, "live, a fivefold step", evenComments, "subreddit", load, contest.Day)
	if err != nil {
		return err
	}
	alps := h.enter(h.ALPS())
	h.enter(quickDS2(h, 0.25))
	if _, err := e.race(ctx, h); err != nil {
		return err
	}
	at := time.Duration(stepAt * float64(h.Duration()))
	samples, events := alps.run.Score.History()
	var back time.Duration
	for _, sample := range samples {
		if sample.P99 > h.World.Spec.Goals.Latency {
			back = max(sample.At-at, 0)
		}
	}
	var growths, others int
	for _, event := range events {
		if event.At > at {
			growths += count(event.Action == scaler.Grow)
			others += count(event.Action == scaler.Shrink || event.Action == scaler.Repartition)
		}
	}
	e.Targets.Judge("step", "one decision to grow", growths == 1, "%d, and %d other changes", growths, others)
	e.Targets.Judge("step", "back within the goal in 5 s", back <= allowed, "%.1f s", back.Seconds())
	return nil
}
