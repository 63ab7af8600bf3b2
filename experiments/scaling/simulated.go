package scaling

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/scaling/contest"
	"github.com/tsalps/tsalps/experiments/scaling/live"
	"github.com/tsalps/tsalps/experiments/scaling/profile"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler"
)

// wordsALine is what generate://text gives.
const wordsALine = 8.5

func redditWorld() (simulator.World, error) {
	spec, err := live.Parse(redditFile, map[string]string{"NAME": "reddit", "URL": "generate://reddit", "KEY": "subreddit"})
	if err != nil {
		return simulator.World{}, err
	}
	return profile.Declared(spec), nil
}

func textWorld() (simulator.World, error) {
	spec, err := live.Parse(textFile, nil)
	if err != nil {
		return simulator.World{}, err
	}
	world := profile.Declared(spec)
	world.Stages[0].FanOut = wordsALine
	return world, nil
}

// bothWays returns a scenario on which a rescale is live, and one on which it is a restart that waits for new machines.
func bothWays(name string, world simulator.World, load trace.Series) []*contest.Scenario {
	delayed := world
	delayed.Restart = pipeline.Restart{Pause: 30 * time.Second, Startup: 90 * time.Second}
	return []*contest.Scenario{
		{Name: name + ", live rescale", World: world, Load: load, Day: contest.Day},
		{Name: name + ", restarts", World: delayed, Load: load, Day: contest.Day},
	}
}

// traces simulates each trace, on even keys.
func (e *Experiment) traces(ctx context.Context) error {
	world, err := redditWorld()
	if err != nil {
		return err
	}
	traces := e.Traces
	if len(traces) == 0 {
		traces = []Trace{MadeUp("made-up waves", 14, 0), MadeUp("made-up bursts", 14, 0.5)}
	}
	var scenarios []*contest.Scenario
	for _, t := range traces {
		scenarios = append(scenarios, bothWays(t.Name, world, contest.WithPeak(t.Series, t.peakAt(e.Mean)))...)
	}
	return e.compare(ctx, "traces", scenarios)
}

// streams simulates comments and text at several rates and skews, with heat that moves.
func (e *Experiment) streams(ctx context.Context) error {
	const keys, days, lowShare, shift = 10_000, 3, 0.2, 7 * time.Hour
	load := MadeUp("", days, 0)
	var scenarios []*contest.Scenario
	for _, makeWorld := range []func() (simulator.World, error){redditWorld, textWorld} {
		for _, skew := range []float64{0, 1, 1.4} {
			world, err := makeWorld()
			if err != nil {
				return err
			}
			if skew > 0 {
				world.Stages[1].Keys = simulator.Zipf(keys, skew)
				world.Stages[1].Keys.Shift = shift
			}
			for _, peak := range []float64{load.peakAt(lowShare * e.Mean), load.peakAt(e.Mean)} {
				peak /= world.Stages[0].FanOut
				name := fmt.Sprintf("%s up to %s a second, skew %g", world.Spec.Name, scaler.FormatCount(peak), skew)
				scenarios = append(scenarios, bothWays(name, world, contest.WithPeak(load.Series, peak))...)
			}
		}
	}
	return e.compare(ctx, "streams", scenarios)
}

func (e *Experiment) compare(ctx context.Context, part string, scenarios []*contest.Scenario) error {
	all, err := e.simulate(ctx, scenarios)
	if err != nil {
		return err
	}
	for _, results := range all {
		if err := e.show(results); err != nil {
			return err
		}
	}
	return e.summarise(part, all)
}

func (e *Experiment) simulate(ctx context.Context, scenarios []*contest.Scenario) ([]*contest.Results, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	all := make([]*contest.Results, len(scenarios))
	var done atomic.Int64
	e.Progress("simulating %d contests", len(scenarios))
	for i, scenario := range scenarios {
		group.Go(func() (err error) {
			if all[i], err = scenario.Compare(ctx, contest.Rules{Policies: e.Policies, Tune: true, KeepSteps: e.KeepSteps}); err == nil {
				e.Progress("%d of %d done: %s", done.Add(1), len(scenarios), scenario.Name)
			}
			return err
		})
	}
	err := group.Wait()
	e.Results = append(e.Results, all...)
	return all, err
}

// summarise prints ALPS beside the best rival on each scenario, and judges it.
func (e *Experiment) summarise(part string, all []*contest.Results) error {
	if all[0].ALPS() == nil {
		return nil
	}
	rows := [][]string{
		{"", "ALPS", "on time", "", "waste", "best", "on time", "waste", "at ALPS's", "on time"},
		{"", "cost", "%", "rescales", "%", "rival", "%", "%", "cost", "%"},
	}
	var near, thrifty, contested, matched, spent int
	for _, s := range all {
		alps, rival := s.ALPS(), s.Rival()
		waste := func(o *contest.Outcome) float64 { return 100 * (s.Cost(o) - 1) }
		row := []string{
			s.Name, fmt.Sprintf("%.3f", s.Cost(alps)), percent(alps), fmt.Sprint(alps.Rescales), fmt.Sprintf("%.1f", waste(alps)),
			"-", "-", "-", "-", "-",
		}
		punctual := alps.OnTime() >= policy.Punctual
		near += count(punctual && s.Cost(alps) <= contest.NearBound)
		if rival != nil {
			copy(row[5:], []string{rival.Policy, percent(rival), fmt.Sprintf("%.1f", waste(rival))})
			outdone := rival.OnTime() < policy.Punctual || waste(alps) <= waste(rival)/2
			contested, thrifty = contested+1, thrifty+count(punctual && outdone)
		}
		if equal := s.RivalAtEqualCost(); s.Spent && equal != nil {
			copy(row[8:], []string{equal.Policy, percent(equal)})
			spent, matched = spent+1, matched+count(alps.OnTimePercent() >= equal.OnTimePercent())
		}
		rows = append(rows, row)
	}
	e.Targets.Judge(part, "99% on time at 1.25x the clairvoyant", near == len(all), "in %d of %d", near, len(all))
	if contested > 0 {
		e.Targets.Judge(part, "99% on time at half the best rival's waste", thrifty == contested, "in %d of %d", thrifty, contested)
	}
	if spent > 0 {
		e.Targets.Judge(part, "with restarts, failing that: as punctual at equal cost", matched == spent, "in %d of %d", matched, spent)
	}
	fmt.Fprintln(e.Tables)
	return figure.WriteTable(e.Tables, rows)
}

func percent(outcome *contest.Outcome) string { return fmt.Sprintf("%.2f", outcome.OnTimePercent()) }

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
