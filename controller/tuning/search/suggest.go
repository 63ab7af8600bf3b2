package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// mostRepeats is how often one configuration is tried at one rate.
	mostRepeats = 3
	// worthwhile is the least saving to expect of a trial, and hopeful its least chance while nothing is proven.
	worthwhile, hopeful = 0.002, 0.02
	// A climb starts from the best of drawn settings, and one suggestion rates at most mostRated configurations.
	drawn, mostRated = 24, 900
)

// Suggest returns the trial that is most worth making at a rate, beside those under way, unless none is.
// It looks for the lowest Cost, and once that seems found, for the fewest cores and the least memory.
func (s *Search) Suggest(rate float64) (Trial, bool) {
	for _, weight := range []float64{balanced, 0.85, 0.15} {
		q := s.acquisition(rate, math.MaxInt)
		if q.weight, q.least = weight, worthwhile; weight != balanced {
			q.least = clearGain
		}
		if t, found := q.pursue(); found {
			return t, true
		}
	}
	return Trial{}, false
}

// acquisition is one search of the models for a trial.
type acquisition struct {
	*Search
	*level
	rate float64
	// room is the most tasks that the trial may have.
	room int
	// weight is that of the cores in the cost, and least the saving that makes a trial worth it.
	weight, least float64
	// following is nil unless the trial is for a running pipeline.
	following *following

	// bar is the logarithm of the cost to beat. It is infinite while there is none.
	bar   float64
	rated int
}

// candidate is a configuration with the logarithm of the saving to expect of it, and its chance of meeting the goals.
type candidate struct {
	trial.Configuration
	merit, chance float64
}

func (s *Search) acquisition(rate float64, room int) *acquisition {
	return &acquisition{Search: s, level: s.level(rate), rate: rate, room: min(room, cmp.Or(s.space.Tasks, room)), weight: balanced}
}

// pursue counts the trial that it returns as under way.
func (q *acquisition) pursue() (Trial, bool) {
	find := q.climb
	if q.models == nil {
		find = q.guess
	}
	c, found := find()
	t := Trial{c, q.rate}
	if found = found && positive(q.rate) && q.open(c); found {
		q.pending = append(q.pending, t)
	}
	return t, found
}

// guess is for want of any result: half as much again as ALPS would run, or else the least, doubled for each trial under way.
func (q *acquisition) guess() (trial.Configuration, bool) {
	tasks := make([]int, len(q.space.Stages))
	for i, bounds := range q.space.Stages {
		if tasks[i] = bounds.Min << min(len(q.pending), 8); q.following != nil {
			tasks[i] = int(1.5 * float64(q.following.running.Tasks[i]) * q.rate / q.following.load)
		}
	}
	return trial.Configuration{Tasks: q.space.confine(tasks, q.room), Settings: q.space.plain()}, true
}

// open reports whether a configuration may be tried.
func (q *acquisition) open(c trial.Configuration) bool {
	t := Trial{c, q.rate}
	met, missed := q.Evidence.verdicts(t, q.goals)
	barred := q.models != nil && q.Evidence.bars(t, q.space.onDisk(c, q.stateBytes))
	return q.space.slots(c.Tasks) <= q.room && met+missed < mostRepeats && missed < met+2 && !barred &&
		!slices.ContainsFunc(q.pending, t.equals) &&
		!slices.ContainsFunc(q.proven, func(f Finding) bool { return same(f.Configuration, c) })
}

// climb goes uphill from the best configuration so far, from the plain settings, and from the best of some drawn at random.
func (q *acquisition) climb() (trial.Configuration, bool) {
	q.setBar()
	space := &q.space
	random := rand.New(rand.NewPCG(q.seed, uint64(q.Evidence.Learnt+len(q.pending))))
	latest := q.Evidence.nearest(q.rate)[0].Configuration
	if len(q.proven) > 0 {
		latest = q.proven[0].Configuration
	}
	lucky := candidate{merit: math.Inf(-1)}
	for range drawn {
		lucky = better(lucky, q.sized(latest.Tasks, space.draw(random)))
	}
	best := candidate{merit: math.Inf(-1)}
	starts := []candidate{q.sized(latest.Tasks, space.onGrid(latest.Settings)), lucky, q.sized(latest.Tasks, space.plain())}
	for i, at := range starts {
		for at.Tasks != nil && q.rated < mostRated*(i+1)/len(starts) {
			next := q.step(at)
			if next.merit <= at.merit {
				break
			}
			at = next
		}
		best = better(best, at)
	}
	if math.IsInf(q.bar, 1) {
		return best.Configuration, best.chance >= hopeful
	}
	return best.Configuration, best.merit >= math.Log(q.least)
}

