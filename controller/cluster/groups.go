package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/transition"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// tablePageBytes is about the text in one page of a group's table.
const tablePageBytes = 2 << 20

func (l *leader) terms() grouping.Terms {
	return grouping.Terms{NewID: raftstore.NewID, Cores: max(l.roster.fleet().OpenTo(raftstore.Pipeline{}).Cores(), 1)}
}

func (l *leader) readTable(_ context.Context, cursor transport.TableCursor) (transport.TablePage, error) {
	return l.store.ReadTable(cursor, tablePageBytes), nil
}

// groupsOf names the groups whose members a batch is about to change.
func (l *leader) groupsOf(batch *raftstore.Batch) []string {
	groups := map[string]bool{}
	for _, member := range batch.Members {
		groups[member.Group] = true
	}
	for _, name := range batch.Removed {
		if member, exists := l.store.Member(name); exists {
			groups[member.Group] = true
		}
	}
	return slices.Sorted(maps.Keys(groups))
}

// hasTable reports whether no job runs the members of a group as they were before a revision.
func (l *leader) hasTable(name string, revision uint64) bool {
	group, exists := l.store.Pipeline(name)
	switch {
	case !exists:
		return true
	case group.Wanted == raftstore.WantDeleted || grouping.Wanted(l.store, &group) == raftstore.WantDeleted:
		return false
	case !group.Live():
		return true
	default:
		return grouping.Wanted(l.store, &group) == raftstore.WantRunning && l.reconcilerOf(group).table.Load() >= revision
	}
}

// followMembers has a group do what its members want of it. It reports whether that was a change.
func (r *reconciler) followMembers(record raftstore.Pipeline) (bool, error) {
	if record.Wanted == raftstore.WantDeleted || grouping.Wanted(r.store, &record) == record.Wanted {
		return false, nil
	}
	return true, r.exclusively(func() error {
		if next, changed := transition.Steered(record, grouping.Wanted(r.store, &record)); changed {
			return r.put(r.term, next)
		}
		return nil
	})
}

// reconcileMembers is the part of a turn that only a running group has, or a job that follows one.
func (r *reconciler) reconcileMembers(ctx context.Context, s *situation) error {
	record, observation := &s.record, &s.report.Observation
	if s.report.State != transport.Running || record.Retiring {
		return nil
	}
	if observation.Group == nil {
		return r.keepUp(ctx, s)
	}
	r.ailing.Store(observation.Group.SickCount > 0)
	r.noteTable(s.report.Table)
	switch census := r.store.Census(r.name); {
	case s.report.Table < census.Revision:
		inForce, err := r.calls.refresh(ctx, s.fleet.Addresses(record.Crew)[record.Lead], record.Job())
		r.noteTable(inForce)
		return err
	case census.Lifting > 0:
		return r.exclusively(func() error { return r.change(r.term, grouping.Grounded(r.store, observation.Group)) })
	case record.Follows != "":
		return r.keepUp(ctx, s)
	default:
		return r.liftHot(s)
	}
}

func (r *reconciler) noteTable(revision uint64) {
	if revision > r.table.Load() {
		r.table.Store(revision)
		r.changed.raise()
	}
}

// keepUp brings a job to the lead of any group that it follows. If it is a group too, they are merged once it has read enough.
func (r *reconciler) keepUp(ctx context.Context, s *situation) error {
	record := s.record
	older, _ := r.store.Pipeline(record.Follows)
	switch {
	case !older.Steady() || !older.AtRest() || !record.AtRest():
		return nil
	case older.Lead != record.Lead:
		return r.exclusively(func() error {
			workers, task := r.roster.fleet(), transition.LeadTask(&record)
			stages, _, err := transition.Migrated(record, workers, task, older.Lead)
			if err != nil {
				return err
			}
			record.Placed = raftstore.With(record.Placed, task, older.Lead)
			decision := transition.Moving("place", "it has to be on the lead of "+record.Follows, record.Plan.Stages, stages)
			return r.put(r.term, transition.Replanned(record, stages, workers), decision)
		})
	case record.Group && r.attempt.chase.Due(&s.report.Observation) && grouping.MayMerge(r.store, &record):
		merger := transport.Merger{Older: older.Job(), Younger: record.Job()}
		_, err := r.calls.merge(ctx, s.fleet.Addresses(record.Crew)[record.Lead], merger)
		return err
	default:
		return nil
	}
}

// besideOlder returns a job that is to start on the lead of any group that it follows, if that has room.
func (r *reconciler) besideOlder(record raftstore.Pipeline, open fleet.Fleet) raftstore.Pipeline {
	older, _ := r.store.Pipeline(record.Follows)
	if worker, found := open.Find(older.Lead); found && worker.Free() > 0 {
		record.Placed = raftstore.With(record.Placed, transition.LeadTask(&record), older.Lead)
	}
	return record
}

// liftHot lifts out a member that has grown hot, if there are the slots for it.
func (r *reconciler) liftHot(s *situation) error {
	const room = 4 // It is of no use to one that could not grow.
	spec, err := r.parse(s.record)
	if err != nil || s.handsOff || !spec.Endless() || s.fleet.Spare(nil) < room {
		return err
	}
	name, reason := r.heat.Observe(&s.report.Observation)
	if name == "" {
		return nil
	}
	return r.exclusively(func() error {
		member, isMember := r.store.Member(name)
		if !isMember || r.freeze() != nil {
			return nil
		}
		return r.change(r.term, grouping.LiftHot(r.store, member, reason, r.terms()))
	})
}

// lift returns once a pipeline is a job of its own, which any but a member is already.
// check may refuse what the member would be lifted out for.
func (l *leader) lift(ctx context.Context, name, reason string, check func(*raftstore.Member) error) error {
	if err := l.exclusively(func() error {
		member, isMember := l.store.Member(name)
		if !isMember {
			return nil
		}
		batch, err := grouping.Lift(l.store, member, reason, l.terms())
		if err := cmp.Or(check(member), err); err != nil {
			return err
		}
		return l.change(raftstore.WithStep(ctx, grouping.LiftAction), batch)
	}); err != nil {
		return err
	}
	return l.await(ctx, func() (bool, error) { return l.hasLeft(name) })
}

// hasLeft reports whether a member that was to be lifted out has been, and gives an error if it will not be for now.
func (l *leader) hasLeft(name string) (bool, error) {
	member, isMember := l.store.Member(name)
	if !isMember {
		return true, nil
	}
	if member.Successor == nil {
		return false, grouping.WhyStaying(l.store, member)
	}
	if group, _ := l.store.Pipeline(member.Group); !group.Live() && group.AtRest() && group.Phase != raftstore.Stopped {
		return false, view.Conflict("%q can leave its group only while that runs, and %s: 'tsalps status %s' says more",
			name, outcomeOf(group).Message, member.Group)
	}
	return false, nil
}

// commitMoves commits a checkpoint with which members leave a group or join it.
func (l *leader) commitMoves(ctx context.Context, commitment transport.Commitment) error {
	return l.exclusively(func() error {
		moved := l.store.Moving(commitment)
		before := make([]raftstore.Pipeline, len(moved))
		for i, name := range moved {
			before[i], _ = l.store.Pipeline(name)
		}
		if err := l.store.CommitCheckpoint(ctx, commitment); err != nil {
			return err
		}
		var after []raftstore.Pipeline
		for i, name := range moved {
			if record, exists := l.store.Pipeline(name); exists {
				record.Decisions = record.Decisions[min(len(before[i].Decisions), len(record.Decisions)):]
				before[len(after)], after = before[i], append(after, record)
			}
		}
		l.committed(before, after)
		return nil
	})
}
