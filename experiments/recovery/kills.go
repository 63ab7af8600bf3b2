package recovery

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tsalps/tsalps/experiments/figure"
	"github.com/tsalps/tsalps/experiments/testbed"
	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// warmUp lets the controller leave its first interval before the first kill.
	warmUp = goal + 3*time.Second
	// lull comes before the random wait for each kill, and holds the checkpoint that follows a recovery.
	lull = time.Second
	// A recovery that has not ended after longestWatch counts as that long.
	longestWatch = 6 * goal
)

// scenario is a workload under a steady load, in records a second.
type scenario struct {
	name string
	workload
	rate int
}

// scenarios are named by their keys, and by their load as a share of the most that they could take.
func scenarios() []scenario {
	waiting := func(size string, keys, percent int) scenario {
		return scenario{fmt.Sprintf("%s-%d", size, percent), workload{keys: keys}, fullCapacity * percent / 100}
	}
	return []scenario{
		waiting("10k", 10_000, 40), waiting("10k", 10_000, 70), waiting("1m", 1_000_000, 45), waiting("1m", 1_000_000, 60),
		waiting("3m", 3_000_000, 50), {"100k-computing", workload{keys: 100_000, computes: true}, 60_000},
	}
}

// Scenarios returns their names.
func Scenarios() []string {
	return figure.Distinct(scenarios(), func(s scenario) string { return s.name })
}

// kill is the death of a worker, with what status said just before it. Its times are in seconds.
type kill struct {
	scenario scenario
	lead     bool
	promise
	// outage lasts until the next attempt's first row, and took until its rows are prompt.
	outage, took float64
}

// kills takes the lead and another worker by turns.
func (e *Experiment) kills(ctx context.Context) error {
	var all []kill
	for _, each := range slices.DeleteFunc(scenarios(), func(s scenario) bool { return !slices.Contains(e.Scenarios, s.name) }) {
		if err := e.with(ctx, each.name, each.workload, steady(each.rate), func(ctx context.Context, s *subject) error {
			if err := sleep.For(ctx, warmUp); err != nil {
				return err
			}
			for range e.Kills {
				next, err := s.killAtRandom(ctx, len(all)%2 == 0)
				if err != nil {
					return err
				}
				e.Progress("%s: recovered in %.2f s, and %.2f s was predicted", each.name, next.took, next.Expected)
				next.scenario = each
				all = append(all, next)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return e.reportKills(all)
}

// killAtRandom strikes at a moment that is as likely anywhere between two checkpoints, and then brings the worker back.
func (s *subject) killAtRandom(ctx context.Context, lead bool) (kill, error) {
	ctx, cancel := context.WithTimeout(ctx, testbed.Patience)
	defer cancel()
	before, err := s.status(ctx)
	if err != nil {
		return kill{}, err
	}
	if err := sleep.For(ctx, lull+seconds(rand.Float64()*before.Recovery.Interval)); err != nil {
		return kill{}, err
	}
	if before, err = s.status(ctx); err != nil {
		return kill{}, err
	}
	victim, struck := s.cluster.Process(before.victim(lead)), time.Now()
	victim.Kill()
	watch, stop := context.WithTimeout(ctx, longestWatch)
	defer stop()
	comeback, end := s.AwaitComeback(watch, struck), time.Now()
	return kill{
		lead: victim.Name == before.Lead, promise: *before.Recovery,
		outage: cmp.Or(comeback.Resumed, end).Sub(struck).Seconds(), took: cmp.Or(comeback.CaughtUp, end).Sub(struck).Seconds(),
	}, cmp.Or(ctx.Err(), s.cluster.Revive(ctx, victim))
}

// victim returns the lead, or else the worker of a random task that is not on it, if there is one.
func (s status) victim(lead bool) string {
	var others []string
	for _, stage := range s.Stages {
		for _, task := range stage.Tasks {
			if task.Worker != s.Lead {
				others = append(others, task.Worker)
			}
		}
	}
	if lead || len(others) == 0 {
		return s.Lead
	}
	return others[rand.IntN(len(others))]
}
