// Package study compares configurations of one pipeline at one load. It runs their
// trials side by side, repeats them, and ranks them with confidence intervals.
package study

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// searchingShare of the time goes to the search, and the rest to repeats.
	searchingShare = 0.55
	// finalists is how many of the configurations that a search has tried are repeated.
	finalists = 3
)

// Study is a plan for trials.
type Study struct {
	Try   trial.Try
	Goals pipeline.Goals
	Rate  float64
	// Listed are the configurations to compare, each with all its repeats. If there are none, Search suggests some.
	Listed []trial.Configuration
	Search *search.Search
	// Trials is the most that the search is given, and Repeats how many a configuration has in all.
	Trials, Repeats int
	// Abreast is how many trials are asked for at once.
	Abreast int
	// Time is how long it may all take, or 0 for no limit. It lasts for one trial at least.
	Time time.Duration
	// OnOutcome is told of each trial that ends, one at a time.
	OnOutcome func(trial.Configuration, trial.Outcome)
}

// run is a study under way. It belongs to the goroutine of Run.
type run struct {
	*Study
	began   time.Time
	results []*Result
	// suggested, running and finished count trials.
	suggested, running, finished int
}

type ending struct {
	of      *Result
	outcome trial.Outcome
	err     error
}

var errTimeUp = errors.New("the time for trials is up")

// Run returns the results, the best first. After an error, or once ctx is done, they are those that it had by then.
func (s *Study) Run(ctx context.Context) ([]*Result, error) {
	c := &run{Study: s, began: time.Now()}
	for _, configuration := range s.Listed {
		c.resultOf(configuration)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for endings := make(chan ending); ; {
		for ctx.Err() == nil && c.running < s.Abreast && c.startNext(ctx, endings) {
			c.running++
		}
		if c.running == 0 {
			break
		}
		select {
		case ended := <-endings:
			if c.running, ended.of.running = c.running-1, ended.of.running-1; ended.err != nil {
				stop(ended.err)
			} else {
				c.learn(ended)
			}
		case <-c.timeUp(ctx):
			stop(errTimeUp)
		}
	}
	if err := context.Cause(ctx); !errors.Is(err, errTimeUp) {
		return rank(c.results), err
	}
	return rank(c.results), nil
}

// timeUp returns nil while there is no limit to wait for.
func (c *run) timeUp(ctx context.Context) <-chan time.Time {
	if c.Time == 0 || c.finished == 0 || ctx.Err() != nil {
		return nil
	}
	return time.After(c.Time - time.Since(c.began))
}

func (c *run) startNext(ctx context.Context, endings chan<- ending) bool {
	next := c.next()
	if next == nil {
		return false
	}
	next.running++
	go func() {
		outcome, err := c.Try(ctx, next.Configuration, c.Rate)
		for errors.Is(err, trial.ErrYielded) && ctx.Err() == nil {
			outcome, err = c.Try(ctx, next.Configuration, c.Rate)
		}
		endings <- ending{next, outcome, err}
	}()
	return true
}

func (c *run) learn(ended ending) {
	c.finished++
	if ended.of.add(ended.outcome, c.Goals); c.Search != nil {
		c.Search.Learn(search.Trial{Configuration: ended.of.Configuration, Rate: c.Rate}, ended.outcome)
	}
	c.OnOutcome(ended.of.Configuration, ended.outcome)
}

// next returns nil if there is nothing to try until a trial under way has ended.
func (c *run) next() *Result {
	if len(c.Listed) > 0 {
		// Going round has whatever else slows the machine fall on all alike.
		return c.lacking(slices.MinFunc(c.results, func(a, b *Result) int { return a.started() - b.started() }))
	}
	if c.searches() {
		if suggestion, worthwhile := c.Search.Suggest(c.Rate); worthwhile {
			c.suggested++
			return c.resultOf(suggestion.Configuration)
		}
		if c.running > 0 {
			return nil
		}
	}
	ranked := rank(c.results)
	for _, finalist := range ranked[:min(finalists, len(ranked))] {
		if c.lacking(finalist) != nil {
			return finalist
		}
	}
	return nil
}

// searches reports whether the search still has trials and time. While nothing meets the goals, it has all the time.
func (c *run) searches() bool {
	early := c.Time == 0 || time.Since(c.began).Seconds() < searchingShare*c.Time.Seconds()
	return c.suggested < c.Trials && (early || !slices.ContainsFunc(c.results, (*Result).Meets))
}

// lacking returns a result if it is short of trials.
func (c *run) lacking(r *Result) *Result {
	if r.started() >= c.Repeats {
		return nil
	}
	return r
}

func (r *Result) started() int { return len(r.Outcomes) + r.running }

func (c *run) resultOf(configuration trial.Configuration) *Result {
	for _, known := range c.results {
		if known.Configuration.Settings == configuration.Settings && slices.Equal(known.Configuration.Tasks, configuration.Tasks) {
			return known
		}
	}
	c.results = append(c.results, &Result{Configuration: configuration})
	return c.results[len(c.results)-1]
}
