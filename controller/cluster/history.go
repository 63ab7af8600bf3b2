package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/view"
)

// History returns the arrivals that a pipeline has seen, or been told of.
func (c *Controller) History(ctx context.Context, name string) (history.History, error) {
	return asLeader(ctx, c, func(_ context.Context, l *leader) (history.History, error) {
		return l.directory.History(name)
	})
}

// HandOver stores what this server has learnt as the leader, and then passes that part on if it can.
func (c *Controller) HandOver(ctx context.Context) {
	if l := c.leader.Load(); l != nil {
		var saves sync.WaitGroup
		for _, record := range l.store.Export().Pipelines {
			if advisor := l.reconcilerOf(record).seen.knownAdvisor(); advisor != nil {
				// The next leader has the last save to go on from.
				saves.Go(func() { _ = advisor.Save(ctx, true) })
			}
		}
		saves.Wait()
	}
	c.store.Resign()
}

// Learn puts the rates of past in the place of a pipeline's own for the same times. It returns once they are committed.
func (c *Controller) Learn(ctx context.Context, name string, past history.History) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		job, _ := l.directory.JobOf(name)
		record, err := l.find(job)
		if err != nil {
			return view.Outcome{}, err
		}
		spec, advisor, err := l.reconcilerOf(record).advisorOf(record)
		if err != nil {
			return view.Outcome{}, err
		}
		if !spec.Endless() {
			return view.Outcome{}, view.Conflict("%q reads only input that ends, so it has no load to forecast", name)
		}
		series, err := past.Series(time.Now())
		if err != nil {
			return view.Outcome{}, view.Invalid("%w", err)
		}
		return view.Outcome{Message: fmt.Sprintf("%s has learnt %s", job, history.Describe(series))}, advisor.Learn(ctx, series)
	})
}
