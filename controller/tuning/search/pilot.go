package search

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

const (
	// clearGain is the least share of the cost that a change must save.
	clearGain = 0.05
	// promising is the least saving to expect of a trial beside a running pipeline.
	promising = 0.02
	// A change that is not forced waits dwell after the last, or dwellPauses times what one costs.
	dwell, dwellPauses = 10 * time.Second, 60
	// reviewEvery is how often the choice is made again though nothing has been learnt, since ALPS's sizes change.
	reviewEvery = 5 * time.Minute
	// After going back nothing is applied for a rest. Rests double, up to longestRest, until a change has held for that long.
	firstRest, longestRest = time.Minute, 4 * time.Hour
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

// course is what has been done to the running pipeline.
type course struct {
	// InForce has the highest rate that its configuration is proven for. It is zero while none is applied.
	InForce   Trial     `json:"in_force,omitzero"`
	ChangedAt time.Time `json:"changed_at,omitzero"`
	// Rest is the latest, and RestsUntil its end.
	Rest       time.Duration `json:"rest,omitempty"`
	RestsUntil time.Time     `json:"rests_until,omitzero"`

	reviewedAt time.Time
}

// Applied returns the configuration of the last Change.
func (s *Search) Applied() trial.Configuration { return s.Course.InForce.Configuration }

// Step takes the next situation of a running pipeline. It advises one trial at a time.
func (s *Search) Step(now Situation) (advice Advice) {
	passed := min(max(now.At.Sub(s.Clock), 0), longestStep)
	if s.Clock = now.At; now.At.Sub(s.Course.reviewedAt).Abs() >= reviewEvery {
		if s.Course.reviewedAt = now.At; s.Evidence.lapse(now.At) {
			clear(s.levels)
		}
		for _, l := range s.levels {
			l.reviewed = false
		}
	}
	if now.Broken {
		return Advice{Change: s.retreat(now)}
	}
	if !positive(now.Load) || !s.space.fits(trial.Configuration{Tasks: now.Tasks}) {
		return advice
	}
	s.Budget.earn(passed, s.space.slots(now.Tasks), len(s.Evidence.Results))
	if !positive(now.Ahead) || now.Ahead < now.Load {
		now.Ahead = now.Load
	}
	advice.Change = s.review(now)
	if advice.Change == nil && now.Room > 0 && len(s.pending) == 0 && s.Budget.allows() {
		advice.Trial = s.explore(now)
	}
	return advice
}

// retreat goes back to ALPS alone. The configuration is blamed only if the load is one that it was proven for.
func (s *Search) retreat(now Situation) *Change {
	c := &s.Course
	// The restart for a change is not its configuration's fault.
	if c.InForce.Rate == 0 || now.Pause > 0 && now.At.Sub(c.ChangedAt) < s.goals.Recovery {
		return nil
	}
	if now.Load > c.InForce.Rate {
		return s.change(Trial{}, now, "a goal is broken, and the load is higher than the tuned configuration was tried at")
	}
	s.Evidence.blame(Trial{c.InForce.Configuration, levelOf(now.Load)}, now.At)
	clear(s.levels)
	if now.At.Sub(c.RestsUntil) > longestRest {
		c.Rest = 0
	}
	c.Rest = min(max(2*c.Rest, firstRest), longestRest)
	c.RestsUntil = now.At.Add(c.Rest)
	return s.change(Trial{}, now, "a goal is broken under the tuned configuration")
}

// review changes to the cheapest configuration for the coming load, for a clear gain or if the one in force is outgrown.
func (s *Search) review(now Situation) *Change {
	c, rate := &s.Course, levelOf(now.Ahead)
	outgrown := c.InForce.Rate > 0 && rate > c.InForce.Rate
	if !outgrown && (now.At.Before(c.RestsUntil) || now.At.Sub(c.ChangedAt) < max(dwell, dwellPauses*now.Pause)) {
		return nil
	}
	l := s.level(rate)
	if l.reviewed && !outgrown {
		return nil
	}
	l.reviewed = true
	best, saving := s.cheapest(l, now)
	switch {
	case outgrown && best.Rate == 0:
		return s.change(best, now, "the load is rising beyond what trials have found a cheaper configuration for")
	case outgrown:
		return s.change(best, now, fmt.Sprintf("the load is rising, and this met both goals in trials at %.0f/s", best.Rate))
	case saving < clearGain || same(best.Configuration, c.InForce.Configuration):
		return nil
	case best.Rate == 0:
		return s.change(best, now, fmt.Sprintf("the defaults cost %.0f%% less at this load", 100*saving))
	default:
		return s.change(best, now, fmt.Sprintf("this costs %.0f%% less, and met both goals in trials at %.0f/s", 100*saving, best.Rate))
	}
}

// cheapest returns the best that is proven, or nothing unless that clearly beats ALPS alone, and what it saves on the present.
func (s *Search) cheapest(l *level, now Situation) (best Trial, saving float64) {
	if l.models == nil {
		return best, 0
	}
	f := s.following(now, now.Load)
	price := func(c trial.Configuration) float64 {
		return math.Exp(l.cost(new(l.shape(f.run(l.models, c))), balanced).mean)
	}
	cost := price(trial.Configuration{Settings: s.space.Fixed})
	bar := cost * (1 - clearGain)
	for _, finding := range l.usable(f) {
		offered := price(finding.Configuration)
		ranked := offered
		// To keep the settings spares the engine a change.
		if finding.Configuration.Settings == f.running.Settings {
			ranked *= 1 - clearGain
		}
		if ranked < bar {
			best, cost, bar = Trial{finding.Configuration, s.provenUpTo(finding)}, offered, ranked
		}
	}
	return best, 1 - cost/price(f.running)
}

// provenUpTo returns the highest rate that a finding holds for.
func (s *Search) provenUpTo(finding Finding) float64 {
	rate := finding.Rate
	for _, r := range s.Evidence.Results {
		if r.Rate > rate && same(r.Configuration, finding.Configuration) &&
			slices.ContainsFunc(s.level(r.Rate).proven, func(f Finding) bool { return same(f.Configuration, r.Configuration) }) {
			rate = r.Rate
		}
	}
	return rate
}

func (s *Search) change(to Trial, now Situation, reason string) *Change {
	s.Course.InForce, s.Course.ChangedAt = to, now.At
	for _, l := range s.levels {
		l.reviewed = false
	}
	return &Change{to.Configuration, reason}
}

// explore looks for a trial at the level that is coming, and then at the present one.
func (s *Search) explore(now Situation) *Trial {
	for _, expected := range []float64{now.Ahead, now.Load} {
		q := s.quest(levelOf(expected), now.Room)
		if q.room <= q.barren {
			continue
		}
		q.least, q.following = promising, s.following(now, expected)
		if t, found := q.pursue(); found {
			return &t
		}
		q.barren = q.room
	}
	return nil
}

func (s *Search) following(now Situation, expected float64) *following {
	running := trial.Configuration{Tasks: now.Tasks, Settings: s.space.Fixed.Or(s.Applied().Settings)}
	return &following{running: running, load: now.Load, expected: expected}
}
