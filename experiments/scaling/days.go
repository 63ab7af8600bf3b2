package scaling

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
)

const (
	// livePeak is the most records a second on days of load.
	livePeak = 16_000
	// MadeUpAuthors has as many keys as Reddit had authors in early 2006, and as hot a first one.
	MadeUpAuthors = "generate://reddit?keys=7311&skew=1.27&seed=1"
	// liveNearBound is the most that ALPS is meant to pay on the dataplane, in multiples of the clairvoyant's cost.
	liveNearBound = 1.4
	// closeEnough is how far the simulator may be from the dataplane.
	closeEnough = 0.1
)

// days plays days of load in minutes, beside rivals that were tuned for it in the simulator, and holds the simulator to that.
func (e *Experiment) days(ctx context.Context) error {
	source, url, key := e.LiveTrace, e.Comments, "author"
	if source.Values == nil {
		source = MadeUp("made-up waves", e.Days, 0)
	}
	if url == "" {
		url, key = MadeUpAuthors, "subreddit"
	}
	load, day := source.firstDays(e.Days, e.Duration, controller.Interval)
	if slices.Max(load.Values) == 0 {
		return errors.New("the trace has no load in its first days; play more of them")
	}
	hours := contest.Day.Hours() * float64(e.Duration) / float64(day)
	name := fmt.Sprintf("live, %.0f hours of %s in %v", hours, source.Name, e.Duration)
	h, err := newHeat(ctx, name, url, key, contest.WithPeak(load, livePeak), day)
	if err != nil {
		return err
	}
	for _, name := range e.Policies {
		if name == contest.ALPS {
			h.enter(h.ALPS())
		} else {
			h.enter(h.tuned(ctx, name))
		}
	}
	results, err := e.race(ctx, h)
	if err != nil {
		return err
	}
	for _, outcome := range results.Tried {
		if outcome != results.Rival() {
			outcome.Steps = nil
		}
	}
	if alps := results.ALPS(); alps != nil {
		cost := results.Cost(alps)
		e.Targets.Judge("days", "99% on time at 1.4x the clairvoyant", alps.OnTime() >= policy.Punctual && cost <= liveNearBound,
			"%s%% at %.2fx", percent(alps), cost)
	}
	return e.checkSimulator(ctx, results)
}

// checkSimulator plays the entries of a live comparison in the simulator, and compares.
func (e *Experiment) checkSimulator(ctx context.Context, measured *contest.Results) error {
	simulated := &contest.Results{Scenario: new(*measured.Scenario), Bound: measured.Bound}
	simulated.Name += ", simulated"
	rows := [][]string{
		{"", "task-seconds", "", "", "on time %", ""},
		{"policy", "live", "simulated", "off by", "live", "simulated"},
	}
	for i := range measured.Outcomes {
		truth := &measured.Outcomes[i]
		model := measured.Play(ctx, truth.Entry, truth.Steps != nil)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		simulated.Outcomes = append(simulated.Outcomes, model)
		off := figure.Change(truth.TaskSeconds, model.TaskSeconds)
		rows = append(rows, []string{
			truth.Name(), fmt.Sprintf("%.0f", truth.TaskSeconds), fmt.Sprintf("%.0f", model.TaskSeconds), off,
			percent(truth), percent(&model),
		})
		if truth.Policy == contest.ALPS {
			near := math.Abs(model.TaskSeconds/truth.TaskSeconds-1) <= closeEnough &&
				math.Abs(model.OnTime()-truth.OnTime()) <= closeEnough*truth.OnTime()
			e.Targets.Judge("days", "the simulator within 10% of the dataplane", near,
				"task-seconds %s, on time %s", off, figure.Change(truth.OnTime(), model.OnTime()))
		}
	}
	e.Results = append(e.Results, simulated)
	fmt.Fprintln(e.Tables, "\nthe same runs in the simulator")
	return figure.WriteTable(e.Tables, rows)
}
