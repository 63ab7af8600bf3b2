package contest

import (
	"context"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/experiments/policy"
)

// NearBound is the most that ALPS is meant to pay in the simulator, in multiples of the clairvoyant's cost.
const NearBound = 1.25

// Rules says who takes part.
type Rules struct {
	// Policies is any of ALPS and Rivals. Tune adds a tuned entry for each rival.
	Policies []string
	Tune     bool
	// KeepSteps keeps the steps of ALPS and of the best rival, which a timeline shows.
	KeepSteps bool
}

// Results is how the policies did on a scenario.
type Results struct {
	*Scenario
	Bound    Outcome
	Outcomes []Outcome
	// Tried holds every outcome of a rival on the whole scenario.
	Tried []*Outcome
	// Spent says that the rivals were also tuned for punctuality at the cost of ALPS.
	Spent bool
}

// Compare plays the contest, on all cores.
func (c *Scenario) Compare(ctx context.Context, rules Rules) (*Results, error) {
	s := &Results{Scenario: c}
	var group sync.WaitGroup
	outcomes, tuners := make([][]Outcome, len(rules.Policies)), make([]*tuner, len(rules.Policies))
	for i, name := range rules.Policies {
		group.Go(func() {
			if name == ALPS {
				outcomes[i] = []Outcome{c.Play(ctx, c.ALPS(), rules.KeepSteps)}
			} else if outcomes[i] = []Outcome{c.Play(ctx, c.Published(name), false)}; rules.Tune && rivalNamed(name).tunable != nil {
				tuners[i] = c.newTuner(name)
				tuners[i].cheapest(ctx)
			}
		})
	}
	var err error
	s.Bound, err = c.Bound(ctx)
	if group.Wait(); err != nil {
		return nil, err
	}
	s.Outcomes = slices.Concat(outcomes...)
	// With restarts, a load may have spikes for which nobody can be both punctual and cheap.
	alps := s.ALPS()
	s.Spent = rules.Tune && alps != nil && c.World.Restart.Pause > 0 && (alps.OnTime() < policy.Punctual || s.Cost(alps) > NearBound)
	for _, tuner := range tuners {
		if s.Spent && tuner != nil {
			group.Go(func() { tuner.spend(ctx, alps.TaskSeconds) })
		}
	}
	group.Wait()
	s.gather(outcomes, tuners)
	if rival := s.Rival(); rules.KeepSteps && rival != nil {
		*rival = c.Play(ctx, rival.Entry, true)
	}
	return s, ctx.Err()
}

// gather lists the first outcome of each policy, and after it the best of all that were tried for it.
func (s *Results) gather(outcomes [][]Outcome, tuners []*tuner) {
	s.Outcomes = nil
	for i, tuner := range tuners {
		first := &outcomes[i][0]
		if s.Outcomes = append(s.Outcomes, *first); first.Policy == ALPS {
			continue
		}
		tried := []*Outcome{first}
		if tuner != nil {
			tried = append(tried, tuner.whole.played...)
			best := *cheapest(policy.Punctual).best(tried)
			if best.Variant != tuned {
				best.Variant, best.Settings = tuned, "as published"
			}
			s.Outcomes = append(s.Outcomes, best)
		}
		s.Tried = append(s.Tried, tried...)
	}
}

// ALPS returns the first outcome of ALPS, or nil.
func (s *Results) ALPS() *Outcome {
	if i := slices.IndexFunc(s.Outcomes, func(o Outcome) bool { return o.Policy == ALPS }); i >= 0 {
		return &s.Outcomes[i]
	}
	return nil
}

// Cost returns an outcome's task-seconds in multiples of the clairvoyant's.
func (s *Results) Cost(outcome *Outcome) float64 { return outcome.TaskSeconds / s.Bound.TaskSeconds }

// Rival returns the cheapest rival that meets the goal, or is as punctual as ALPS if that does not. Failing
// that it returns the most punctual, or nil if there is no rival.
func (s *Results) Rival() *Outcome {
	onTime := policy.Punctual
	if alps := s.ALPS(); alps != nil {
		onTime = min(onTime, alps.OnTime())
	}
	return cheapest(onTime).best(s.Tried)
}

// RivalAtEqualCost returns the most punctual rival that pays no more than ALPS, or nil.
func (s *Results) RivalAtEqualCost() *Outcome {
	goal := mostPunctual(s.ALPS().TaskSeconds)
	if best := goal.best(s.Tried); goal.met(best) {
		return best
	}
	return nil
}
