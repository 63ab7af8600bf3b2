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
	// A change that is not forced waits dwell after the last, or dwellPauses times what one costs.
	dwell, dwellPauses = 30 * time.Second, 60
	// risky is the chance of meeting the latency goal below which a configuration is given up.
	risky = 0.6
)

// review is what a choice for the real pipeline rested on.
type review struct {
	// real stands for the level and for all that was known.
	real                          *process
	load, state, keepers, workers float64
	// free says that a change could be made for a gain.
	free bool
}

// holds reports whether the same choice would be made now.
func (r review) holds(now review) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 0.1*min(a, b) }
	return r.real == now.real && r.free == now.free && near(r.load, now.load) && near(r.state, now.state) &&
		near(r.keepers, now.keepers) && r.workers == now.workers
}

// review changes to the cheapest configuration for the coming load, for a clear gain or if the one in force will not do.
func (s *Search) review(now Situation) *Change {
	c, rate := &s.Changes, levelOf(now.Ahead)
	applied := c.InForce.Rate > 0
	free := !now.At.Before(c.RestsUntil) && now.At.Sub(c.ChangedAt).Abs() >= max(dwell, dwellPauses*now.Pause)
	free = free && s.calm(now)
	if !applied && (!free || len(s.Evidence.Results) == 0) {
		return nil
	}
	f := s.following(s.level(rate), now, now.Load)
	if f.models == nil {
		return s.change(Trial{}, now, "the trials behind the tuned configuration are too old")
	}
	basis := review{f.real, now.Load, s.watch.state, s.space.keepers(now.Tasks), s.space.workers(f.running), free}
	if s.reviewed.holds(basis) {
		return nil
	}
	s.reviewed = basis
	running := f.run(f.running)
	if applied && slices.Equal(c.InForce.Configuration.Tasks, s.space.largest()) {
		c.InForce.Rate = rate // With no ceiling, only the latency limits the load.
	}
	onDisk := running.features[spilled]
	forced := applied && (rate > c.InForce.Rate || onDisk > 0 && f.chance(&running) < risky)
	if !forced && !free {
		return nil
	}
	best := s.cheapest(f)
	to, saving := s.inForce(best, rate), 1-best.cost/f.price(&running)
	switch {
	case same(to.Configuration, c.InForce.Configuration):
		c.InForce.Rate = max(c.InForce.Rate, to.Rate)
		return nil
	case forced:
		c.RestsUntil = slices.MaxFunc([]time.Time{c.RestsUntil, now.At.Add(peakMemory)}, time.Time.Compare)
		return s.change(to, now, "the load has outgrown the tuned configuration"+grounds(best, to))
	case saving >= clearGain:
		return s.change(to, now, fmt.Sprintf("a saving of %.0f%% is expected", 100*saving)+grounds(best, to))
	default:
		return nil
	}
}

func grounds(chosen option, to Trial) string {
	switch {
	case chosen.proven:
		return fmt.Sprintf(", and trials at %.0f/s have met both goals with this one", to.Rate)
	case chosen.Tasks != nil:
		return fmt.Sprintf(", and the latency has room for a limit of %d MiB on memory", chosen.Settings.Memory>>20)
	default:
		return ", so the defaults are back"
	}
}

// cheapest returns the zero configuration unless another clearly beats ALPS alone.
func (s *Search) cheapest(f *following) option {
	best := option{cost: f.alone()}
	bar := best.cost * (1 - clearGain)
	for _, offered := range f.options(&s.Evidence) {
		// To keep the settings spares the engine a change.
		rank := offered.cost
		if offered.Settings == f.running.Settings {
			rank *= 1 - clearGain
		}
		if rank < bar {
			best, bar = offered, rank
		}
	}
	return best
}

// inForce returns an option with the highest rate that it holds for.
func (s *Search) inForce(chosen option, rate float64) Trial {
	if chosen.Tasks == nil {
		return Trial{}
	}
	isChosen := func(c trial.Configuration) bool { return same(c, chosen.Configuration) }
	for _, r := range s.Evidence.Results {
		if r.Rate > rate && isChosen(r.Configuration) &&
			slices.ContainsFunc(s.level(r.Rate).proven, func(f Finding) bool { return isChosen(f.Configuration) }) {
			rate = r.Rate
		}
	}
	return Trial{chosen.Configuration, rate}
}
