package search

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

// flight is a pipeline under a Search, with a stand-in for ALPS.
type flight struct {
	*world
	*Search
	now     time.Time
	pause   time.Duration
	trials  []Trial
	changes []Change
	// use is how full ALPS keeps its tasks.
	use float64
	// spent is the core-seconds of the trials, and ran those of the pipeline.
	spent, ran float64
	// recorded is the share of the state that a trial has, and slowest the highest latency that the pipeline had.
	recorded float64
	slowest  time.Duration
}

const tick = 20 * time.Second

func newFlight(seed uint64) *flight {
	w := newWorld(seed)
	return &flight{world: w, Search: w.search(seed), recorded: 1, use: 0.9, now: time.Unix(1e9, 0)}
}

func (f *flight) running(load float64) trial.Configuration {
	c := trial.Configuration{Tasks: []int{1, 1}, Settings: f.Applied().Settings}
	for i, work := range f.truth(c, load).Work {
		if c.Tasks[i] = f.world.space.Stages[i].Clamp(int(math.Ceil(work * load / f.use))); f.Applied().Tasks != nil {
			c.Tasks[i] = min(c.Tasks[i], f.Applied().Tasks[i])
		}
	}
	return c
}

func (f *flight) step(load, ahead float64, broken bool) Advice {
	tasks := f.running(load).Tasks
	f.now, f.ran = f.now.Add(tick), f.ran+float64(sum(tasks))*tick.Seconds()
	truth := f.truth(f.running(load), load)
	f.slowest = max(f.slowest, truth.Latency)
	advice := f.Step(Situation{
		At: f.now, Load: load, Ahead: ahead, Tasks: tasks, State: truth.State, Latency: truth.Latency, Broken: broken,
		Room: 24, Pause: f.pause,
	})
	if advice.Change != nil {
		f.changes = append(f.changes, *advice.Change)
	}
	if advice.Trial != nil {
		copied := *f.world
		copied.state *= f.recorded
		outcome := copied.try(*advice.Trial)
		f.Learn(*advice.Trial, outcome)
		f.trials, f.spent = append(f.trials, *advice.Trial), f.spent+outcome.Cores*outcome.Took.Seconds()
	}
	return advice
}

func (f *flight) cruise(length time.Duration, ahead float64) {
	for range length / tick {
		f.step(usualRate, ahead, false)
	}
}

func tuned(t *testing.T, seed uint64) *flight {
	t.Helper()
	f := newFlight(seed)
	if f.cruise(2*time.Hour, 0); f.Applied().Tasks == nil {
		t.Fatalf("nothing is applied after %d trials", len(f.trials))
	}
	return f
}

// capped is tuned for a pipeline with no state to speak of, whose gain is all from the ceiling on a wasteful ALPS.
func capped(t *testing.T, seed uint64) *flight {
	t.Helper()
	f := newFlight(seed)
	f.state, f.use = 100, 0.3
	before := sum(f.running(usualRate).Tasks)
	if f.cruise(time.Hour, 0); sum(f.running(usualRate).Tasks) > before*2/3 {
		t.Fatalf("after %d trials it runs %v, and before them %d tasks", len(f.trials), f.running(usualRate), before)
	}
	return f
}

func TestASteadyPipelineIsTunedAndThenLeftAlone(t *testing.T) {
	f := tuned(t, 1)
	running := f.truth(f.running(usualRate), usualRate)
	alone := f.truth(newFlight(1).running(usualRate), usualRate)
	if running.Latency > f.world.goals.Latency || running.Memory > alone.Memory*3/4 {
		t.Errorf("tuned it has %+v, and untuned %+v", running, alone)
	}
	f.cruise(10*time.Hour, 0)
	trials, changes := len(f.trials), len(f.changes)
	if f.cruise(12*time.Hour, 0); len(f.trials) > trials || len(f.changes) > changes || f.spent > 0.02*f.ran {
		t.Errorf("%d trials and %d changes became %d and %d, at %.1f%% of the pipeline's cost",
			trials, changes, len(f.trials), len(f.changes), 100*f.spent/f.ran)
	}
}

func TestMemoryIsLoweredInSafeStepsWhereTrialsHaveTooLittleState(t *testing.T) {
	for seed := range uint64(4) {
		f := newFlight(seed)
		f.recorded, f.state = 0.01, 4*f.state
		f.cruise(3*time.Hour, 0)
		running := f.truth(f.running(usualRate), usualRate)
		if f.slowest > f.world.goals.Latency || running.Memory > running.State*3/4 || len(f.changes) < 2 || len(f.trials) > 6 {
			t.Errorf("seed %d: after %d trials and the changes %v it has %+v, and was once as slow as %v",
				seed, len(f.trials), f.changes, running, f.slowest)
		}
	}
}

