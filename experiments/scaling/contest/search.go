package contest

import (
	"context"
	"reflect"

	"github.com/tsalps/tsalps/experiments/policy"
)

const (
	// The dials are tried on so many days of a long load. Restarts are rare, so they need more.
	liveSampleDays, restartSampleDays = 3, 12
	// mostRounds bounds how often a search goes through the dials.
	mostRounds = 2
)

// aim is what a search looks for: the least loss among the outcomes whose excess is not above 0, or else the least excess.
type aim struct {
	excess, loss func(*Outcome) float64
	// safer is the way to turn the margin for less excess.
	safer int
}

// cheapest aims at the cheapest setting with so much on time.
func cheapest(onTime float64) aim {
	return aim{func(o *Outcome) float64 { return onTime - o.OnTime() }, func(o *Outcome) float64 { return o.TaskSeconds }, 1}
}

// mostPunctual aims at the most punctual setting within a budget of task-seconds.
func mostPunctual(budget float64) aim {
	return aim{func(o *Outcome) float64 { return o.TaskSeconds - budget }, func(o *Outcome) float64 { return o.Late }, -1}
}

func (a aim) met(o *Outcome) bool { return o != nil && a.excess(o) <= 0 }

func (a aim) better(o, than *Outcome) bool {
	switch {
	case than == nil:
		return true
	case a.met(o) && a.met(than), a.excess(o) == a.excess(than):
		return a.loss(o) < a.loss(than)
	default:
		return a.excess(o) < a.excess(than)
	}
}

// best returns the best of some outcomes, or nil if there is none.
func (a aim) best(outcomes []*Outcome) (best *Outcome) {
	for _, outcome := range outcomes {
		if a.better(outcome, best) {
			best = outcome
		}
	}
	return best
}

// search tries the settings of one rival on one field.
type search struct {
	*field
	rival rival
	// dials has the ends of the dials.
	dials dials
	// played holds every outcome in the order of its trial, and tried finds it by its setting.
	played []*Outcome
	tried  map[setting]*Outcome

	aim aim
	// leader is the best setting so far, and lead its outcome.
	leader setting
	lead   *Outcome
}

func newSearch(f *field, r rival) *search {
	s := &search{field: f, rival: r, tried: map[setting]*Outcome{}}
	r.tunable(f, &s.dials)
	return s
}

// tuner finds a rival's best settings for a scenario, by a search on a sample of it.
type tuner struct{ whole, sample *search }

func (c *Scenario) newTuner(name string) *tuner {
	whole := newSearch(c.field(), rivalNamed(name))
	sample := c.sample(byRegime(c, liveSampleDays, restartSampleDays))
	if sample == c {
		return &tuner{whole, whole}
	}
	// What the operator knows in hindsight is the whole load.
	sampled := *whole.field
	sampled.Scenario = sample
	return &tuner{whole, newSearch(&sampled, whole.rival)}
}

// Tuned returns one of Rivals with the cheapest setting found that is punctual, or else the most punctual.
func (c *Scenario) Tuned(ctx context.Context, name string) Entry {
	if rivalNamed(name).tunable == nil {
		return c.Published(name)
	}
	return c.newTuner(name).cheapest(ctx).Entry
}

func (t *tuner) cheapest(ctx context.Context) *Outcome {
	goal := cheapest(policy.Punctual)
	t.sample.explore(ctx, goal)
	return t.settle(ctx, goal)
}

// spend looks for the most punctual setting within a budget. It goes on from cheapest.
func (t *tuner) spend(ctx context.Context, budget float64) {
	t.sample.explore(ctx, mostPunctual(budget*t.sample.lead.TaskSeconds/t.whole.tried[t.whole.leader].TaskSeconds))
	t.settle(ctx, mostPunctual(budget))
}

// settle takes the best setting of the sample to the whole load.
func (t *tuner) settle(ctx context.Context, goal aim) *Outcome {
	if t.sample != t.whole {
		t.whole.aim, t.whole.lead = goal, nil
		t.whole.balance(ctx, t.sample.leader)
		// The last dial is the least size, for which it matters how rare the peaks really are.
		if t.whole.World.Restart.Pause > 0 || !goal.met(t.whole.lead) {
			t.whole.adjust(ctx, t.whole.dials.read-1)
		}
	}
	return t.whole.lead
}

// explore turns each dial in turn, both ways, for as long as that helps.
func (s *search) explore(ctx context.Context, goal aim) {
	s.aim, s.lead = goal, nil
	s.balance(ctx, s.leader)
	for round, before := 0, (*Outcome)(nil); round < mostRounds && s.lead != before; round++ {
		before = s.lead
		for dial := s.dials.read - 1; dial > 0; dial-- {
			s.adjust(ctx, dial)
		}
	}
}

func (s *search) adjust(ctx context.Context, dial int) {
	if dial > 0 && !s.turn(ctx, dial, 1) {
		s.turn(ctx, dial, -1)
	}
}

// turn moves a dial one way until that does harm, or twice makes no difference. It reports whether it did any good.
func (s *search) turn(ctx context.Context, dial, way int) bool {
	start, next := s.lead, s.leader
	for misses := 0; misses < 2 && ctx.Err() == nil; {
		before := s.lead
		if next[dial] += way; next[dial] < s.dials.lowest[dial] || next[dial] > s.dials.highest[dial] {
			break
		}
		next[0] = s.leader[0]
		tried := s.try(ctx, next)
		s.balance(ctx, next)
		switch {
		case s.lead != before:
			misses = 0
		case dial == s.dials.read-1 && way == s.aim.safer && !s.aim.met(s.lead):
			// The least size meets the aim in the end.
		case reflect.DeepEqual(tried.Result, before.Result):
			misses++
		default:
			return s.lead != start
		}
	}
	return s.lead != start
}

// balance finds the margin at which a setting just meets the aim, by strides that double and then by halving.
// It gives up on a setting that misses the aim and yet loses more than the leader.
func (s *search) balance(ctx context.Context, from setting) {
	at := func(margin int) *Outcome {
		from[0] = margin
		return s.try(ctx, from)
	}
	near := from[0]
	met, way := s.aim.met(at(near)), s.aim.safer
	if met {
		way = -way
	}
	hopeless := func(o *Outcome) bool {
		return !s.aim.met(o) && s.aim.met(s.lead) && s.aim.loss(o) >= s.aim.loss(s.lead)
	}
	far := near
	for stride := 1; s.aim.met(at(far)) == met; stride *= 3 {
		near, far = far, min(max(far+way*stride, s.dials.lowest[0]), s.dials.highest[0])
		if near == far || hopeless(at(near)) || ctx.Err() != nil {
			return
		}
	}
	for max(far-near, near-far) > 1 && !hopeless(at(near)) && !hopeless(at(far)) && ctx.Err() == nil {
		if middle := (near + far) / 2; s.aim.met(at(middle)) == met {
			near = middle
		} else {
			far = middle
		}
	}
}

func (s *search) try(ctx context.Context, setting setting) *Outcome {
	outcome, known := s.tried[setting]
	if !known {
		d := &dials{setting: setting}
		entry := s.rival.tunable(s.field, d)
		entry.Policy, entry.Variant, entry.Settings = s.rival.name, tuned, d.String()
		outcome = new(s.Play(ctx, entry, false))
		s.tried[setting], s.played = outcome, append(s.played, outcome)
	}
	if s.aim.better(outcome, s.lead) {
		s.leader, s.lead = setting, outcome
	}
	return outcome
}
