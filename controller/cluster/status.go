package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// jobs implements directory.Jobs.
type jobs struct{ *leader }

func (j jobs) Names() []string { return slices.Sorted(maps.Keys(j.store.Export().Pipelines)) }

func (j jobs) Sketch(name string) (*view.Picture, *controller.Advisor, error) {
	record, err := j.find(name)
	if err != nil {
		return nil, nil, err
	}
	return j.sketch(record)
}

// sketch gathers what a pipeline's summary needs, which it has even if the error says that its file no longer parses.
func (l *leader) sketch(record raftstore.Pipeline) (*view.Picture, *controller.Advisor, error) {
	r := l.reconcilerOf(record)
	spec, advisor, err := r.advisorOf(record)
	picture := &view.Picture{
		At: time.Now(), Spec: cmp.Or(spec, &pipeline.Spec{}), Record: record, Freeze: l.freeze(), Seen: r.seen.latest(),
	}
	// The reconciler is about to commit as much.
	if record.Phase == raftstore.Running && l.roster.fleet().Missing(record.Crew) != "" {
		picture.Record.Phase = raftstore.Recovering
	}
	if err == nil {
		advisor.Sketch(picture)
	}
	return picture, advisor, err
}

// List returns a page of pipelines in order of name.
func (c *Controller) List(ctx context.Context, query view.Query) ([]view.Summary, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) ([]view.Summary, error) { return l.directory.List(ctx, query) })
}

// Overview sums up all pipelines, and lists the first of those that the query finds.
func (c *Controller) Overview(ctx context.Context, query view.Query) (view.Overview, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Overview, error) { return l.directory.Overview(ctx, query) })
}

// Watched returns the pipelines and groups that have metrics of their own.
func (c *Controller) Watched(ctx context.Context) ([]view.Summary, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) ([]view.Summary, error) { return l.directory.Watched(ctx) })
}

// Status describes one pipeline.
func (c *Controller) Status(ctx context.Context, name string) (view.Status, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Status, error) {
		status, err := l.directory.Status(ctx, name)
		if err != nil || status.State != raftstore.Running || status.Flink != nil {
			return status, err
		}
		if record, err := l.find(cmp.Or(status.Group, name)); err == nil {
			if spec, err := l.specOf(record); err == nil {
				status.ExpectedOutage = l.reconcilerOf(record).expectedOutage(spec, record).Round(time.Millisecond).Seconds()
			}
		}
		return status, nil
	})
}

// Explain says why a pipeline is not being changed now, and returns its recent decisions.
func (c *Controller) Explain(ctx context.Context, name string) (view.Explanation, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Explanation, error) { return l.directory.Explain(ctx, name) })
}

// Timeline goes back by span, or with 0 as far as this leader has seen.
func (c *Controller) Timeline(ctx context.Context, name string, span time.Duration) (view.Timeline, error) {
	return asLeader(ctx, c, func(_ context.Context, l *leader) (view.Timeline, error) { return l.directory.Timeline(name, span) })
}

// Sample returns some of the records that have passed a step since the sample whose Next is after.
func (c *Controller) Sample(ctx context.Context, name, step, after string) (pipeline.Sample, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (none pipeline.Sample, err error) {
		member, err := l.directory.Sampled(name, step)
		if err != nil {
			return none, err
		}
		asked, job := transport.Sampling{Step: step, After: after}, name
		if member != nil {
			asked.Member, job = member.Number, member.Group
		}
		record, _ := l.store.Pipeline(job)
		asked.Job = record.Job()
		sample, err := askLead(ctx, l, record, over(l.node, transport.Sample), asked)
		if err != nil {
			return none, view.NotSampled(name, err)
		}
		sample.Records = append([]json.RawMessage{}, sample.Records...) // An empty list arrives as none.
		return sample, nil
	})
}