// setBar takes the trials under way to succeed, so that those beside them try something else.
func (q *acquisition) setBar() {
	if f := q.following; f != nil {
		cheapest := f.alone()
		for _, option := range f.options(&q.Evidence) {
			cheapest = min(cheapest, option.cost)
		}
		q.bar = math.Log(cheapest) + fuss(trial.Configuration{Tasks: f.running.Tasks})
		return
	}
	q.bar = math.Inf(1)
	lower := func(c trial.Configuration) { q.bar = min(q.bar, q.cost(new(q.shape(c)), q.weight).mean+fuss(c)) }
	for _, finding := range q.proven {
		lower(finding.Configuration)
	}
	for _, t := range q.pending {
		if t.Rate == q.rate {
			lower(t.Configuration)
		}
	}
}

// step returns the best configuration that differs in one stage's size, or in one setting and the sizes that go with it.
func (q *acquisition) step(from candidate) candidate {
	best, space := from, &q.space
	for stage, tasks := range from.Tasks {
		for _, change := range slices.Compact([]int{-1 - tasks/8, -1, 1, 1 + tasks/8}) {
			if resized := slices.Clone(from.Tasks); space.Stages[stage].Clamp(tasks+change) != tasks {
				resized[stage] = space.Stages[stage].Clamp(tasks + change)
				best = better(best, q.assess(trial.Configuration{Tasks: resized, Settings: from.Settings}))
			}
		}
	}
	for _, settings := range space.variants(from.Settings) {
		// Of the limits that leave all state in memory, having none is the one to try.
		if float64(settings.Memory) < q.stateBytes || settings.Memory == from.Settings.Memory {
			best = better(best, q.assess(trial.Configuration{Tasks: from.Tasks, Settings: settings}))
			best = better(best, q.sized(from.Tasks, settings))
		}
	}
	return best
}

// sized rates settings with the sizes at which Chiron's formula just meets the goal. near is a guess at those.
func (q *acquisition) sized(near []int, settings pipeline.Settings) candidate {
	c := trial.Configuration{Tasks: near, Settings: settings}
	shape, goal := q.shape(c), q.goals.Recovery.Seconds()
	const leastUse, margin = 0.1, 0.97
	use := margin * max((goal-q.outage)/(goal+shape.checkpoint), leastUse) * math.Exp(q.slack.expect(&shape.features))
	tasks := make([]int, len(near))
	for stage, busy := range q.busyTasks(&shape, q.rate) {
		tasks[stage] = int(min(math.Ceil(busy/use), float64(q.space.Stages[stage].Max)))
	}
	return q.assess(trial.Configuration{Tasks: q.space.confine(tasks, q.room), Settings: settings})
}

// assess returns the expected improvement on the bar, times the chance of meeting both goals.
func (q *acquisition) assess(c trial.Configuration) candidate {
	q.rated++
	// least keeps a slope to climb where a chance or a saving rounds to nothing.
	const least = 1e-100
	tried := q.shape(c)
	run, chance := tried, q.passes(&tried)
	if q.following != nil {
		if run = q.following.run(c); covers(&tried, &run) {
			chance *= q.following.chance(&run)
		} else {
			chance = 0
		}
	}
	cost := q.cost(&run, q.weight)
	if cost.mean += fuss(c); q.following != nil {
		// A running pipeline pays for no trial whose only hope is that the cost has been overrated.
		const doubt = 0.01
		cost.variance = doubt * doubt
	}
	rated := candidate{Configuration: c, chance: chance, merit: math.Log(chance+least) - cost.mean}
	if !math.IsInf(q.bar, 1) {
		if rated.merit = math.Log(rated.chance*cost.shortfall(q.bar) + least); rated.merit <= math.Log(least) {
			rated.merit -= max(cost.mean-q.bar, 0)
		}
	}
	if !q.open(c) {
		rated.merit, rated.chance = min(rated.merit, 0)+math.Log(least)/2, 0
	}
	return rated
}

func better(a, b candidate) candidate {
	if b.merit > a.merit {
		return b
	}
	return a
}
