package tuning

import (
	"math/rand/v2"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// lookahead is as in package controller/tuning.
const lookahead = 10 * time.Minute

// tuned is ALPS under "tuning: auto". It stands in for the shell of package controller/tuning, which needs real time.
type tuned struct {
	*scaler.ALPS
	subject *subject
	search  *search.Search
	random  *rand.Rand
	// room is the tasks that a trial may have.
	room int
	// bill is told of each trial as it starts.
	bill func(at time.Time, cores, memory float64, length time.Duration)

	// conclude gives the search the outcome of the trial under way, if there is one, and is due at trialEnd.
	conclude func()
	trialEnd time.Time
	// lookedAt is when the search last took a step, and upsetAt when it last did before a failure.
	lookedAt, upsetAt time.Time
	// So many records have arrived in the time that has passed since.
	arrived float64
	passed  time.Duration

	trials, changes, undone int
}

// Resume is told of each attempt after a failure.
func (t *tuned) Resume(since time.Duration) {
	t.ALPS.Resume(since)
	t.upsetAt = t.lookedAt
}

func (t *tuned) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	t.arrived += float64(observation.Stages[0].Source.Arrived)
	if t.passed += observation.Interval; t.passed >= time.Second {
		t.look(t.situation(plan, observation, t.arrived/t.passed.Seconds()))
		t.lookedAt, t.arrived, t.passed = observation.At, 0, 0
	}
	return t.ALPS.Decide(plan, observation)
}

func (t *tuned) situation(plan pipeline.Plan, observation *pipeline.Observation, load float64) search.Situation {
	f, goals := t.subject.at(configurationOf(plan), load), t.subject.spec.Goals
	lag := float64(observation.Stages[0].Source.Backlog) / max(load, 1)
	now := search.Situation{
		At: observation.At, Load: load, Tasks: f.Tasks, State: int64(f.bytes), Latency: seconds(f.delay() + lag),
		Room: t.room, Pause: observation.Restart.Pause,
	}
	now.Broken = now.Latency > goals.Latency && now.At.Sub(t.upsetAt) > goals.Recovery
	if forecast, known := t.Forecast(int(lookahead/scaler.HistoryStep) + 1); known && len(forecast.Seasons) > 0 {
		for _, estimate := range forecast.Path {
			now.Ahead = max(now.Ahead, estimate.Value)
		}
	}
	return now
}

func (t *tuned) look(now search.Situation) {
	if t.conclude != nil && !now.At.Before(t.trialEnd) {
		t.conclude()
		t.conclude = nil
	}
	advice := t.search.Step(now)
	if change := advice.Change; change != nil {
		t.Tune(scaler.Tuning{Settings: change.Configuration.Settings, Ceilings: change.Configuration.Tasks, Reason: change.Reason})
		if t.changes++; now.Broken {
			t.undone++
		}
	}
	if next := advice.Trial; next != nil {
		outcome := new(t.subject.recorded().at(next.Configuration, next.Rate)).try(t.random)
		t.bill(now.At, outcome.Cores, float64(outcome.Memory), outcome.Took)
		t.trials, t.trialEnd, t.conclude = t.trials+1, now.At.Add(outcome.Took), func() { t.search.Learn(*next, outcome) }
	}
}