func TestNothingIsAppliedWithoutAClearGain(t *testing.T) {
	f := newFlight(2)
	f.state = 100
	if f.cruise(3*time.Hour, 0); len(f.changes) > 0 || len(f.trials) > 5 {
		t.Errorf("with next to no state it makes %d trials, and the changes %v", len(f.trials), f.changes)
	}
}

func TestTrialsComeAheadOfTheForecastLoad(t *testing.T) {
	f := capped(t, 3)
	before := len(f.trials)
	f.cruise(time.Hour, 1.5*usualRate)
	if len(f.trials) == before || f.trials[before].Rate < 1.5*usualRate {
		t.Fatalf("it tries %v", f.trials[before:])
	}
	if f.step(1.5*usualRate, 0, false); f.Applied().Tasks == nil || f.Changes.InForce.Rate < 1.5*usualRate {
		t.Errorf("when the load comes, it runs %+v", f.Changes.InForce)
	}
}

func TestALoadBeyondTheProofLiftsTheCeilingAtOnce(t *testing.T) {
	for _, broken := range []bool{false, true} {
		f := capped(t, 4)
		if change := f.step(2*usualRate, 0, broken).Change; change == nil || change.Configuration.Tasks != nil {
			t.Errorf("broken %v: it advises %+v", broken, change)
		}
		if f.cruise(2*peakMemory, 0); f.Applied().Tasks == nil {
			t.Errorf("broken %v: what was proven is not used again for its own load", broken)
		}
	}
}

func TestABrokenGoalIsAnsweredAtOnceAndRemembered(t *testing.T) {
	for _, f := range []*flight{tuned(t, 5), capped(t, 5)} {
		bad := f.Applied()
		if change := f.step(usualRate, 0, true).Change; change == nil || change.Configuration.Tasks != nil {
			t.Fatalf("it advises %+v", change)
		}
		if advice := f.step(usualRate, 0, true); advice != (Advice{}) {
			t.Errorf("while the goal stays broken it advises %+v", advice)
		}
		snapshot := f.Snapshot()
		f.Search, f.changes = f.search(5), nil
		if err := f.Restore(snapshot); err != nil {
			t.Fatal(err)
		}
		f.cruise(3*time.Hour, 0)
		if slices.ContainsFunc(f.changes, func(c Change) bool { return same(c.Configuration, bad) }) {
			t.Errorf("a new leader goes back to %v", bad)
		}
	}
}

func TestGoingBackBecomesRareAndKeepsItsDistance(t *testing.T) {
	f := tuned(t, 5)
	first, undone := f.Applied(), 0
	for range 23 * time.Hour / tick {
		// A jump is blamed on no configuration, and this one comes whenever any is applied.
		if f.Applied().Tasks != nil {
			if undone++; undone > 1 && f.Applied().Settings.Memory > 0 && f.Applied().Settings.Memory <= first.Settings.Memory {
				t.Errorf("after %v broke a goal, it runs %v", first, f.Applied())
			}
			f.step(1.2*usualRate, 0, true)
		}
		f.step(usualRate, 0, false)
	}
	if undone > 7 {
		t.Errorf("it went back %d times in a day", undone)
	}
	if f.cruise(2*breachLife, 0); len(f.Changes.Rollbacks) > 0 || f.Applied().Tasks == nil {
		t.Errorf("two calm days later it has %+v", f.Changes)
	}
}

func TestTheRestartForAChangeIsNotHeldAgainstIt(t *testing.T) {
	f := newFlight(6)
	f.pause = 5 * time.Second
	for range 2 * time.Hour / tick {
		if f.step(usualRate, 0, false).Change != nil {
			break
		}
	}
	late := Situation{At: f.now.Add(f.pause), Load: usualRate, Tasks: f.Applied().Tasks, Broken: true, Pause: f.pause}
	if advice := f.Step(late); advice.Change != nil {
		t.Errorf("during the restart it advises %+v", advice.Change)
	}
	if late.At = late.At.Add(f.world.goals.Recovery); f.Step(late).Change == nil {
		t.Error("it stays with a configuration that has not caught up in time")
	}
}

func TestTheBudgetShrinksAndOldResultsLapse(t *testing.T) {
	wait := func(results int) (steps int) {
		b := budget{}
		for b.spend(trial.Outcome{Cores: 10, Took: time.Minute}); !b.allows(); steps++ {
			b.earn(time.Second, 10, results)
		}
		return steps
	}
	if first, tenth, last := wait(0), wait(10), wait(mostResults); first != 60 || tenth < 5*first || last > 201*first {
		t.Errorf("a trial of a minute is paid for after %d, %d and %d seconds", first, tenth, last)
	}
	f := tuned(t, 7)
	before := len(f.trials)
	f.now = f.now.Add(shelfLife)
	if f.cruise(10*time.Minute, 0); len(f.trials) == before || len(f.Evidence.Results) > len(f.trials)-before {
		t.Errorf("a week later it has %d results, of which %d are new", len(f.Evidence.Results), len(f.trials)-before)
	}
}
