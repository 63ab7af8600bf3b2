package search

import (
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/trial"
)

const (
	// A spell is the time in which each window closes once, within these bounds.
	shortestSpell, longestSpell = 15 * time.Second, 15 * time.Minute
	// mostLatencySamples are kept.
	mostLatencySamples = 32
	// Peaks fade over peakMemory, since the state of windows comes and goes, and what is usual over usualMemory.
	peakMemory, usualMemory = 5 * time.Minute, 30 * time.Second
	// surge is the rise over the usual load that may make a pipeline late whatever its configuration.
	surge = 1.15
)

// latencySample is the latency that the real pipeline had, with the sizes that ALPS gave it.
type latencySample struct {
	Trial
	State   float64       `json:"state"`
	Latency time.Duration `json:"latency"`
	At      time.Time     `json:"at"`
}

// watch follows the real pipeline from step to step.
type watch struct {
	// peak and state are the highest load and the most bytes of late, and load and slots the usual ones.
	peak, state, load, slots float64
	// opened is how the present spell began, and worst is its highest latency. before is that of the spell before, if it was alike.
	opened        latencySample
	worst, before time.Duration
}

func (w *watch) note(now Situation, slots int, passed time.Duration) {
	if w.load == 0 {
		w.load, w.slots = now.Load, float64(slots)
	}
	fading := math.Exp(-passed.Seconds() / peakMemory.Seconds())
	w.peak, w.state = max(now.Load, w.peak*fading), max(float64(now.State), w.state*fading)
	// One reading after a long gap is not yet usual.
	weight := -math.Expm1(-min(passed, usualMemory/4).Seconds() / usualMemory.Seconds())
	w.load, w.slots = w.load+weight*(now.Load-w.load), w.slots+weight*(float64(slots)-w.slots)
}

func (w *watch) surges(load float64) bool { return load > surge*w.load }

// calm reports whether the sizes in force are those that the load needs, and not those for a jump or a backlog.
func (s *Search) calm(now Situation) bool {
	return now.Latency <= s.goals.Latency && !s.watch.surges(now.Load) && float64(s.space.slots(now.Tasks)) <= surge*s.watch.slots+1
}

// sight returns a latency sample whenever the pipeline has been much the same for two spells.
// It has the latency of the better one, which leaves out a mishap but not what comes back in each.
func (w *watch) sight(present latencySample, space *Space) (seen latencySample, whole bool) {
	was := w.opened
	alike := was.Rate > 0 && was.Configuration.Settings == present.Configuration.Settings &&
		space.workers(was.Configuration) == space.workers(present.Configuration)
	if w.worst = max(w.worst, present.Latency); alike && present.At.Sub(was.At).Abs() < max(space.spell, shortestSpell) {
		return seen, false
	}
	present.Configuration.Tasks = slices.Clone(present.Configuration.Tasks)
	if present.Latency = min(w.before, w.worst); !alike {
		w.worst = 0
	}
	w.opened, w.before, w.worst = present, w.worst, 0
	return present, alike && present.Latency > 0
}

// present returns the real pipeline as it is now.
func (s *Search) present(now Situation) latencySample {
	running := trial.Configuration{Tasks: now.Tasks, Settings: s.space.Fixed.Or(s.Applied().Settings)}
	return latencySample{Trial{running, now.Load}, s.watch.state, now.Latency, now.At}
}

// remember keeps a latency sample, in place of any of much the same situation, unless it says nothing new.
func (s *Search) remember(seen latencySample) {
	const sameShare, samePressure, sameLatency = 0.04, 0.15, 0.1
	e := &s.Evidence
	onDisk := func(at latencySample) float64 { return s.space.onDisk(at.Configuration, at.State) }
	pressure := func(at latencySample) float64 { return math.Log(at.Rate / s.space.keepers(at.Configuration.Tasks)) }
	twin := slices.IndexFunc(e.LatencySamples, func(old latencySample) bool {
		return old.Configuration.Settings.Batch == seen.Configuration.Settings.Batch &&
			math.Abs(onDisk(old)-onDisk(seen)) < sameShare && math.Abs(pressure(old)-pressure(seen)) < samePressure
	})
	switch {
	case twin >= 0 && math.Abs(math.Log(seen.Latency.Seconds()/e.LatencySamples[twin].Latency.Seconds())) < sameLatency:
		return
	case twin >= 0:
		e.LatencySamples = slices.Delete(e.LatencySamples, twin, twin+1)
	}
	seen.Configuration.Tasks = slices.Clone(seen.Configuration.Tasks)
	e.LatencySamples = append(e.LatencySamples[max(len(e.LatencySamples)+1-mostLatencySamples, 0):], seen)
	for _, l := range s.levels {
		l.real = nil
	}
}
