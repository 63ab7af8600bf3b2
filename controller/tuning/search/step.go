package search

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

const (
	// promising is the least saving to expect of a trial beside a running pipeline.
	promising = 0.03
	// longestStep is the most time between two steps that earns trials.
	longestStep = 5 * time.Minute
)

// Situation is how a running pipeline is doing.
type Situation struct {
	At time.Time
	// Load is the arrivals a second, and Ahead the highest that are forecast for the next minutes, or 0.
	Load, Ahead float64
	// Tasks holds the sizes in force.
	Tasks []int
	// State is the bytes of its state, in memory and on disk, and Latency the 99th percentile of late. Either may be 0.
	State   int64
	Latency time.Duration
	// Broken says that a goal is not being met.
	Broken bool
	// Room is how many tasks a trial could have now.
	Room int
	// Pause is what a change costs, on an engine that restarts for one.
	Pause time.Duration
}

// Advice is what to do about a Situation. Either part may be nil.
type Advice struct {
	// Trial is to be started, and then given to Learn or Abandon.
	Trial  *Trial
	Change *Change
}

// Change is a configuration for the running pipeline. Its sizes are a ceiling for ALPS, and its checkpoint interval for Chiron.
// The zero Configuration leaves the pipeline to those two.
type Change struct {
	Configuration trial.Configuration
	// Reason is one line for the user.
	Reason string
}

// Applied returns the configuration of the last Change.
func (s *Search) Applied() trial.Configuration { return s.Changes.InForce.Configuration }

// Step takes the next situation of a running pipeline. It advises one trial at a time.
func (s *Search) Step(now Situation) (advice Advice) {
	passed := min(max(now.At.Sub(s.Clock), 0), longestStep)
	if s.Clock = now.At; s.Evidence.lapse(now.At) {
		clear(s.levels)
	}
	if s.Changes.forgive(now.At) {
		clear(s.levels)
	}
	measured := positive(now.Load) && s.space.fits(trial.Configuration{Tasks: now.Tasks})
	if measured {
		s.watch.note(now, s.space.slots(now.Tasks), passed)
		s.Budget.earn(passed, s.space.slots(now.Tasks), len(s.Evidence.Results))
	}
	if now.Broken {
		return Advice{Change: s.retreat(now, measured)}
	}
	if !measured {
		return advice
	}
	if seen, whole := s.watch.sight(s.present(now), &s.space); whole {
		s.remember(seen)
	}
	if !positive(now.Ahead) || now.Ahead < now.Load {
		now.Ahead = now.Load
	}
	advice.Change = s.review(now)
	if advice.Change == nil && now.Room > 0 && len(s.pending) == 0 && s.Budget.allows() && s.calm(now) {
		advice.Trial = s.explore(now)
	}
	return advice
}

// retreat goes back to ALPS alone, and rests.
// The configuration is blamed only if the load is steady, and one that it was chosen for.
func (s *Search) retreat(now Situation, measured bool) *Change {
	c := &s.Changes
	switch {
	case c.InForce.Rate == 0:
		return nil
	case now.Pause > 0 && now.At.Sub(c.ChangedAt) < s.goals.Recovery:
		return nil // The restart for a change is not its configuration's fault.
	}
	seen, onDisk := s.present(now), 0.0
	if measured {
		onDisk = s.space.onDisk(seen.Configuration, seen.State)
	}
	if c.note(rollback{now.At, s.watch.peak, onDisk}); !measured || now.Load > c.InForce.Rate || s.watch.surges(now.Load) {
		return s.change(Trial{}, now, "a goal is broken, after a jump in the load")
	}
	seen.Latency = max(seen.Latency, s.goals.Latency)
	s.remember(seen)
	s.Evidence.blame(breach{
		Trial: Trial{c.InForce.Configuration, levelOf(now.Load)}, At: now.At, OnDisk: onDisk,
		Tight: !slices.EqualFunc(now.Tasks, c.InForce.Configuration.Tasks, func(tasks, ceiling int) bool { return tasks < ceiling }),
	})
	clear(s.levels)
	return s.change(Trial{}, now, "a goal is broken under the tuned configuration")
}

// explore looks for a trial at the level that is coming, and then at the present one.
func (s *Search) explore(now Situation) *Trial {
	for _, expected := range []float64{now.Ahead, now.Load} {
		q := s.acquisition(levelOf(expected), now.Room)
		if q.room <= q.barren {
			continue
		}
		q.least, q.following = promising, s.following(q.level, now, expected)
		if t, found := q.pursue(); found {
			return &t
		}
		q.barren = q.room
	}
	return nil
}

func (s *Search) following(l *level, now Situation, expected float64) *following {
	if l.models != nil && l.real == nil {
		l.real = l.fitReal(s.Evidence.LatencySamples)
	}
	return &following{
		level: l, running: s.present(now).Configuration, load: now.Load, expected: expected, peak: s.watch.peak, state: s.watch.state,
		deepest: s.Changes.deepest(s.watch.peak),
	}
}

func (s *Search) change(to Trial, now Situation, reason string) *Change {
	s.Changes.InForce, s.Changes.ChangedAt = to, now.At
	return &Change{to.Configuration, reason}
}
