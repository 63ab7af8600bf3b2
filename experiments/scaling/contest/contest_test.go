package contest

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/experiments/policy"
	"github.com/tsalps/tsalps/experiments/simulator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
)

// wave returns a scenario of so many days, each of 24 steps, on which each day is busier than the one before.
func wave(t *testing.T, days int, day time.Duration) *Scenario {
	t.Helper()
	const file = `
name: wave
steps:
  - read: {url: "generate://text"}
  - aggregate: {by: [line], compute: {n: count()}}
  - write: {url: "-"}
`
	specs, err := pipeline.Parse("wave.yaml", []byte(file), func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	scenario := &Scenario{
		Name: "=wave", Day: day, Load: trace.Series{Step: day / 24},
		World: simulator.World{Spec: specs[0], Stages: []simulator.Stage{{Cost: 1e-6, FanOut: 1}, {Cost: 1e-3}}},
	}
	for row := range 24 * days {
		scenario.Load.Values = append(scenario.Load.Values, float64(6000+10*(row/24))-4000*math.Cos(2*math.Pi*float64(row)/24))
	}
	return scenario
}

func TestEveryTunedRivalIsPunctualAndNoWorseThanPublished(t *testing.T) {
	tunable := slices.DeleteFunc(Rivals(), func(name string) bool { return rivalNamed(name).tunable == nil })
	for _, restart := range []pipeline.Restart{{}, {Pause: 2 * time.Second, Startup: 5 * time.Second}} {
		scenario := wave(t, 1, 10*time.Minute)
		scenario.World.Restart, scenario.World.Stages[1].Keys = restart, simulator.Keys{Hot: []float64{0.3}}
		results, err := scenario.Compare(t.Context(), Rules{Policies: tunable, Tune: true})
		if err != nil {
			t.Fatal(err)
		}
		for pair := range slices.Chunk(results.Outcomes, 2) {
			published, tuned := &pair[0], &pair[1]
			if tuned.OnTime() < policy.Punctual || cheapest(policy.Punctual).better(published, tuned) || results.Cost(tuned) < 0.9 {
				t.Errorf("%v: %s has %+v at %.2f, and as published %+v",
					restart, tuned.Name(), tuned.Result, results.Cost(tuned), published.Result)
			}
		}
		var table strings.Builder
		err = WriteCSV(&table, []*Results{results})
		if err != nil || strings.Count(table.String(), "\n'=wave,") != 2*len(tunable)+1 {
			t.Errorf("got %v and:\n%s", err, &table)
		}
	}
}

func TestTheSearchFindsWhatTryingEveryMarginFinds(t *testing.T) {
	scenario := wave(t, 1, time.Hour)
	for _, goal := range []aim{cheapest(policy.Punctual), mostPunctual(9.5 * 3600)} {
		thrifty, thorough := newSearch(scenario.field(), rivalNamed("fixed")), newSearch(scenario.field(), rivalNamed("fixed"))
		thrifty.explore(t.Context(), goal)
		thorough.aim = goal
		for margin := thorough.dials.lowest[0]; margin <= thorough.dials.highest[0]; margin++ {
			thorough.try(t.Context(), setting{margin})
		}
		if !reflect.DeepEqual(thrifty.lead.Result, thorough.lead.Result) || len(thrifty.played) > 12 {
			t.Errorf("found %+v in %d trials, want %+v", thrifty.lead.Result, len(thrifty.played), thorough.lead.Result)
		}
	}
}

func TestASampleHasWholeDaysFromQuietToBusy(t *testing.T) {
	var firsts []float64
	for day := range slices.Chunk(wave(t, 30, Day).sample(3).Load.Values, 24) {
		firsts = append(firsts, day[0])
	}
	if want := []float64{2000, 2140, 2290}; !slices.Equal(firsts, want) {
		t.Errorf("the days start at %v, want %v", firsts, want)
	}
}

func TestAnInterruptEndsAContestInMidPlay(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	scenario := wave(t, 30, Day)
	if outcome := scenario.Play(ctx, scenario.ALPS(), true); len(outcome.Steps) > 1 {
		t.Errorf("%d steps were played", len(outcome.Steps))
	}
	rules := Rules{Policies: append(Rivals(), ALPS), Tune: true, KeepSteps: true}
	if _, err := scenario.Compare(ctx, rules); !errors.Is(err, ctx.Err()) {
		t.Errorf("got %v", err)
	}
}
