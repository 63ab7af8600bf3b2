package cluster

import (
	"context"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport/roll"
)

// put commits a pipeline with the decisions that changed it. The caller holds changing.
func (l *leader) put(ctx context.Context, record raftstore.Pipeline, decisions ...raftstore.Decision) error {
	record.Decisions = decisions
	return l.change(ctx, raftstore.Batch{Pipelines: []raftstore.Pipeline{record}})
}

// change commits a batch. The caller holds changing.
func (l *leader) change(ctx context.Context, batch raftstore.Batch) error {
	if batch.Empty() {
		return nil
	}
	before := make([]raftstore.Pipeline, len(batch.Pipelines))
	for i := range batch.Pipelines {
		record := &batch.Pipelines[i]
		record.Idle = record.Idle && record.Small()
		before[i], _ = l.store.Pipeline(record.Definition.Name)
	}
	groups := l.groupsOf(&batch)
	for i := range before {
		groups = append(groups, before[i].Follows, batch.Pipelines[i].Follows)
	}
	if err := l.store.Change(ctx, batch); err != nil {
		return err
	}
	for _, name := range groups {
		if group, exists := l.store.Pipeline(name); exists {
			defer l.reconcilerOf(group).wakeUp(false)
		}
	}
	l.committed(before, batch.Pipelines)
	return nil
}

// committed has all that follows the log take in a change to pipelines, which have only the decisions that are new.
// The caller holds changing.
func (l *leader) committed(before, after []raftstore.Pipeline) {
	l.roster.roll.Note(rollEntries(after)...)
	for i, record := range after {
		l.roster.book(before[i], record)
		for _, decision := range record.Decisions {
			l.log.Info("decided", "pipeline", record.Definition.Name, "action", decision.Action, "epoch", decision.Epoch,
				"reason", decision.Reason)
		}
		l.reconcilerOf(record).wakeUp(record.Idle)
	}
	l.changed.raise()
	l.trials.Reconsider()
}

func rollEntries(records []raftstore.Pipeline) []roll.Entry {
	entries := make([]roll.Entry, len(records))
	for i := range records {
		record := &records[i]
		if entries[i].Pipeline = record.ID; record.Live() {
			entries[i].Attempt = record.Attempt
		} else {
			entries[i].Gone = record.Wanted == raftstore.WantDeleted || record.Discarded
		}
	}
	return entries
}
