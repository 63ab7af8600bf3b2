package search

import (
	"bytes"
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const usualRate = 10_000

func TestTheSearchComesNearTheBestOfTheWholeGrid(t *testing.T) {
	const worlds, trials = 6, 18
	excess := 0.0
	for seed := range uint64(worlds) {
		w := newWorld(seed)
		s := w.search(seed)
		made := w.exhaust(s, usualRate, trials)
		best, found := s.Best(usualRate)
		if !found || math.IsInf(w.cost(best.Configuration, usualRate), 1) {
			t.Fatalf("seed %d: after %d trials the best is %+v, which does not meet the goals", seed, len(made), best)
		}
		excess += (w.cost(best.Configuration, usualRate)/w.cheapest(usualRate) - 1) / worlds
	}
	if excess > 0.05 {
		t.Errorf("what it finds costs %.1f%% more than the best, on average", 100*excess)
	}
}

func TestWhatOneLevelHasLearntServesTheNext(t *testing.T) {
	w := newWorld(1)
	s := w.search(1)
	w.exhaust(s, usualRate, 14)
	high, _ := s.Best(usualRate)
	low, found := s.Best(usualRate / 2)
	if !found || w.cost(low.Configuration, usualRate/2) > w.cost(high.Configuration, usualRate) {
		t.Errorf("at half the rate, with no trial there, the best is %+v", low)
	}
	if beyond, found := s.Best(usualRate * 1.2); found {
		t.Errorf("%+v counts as proven at a rate above all trials", beyond)
	}
	w.exhaust(s, usualRate*1.2, 4)
	if next, found := s.Best(usualRate * 1.2); !found || w.cost(next.Configuration, next.Rate) > 1.25*w.cheapest(next.Rate) {
		t.Errorf("four trials at the next level found %+v", next)
	}
}

func TestSuggestionsKeepToTheFileAndTheLimits(t *testing.T) {
	specs, err := pipeline.Parse("test.yaml", []byte(`
name: bounded
settings: {batch: 100, checkpoint: 3s}
steps:
  - read: {url: "generate://reddit?rate=10", format: json, fields: {subreddit: string}}
    parallelism: 3
  - aggregate: {by: [subreddit], emit: 1s, compute: {n: count()}}
    parallelism: {min: 2, max: 14}
  - write: {url: "-", format: json}
`), func(string) (string, bool) { return "", false })
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(2)
	w.space = NewSpace(specs[0], Limits{Tasks: 15, Slots: 8})
	made := w.exhaust(w.search(2), usualRate, 10)
	if len(made) < 5 {
		t.Errorf("only %d trials", len(made))
	}
	for _, made := range made {
		c := made.Configuration
		if c.Tasks[0] != 3 || c.Tasks[1] < 2 || c.Tasks[1] > 12 || c.Settings.Batch != 100 || c.Settings.Checkpoint != 3*time.Second {
			t.Errorf("it suggests %+v", c)
		}
	}
}

func TestTrialsSideBySideDiffer(t *testing.T) {
	w := newWorld(3)
	s := w.search(3)
	for round := range 3 {
		var abreast []Trial
		for range 3 {
			next, found := s.Suggest(usualRate)
			if !found || slices.ContainsFunc(abreast, next.equals) {
				t.Fatalf("round %d: beside %v it suggests %v, %v", round, abreast, next, found)
			}
			abreast = append(abreast, next)
		}
		s.Abandon(abreast[0])
		for _, made := range abreast[1:] {
			s.Learn(made, w.try(made))
		}
	}
	if len(s.pending) > 0 {
		t.Errorf("%v are still under way", s.pending)
	}
}

func TestGoalsThatCannotBeMetEndTheSearch(t *testing.T) {
	w := newWorld(4)
	s := w.search(4)
	made := w.exhaust(s, 100*usualRate, 20)
	if best, found := s.Best(100 * usualRate); found || len(made) > 6 {
		t.Errorf("after %d trials it has %+v", len(made), best)
	}
}

func TestOneLuckyTrialIsNoProof(t *testing.T) {
	w := newWorld(5)
	s := w.search(5)
	starved := Trial{trial.Configuration{Tasks: []int{8, 16}, Settings: pipeline.Settings{Checkpoint: time.Second}}, usualRate}
	for _, latency := range []time.Duration{1500, 1400, 900} {
		outcome := w.truth(starved.Configuration, usualRate)
		outcome.Latency, starved.Configuration.Tasks = latency*time.Millisecond, []int{8, starved.Configuration.Tasks[1] - 1}
		s.Learn(starved, outcome)
	}
	if best, found := s.Best(usualRate); found {
		t.Errorf("%+v is proven, though its neighbours were far too slow", best)
	}
}

func TestOutcomesWithGapsDoNoHarm(t *testing.T) {
	w := newWorld(6)
	s := w.search(6)
	for _, spoil := range []func(*trial.Outcome){
		func(o *trial.Outcome) { *o = trial.Outcome{} },
		func(o *trial.Outcome) { o.Throughput, o.Work = math.NaN(), []float64{math.Inf(1), -1} },
		func(o *trial.Outcome) { o.Latency, o.Recovery, o.State = 0, 0, 0 },
		func(o *trial.Outcome) { o.Work = nil },
	} {
		next, _ := s.Suggest(usualRate)
		outcome := w.try(next)
		spoil(&outcome)
		s.Learn(next, outcome)
	}
	w.exhaust(s, usualRate, 12)
	best, found := s.Best(usualRate)
	if !found || math.IsInf(w.cost(best.Configuration, usualRate), 1) || !json.Valid(s.Snapshot()) {
		t.Errorf("the best is %+v, and the snapshot %s", best, s.Snapshot())
	}
}

func TestARestoredSearchGoesOnAsTheOldOneWould(t *testing.T) {
	w := newWorld(7)
	old, restored := w.search(7), w.search(7)
	w.exhaust(old, usualRate, 6)
	if err := restored.Restore(old.Snapshot()); err != nil {
		t.Fatal(err)
	}
	want, _ := old.Suggest(usualRate)
	if got, _ := restored.Suggest(usualRate); !got.equals(want) || !reflect.DeepEqual(restored.Summary(), old.Summary()) {
		t.Errorf("it suggests %v, want %v; it has %v, want %v", got, want, restored.Summary(), old.Summary())
	}

	newer := bytes.Replace(old.Snapshot(), []byte(`"version":1`), []byte(`"version":2`), 1)
	if err := restored.Restore(newer); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a newer snapshot gives %v", err)
	}
	w.space.Stages, w.space.Keyed = w.space.Stages[:1], w.space.Keyed[:1]
	edited := w.search(7)
	if err := edited.Restore(old.Snapshot()); err != nil || len(edited.Summary().Levels) > 0 {
		t.Errorf("with other stages it has %v, %v", edited.Summary(), err)
	}
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	w := newWorld(8)
	s := w.search(8)
	w.exhaust(s, usualRate, 8)
	before, _ := s.Best(usualRate)
	for i := range 2000 {
		wasteful := Trial{trial.Configuration{Tasks: []int{8, 16}, Settings: w.space.draw(w.random)}, usualRate / float64(1+i%5)}
		wasteful.Configuration.Settings.Slots = 2
		s.Learn(wasteful, w.try(wasteful))
	}
	if after, _ := s.Best(usualRate); len(s.Snapshot()) > 48<<10 || !same(after.Configuration, before.Configuration) {
		t.Errorf("the snapshot has %d bytes, and the best went from %v to %v", len(s.Snapshot()), before, after)
	}
}

func FuzzRestore(f *testing.F) {
	w := newWorld(9)
	s := w.search(9)
	w.exhaust(s, usualRate, 2)
	f.Add(s.Snapshot())
	f.Add([]byte(`{"version":1,"course":{"in_force":{"rate":5,"configuration":{"tasks":[1]}}}}`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		s := w.search(9)
		if s.Restore(encoded) != nil {
			return
		}
		advice := s.Step(Situation{At: s.Clock.Add(time.Hour), Load: usualRate, Tasks: []int{2, 6}, Room: 24})
		if advice.Trial != nil && !w.space.allows(advice.Trial.Configuration) {
			t.Errorf("it advises %v", advice.Trial)
		}
	})
}

func BenchmarkLearnAndSuggest(b *testing.B) {
	w := newWorld(10)
	s := w.search(10)
	for b.Loop() {
		tasks := []int{1 + w.random.IntN(8), 1 + w.random.IntN(16)}
		made := Trial{trial.Configuration{Tasks: tasks, Settings: w.space.draw(w.random)}, usualRate}
		s.Learn(made, w.try(made))
		next, _ := s.Suggest(usualRate)
		s.Abandon(next)
	}
}
