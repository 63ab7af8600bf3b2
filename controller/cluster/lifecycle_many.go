package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

// StopAll is Stop for the pipelines that a selector matches, in one commit.
func (c *Controller) StopAll(ctx context.Context, selector label.Selector) (view.Outcome, error) {
	return c.withSelected(ctx, selector, func(ctx context.Context, l *leader, names []string) (view.Outcome, error) {
		return l.wantAll(ctx, names, raftstore.WantStopped)
	})
}

// StartAll is the like for Start.
func (c *Controller) StartAll(ctx context.Context, selector label.Selector) (view.Outcome, error) {
	return c.withSelected(ctx, selector, func(ctx context.Context, l *leader, names []string) (view.Outcome, error) {
		return l.wantAll(ctx, names, raftstore.WantRunning)
	})
}

// DeleteAll is the like for Delete.
func (c *Controller) DeleteAll(ctx context.Context, selector label.Selector, discardBacklog bool) (view.Outcome, error) {
	return c.withSelected(ctx, selector, func(ctx context.Context, l *leader, names []string) (view.Outcome, error) {
		return l.deleteAll(ctx, names, discardBacklog)
	})
}

func (l *leader) deleteAll(ctx context.Context, names []string, discardBacklog bool) (view.Outcome, error) {
	if !discardBacklog {
		if err := l.checkBacklogs(ctx, names, "--discard-backlog"); err != nil {
			return view.Outcome{}, err
		}
	}
	return l.wantAll(ctx, names, raftstore.WantDeleted)
}

func (c *Controller) withSelected(
	ctx context.Context, selector label.Selector, use func(context.Context, *leader, []string) (view.Outcome, error),
) (view.Outcome, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Outcome, error) {
		if selector.Empty() {
			return view.Outcome{}, view.Invalid("an empty selector would mean every pipeline: give one such as site=north")
		}
		names := l.selected(selector)
		if len(names) == 0 {
			return view.Outcome{}, view.NotFound("no pipeline has such labels: tsalps list shows those that there are")
		}
		return use(ctx, l, names)
	})
}

// selected returns the names of the pipelines whose labels match, in order.
func (l *leader) selected(selector label.Selector) (names []string) {
	for name, record := range l.store.Export().Pipelines {
		if spec, err := l.specOf(record); err == nil && !record.Group && record.Wanted != raftstore.WantDeleted &&
			selector.Matches(spec.Written().Labels) {
			names = append(names, name)
		}
	}
	for member := range l.store.Members("") {
		if selector.Matches(member.Labels) {
			names = append(names, member.Name())
		}
	}
	slices.Sort(names)
	return slices.Compact(names) // One that was lifted out meanwhile is not counted twice.
}

// grouped returns the members that a user means by a name: that one, or all those of a group. It is nil for any other name.
func (l *leader) grouped(name string) (names []string) {
	if _, isMember := l.store.Member(name); isMember {
		return []string{name}
	}
	for _, member := range l.store.MembersOf(name) {
		names = append(names, member.Name())
	}
	return names
}

// wantAll stops, starts or deletes pipelines, and returns once that is in force.
func (l *leader) wantAll(ctx context.Context, names []string, wanted raftstore.Wanted) (view.Outcome, error) {
	var awaited awaited
	l.submitting.Lock()
	err := l.exclusively(func() error {
		batch := l.wanting(names, wanted)
		awaited = l.toAwait(&batch)
		awaited.leaving = nil
		return l.change(ctx, batch)
	})
	l.submitting.Unlock()
	if err != nil {
		return view.Outcome{}, err
	}
	subject := names[0] + " is"
	if len(names) > 1 {
		subject = fmt.Sprintf("%d pipelines are", len(names))
	}
	state := string(wanted)
	if wanted == raftstore.WantRunning {
		state = "starting"
	}
	return view.Outcome{Message: subject + " " + state}, l.awaitInForce(ctx, awaited)
}

func (l *leader) wanting(names []string, wanted raftstore.Wanted) raftstore.Batch {
	var members []*raftstore.Member
	var batch raftstore.Batch
	for _, name := range names {
		if member, isMember := l.store.Member(name); isMember {
			members = append(members, member)
		} else if record, err := l.find(name); err == nil {
			if record, changed := transition.Steered(record, wanted); changed {
				batch.Pipelines = append(batch.Pipelines, record)
			}
		}
	}
	batch.Add(grouping.Steered(l.store, members, wanted, func(name string) bool {
		group, _ := l.store.Pipeline(name)
		return l.reconcilerOf(group).ailing.Load()
	}))
	return batch
}
