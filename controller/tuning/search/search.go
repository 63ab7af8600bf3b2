// Package search is Demeter: it chooses the trials that find a pipeline's cheapest configuration, and says when to run that.
//
// Each level of load has Gaussian processes for what a configuration gives and costs (models.go). They learn from the
// trials at that level and at those nearby, and start from what is known of any pipeline (priors.go). The next trial
// is the one with the most saving to expect, counted only as far as it is likely to meet both goals (suggest.go).
//
// Suggest, Learn and Best search one level. Step follows a running pipeline from level to level (step.go).
//
// The package is pure: the same seed and the same calls always give the same answers.
package search

import (
	"math"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

// Search is what is known of one pipeline's configurations. It is not safe for concurrent use.
type Search struct {
	space Space
	goals pipeline.Goals
	seed  uint64

	kept
	// pending holds the trials that are under way.
	pending []Trial
	// levels holds, by rate, what has been worked out from the evidence since that last changed.
	levels map[float64]*level
	watch  watch
	// reviewed is the real pipeline as it was when the choice for it was last made.
	reviewed review
}

// Trial is a configuration to try, and the records a second to try it at.
type Trial struct {
	Configuration trial.Configuration `json:"configuration"`
	Rate          float64             `json:"rate"`
}

// Finding is a configuration that has been shown to meet both goals at a rate, and what it is expected to cost there.
type Finding struct {
	Configuration trial.Configuration `json:"configuration"`
	Rate          float64             `json:"rate"`
	Cores         float64             `json:"cores"`
	Memory        int64               `json:"memory_bytes"`
	// Trials counts those in which it met them.
	Trials int `json:"trials"`
}

// Summary is how far a search has come.
type Summary struct {
	Trials int `json:"trials"`
	// Levels holds the best configuration of each rate that has one, the lowest rate first.
	Levels []Finding `json:"levels,omitempty"`
}

// New returns a search that knows of no trial.
func New(space Space, goals pipeline.Goals, seed uint64) *Search {
	return &Search{space: space, goals: goals, seed: seed, levels: map[float64]*level{}}
}

// Cost makes one number of both objectives: a tenth less of either is worth the same.
func Cost(cores, memory float64) float64 { return math.Sqrt(cores * memory) }

// Learn takes the outcome of a trial, which need not be one that was suggested.
func (s *Search) Learn(t Trial, outcome trial.Outcome) {
	s.Abandon(t)
	s.Budget.spend(outcome)
	if result, usable := newResult(t, outcome, s.Clock); usable && s.space.fits(t.Configuration) {
		s.Evidence.add(result, s.goals)
		clear(s.levels)
	}
}

// Abandon says that a trial will have no outcome.
func (s *Search) Abandon(t Trial) {
	if i := slices.IndexFunc(s.pending, t.equals); i >= 0 {
		s.pending = slices.Delete(s.pending, i, i+1)
	}
}

// Best returns the cheapest configuration that has been shown to meet both goals at the rate.
func (s *Search) Best(rate float64) (Finding, bool) {
	l := s.level(rate)
	if len(l.proven) == 0 {
		return Finding{}, false
	}
	return l.proven[0], true
}

// Summary returns what has been found at the rates that have been tried.
func (s *Search) Summary() Summary {
	summary := Summary{Trials: s.Evidence.Learnt}
	for _, rate := range s.Evidence.rates() {
		if best, found := s.Best(rate); found {
			summary.Levels = append(summary.Levels, best)
		}
	}
	return summary
}

func (t Trial) equals(other Trial) bool {
	return t.Rate == other.Rate && same(t.Configuration, other.Configuration)
}

func same(a, b trial.Configuration) bool {
	return a.Settings == b.Settings && slices.Equal(a.Tasks, b.Tasks)
}
