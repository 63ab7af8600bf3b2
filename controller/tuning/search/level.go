package search

import (
	"cmp"
	"math"
	"slices"
)

const (
	// nextLevel is the rate of a level, over that of the one below.
	nextLevel = math.Sqrt2
	// mostLevels are kept worked out.
	mostLevels = 2 * mostResults
	// sure is the chance of meeting both goals that the models must give a configuration, beside its trials having met them.
	sure = 0.8
)

// level is what follows from the evidence for one rate.
type level struct {
	// models is nil before the first result.
	*models
	// proven holds the configurations that have been shown to meet both goals, the cheapest first.
	proven []Finding
	// barren is the most tasks within which Step has found nothing worth a trial.
	barren int
	// real is the model of the real pipeline's latency, or nil until that is needed.
	real *process
}

// levelOf returns the rate that stands for a load: the highest of its level.
func levelOf(load float64) float64 {
	return math.Pow(nextLevel, math.Ceil(math.Log(max(load, 1))/math.Log(nextLevel)))
}

func (s *Search) level(rate float64) *level {
	if l, known := s.levels[rate]; known {
		return l
	}
	if len(s.levels) >= mostLevels {
		clear(s.levels)
	}
	l := &level{}
	if s.levels[rate] = l; len(s.Evidence.Results) == 0 || !positive(rate) {
		return l
	}
	l.models = newModels(&s.space, s.goals, rate, s.Evidence.nearest(rate))
	for _, r := range s.Evidence.Results {
		if !slices.ContainsFunc(l.proven, func(f Finding) bool { return same(f.Configuration, r.Configuration) }) {
			s.judge(l, Trial{r.Configuration, rate})
		}
	}
	price := func(f Finding) float64 { return math.Log(Cost(f.Cores, float64(f.Memory))) + fuss(f.Configuration) }
	slices.SortStableFunc(l.proven, func(a, b Finding) int { return cmp.Compare(price(a), price(b)) })
	return l
}

// judge adds a configuration to the level's proven ones, if it is. One lucky trial is no proof, so the models must agree.
func (s *Search) judge(l *level, t Trial) {
	met, missed := s.Evidence.verdicts(t, s.goals)
	if met <= missed || !s.space.allows(t.Configuration) || s.Evidence.bars(t, s.space.onDisk(t.Configuration, l.stateBytes)) {
		return
	}
	shape := l.shape(t.Configuration)
	if l.passes(&shape) >= sure || met >= mostRepeats && missed == 0 {
		memory := int64(math.Exp(l.footprint(&shape).mean))
		l.proven = append(l.proven, Finding{t.Configuration, t.Rate, shape.cores, memory, met})
	}
}
