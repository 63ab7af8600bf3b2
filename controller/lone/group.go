package lone

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// mostSickTold is how many sick members of a group are told of.
const mostSickTold = 10

// GroupJob is the engine of a group.
type GroupJob interface {
	Job
	native
	Members(numbers []uint64) []pipeline.MemberFigures
	SampleMember(ctx context.Context, number uint64, step, after string) (pipeline.Sample, error)
	// LastRejectsOf returns JSON lines, the oldest first.
	LastRejectsOf(member pipeline.Definition) ([]byte, error)
	// Amend puts changes to the members in force.
	Amend(ctx context.Context, changes transport.Table) error
	// Absorb takes over the members of a younger group that has caught up.
	Absorb(ctx context.Context, younger GroupJob) error
}

// GroupOptions are what a Group needs beside its name.
type GroupOptions struct {
	Control *controller.Controller
	// Attempt is the one that has been committed for its job.
	Attempt transport.Job
	// Checkpoints is nil unless the run takes any.
	Checkpoints blob.Store
	// Tell is told of a problem of the group, or of a member.
	Tell func(name, problem string)
}

// Group is the Job of a group, with what a cluster's leader would do for it: it stops members, lifts them out and merges groups.
type Group struct {
	// GroupJob is to be set once it has been started with the first members.
	GroupJob
	GroupOptions
	host *Host
	name string
	// table is the revision of its members that is in force. The host's amending guards it.
	table uint64
	// dismissed holds, by number, the last pipeline.MemberFigures of the members that were stopped with no checkpoint to keep them.
	dismissed sync.Map

	// observations holds the latest, until Follow takes it. Only Follow uses the rest.
	observations chan pipeline.Observation
	// seen is the revision of the table when Follow last looked.
	seen  uint64
	heat  grouping.HotMembers
	chase grouping.CatchUp
	told  map[uint64]bool
}

// NewGroup returns a group that the store has, and the members to start its job with.
func (h *Host) NewGroup(name string, options GroupOptions) (*Group, *transport.Table) {
	g := &Group{GroupOptions: options, host: h, name: name, told: map[uint64]bool{}}
	table := g.changes()
	g.table, g.observations = table.Revision, make(chan pipeline.Observation, 1)
	return g, &table
}

// Observed passes an observation on if it is a group's. It is for controller.Options.OnObservation, and never waits.
func (h *Host) Observed(name string, observation *pipeline.Observation) {
	if observation.Group == nil {
		return
	}
	if group := h.group(name); group != nil {
		select {
		case group.observations <- *observation:
		default:
		}
	}
}

// group returns nil for a name that is not that of a group which has been added.
func (h *Host) group(name string) (group *Group) {
	if e, err := h.find(name); err == nil {
		group, _ = e.job.(*Group)
	}
	return group
}

func (g *Group) changes() transport.Table {
	return g.host.store.ReadTable(transport.TableCursor{Job: g.Attempt, After: g.table}, math.MaxInt).Table
}

// change commits what decide returns, and puts that in force.
func (g *Group) change(ctx context.Context, decide func() (raftstore.Batch, error)) error {
	g.host.amending.Lock()
	defer g.host.amending.Unlock()
	for err := raftstore.ErrStale; err != nil; {
		var batch raftstore.Batch
		if batch, err = decide(); err == nil {
			err = commitAny(ctx, g.host.store, batch)
		}
		if err != nil && !errors.Is(err, raftstore.ErrStale) { // A plan or a checkpoint has come between.
			return err
		}
	}
	record, _ := g.host.store.Pipeline(g.name)
	table, ends := g.changes(), grouping.Wanted(g.host.store, &record) != raftstore.WantRunning
	if g.Checkpoints == nil {
		g.dismissStopped(&table, ends)
	}
	if table.Revision > g.table {
		if err := g.Amend(ctx, table); err != nil {
			return err
		}
		g.table = table.Revision
	}
	if ends {
		g.Stop()
	}
	return nil
}

// dismissStopped has a table remove the members that it would stop, since nothing could keep the output that is held.
// If the group ends with them, they stay to write their last rows.
func (g *Group) dismissStopped(table *transport.Table, ends bool) {
	var stopped []uint64
	table.Members = slices.DeleteFunc(table.Members, func(member transport.Member) bool {
		if member.Stopped && !ends {
			stopped = append(stopped, member.Number)
		}
		return member.Stopped
	})
	for _, figures := range g.Members(stopped) {
		g.dismissed.Store(figures.Number, figures)
	}
	table.Removed = append(table.Removed, stopped...)
}

// Members also knows those that have been dismissed.
func (g *Group) Members(numbers []uint64) []pipeline.MemberFigures {
	figures := g.GroupJob.Members(numbers)
	for i, number := range numbers {
		if last, dismissed := g.dismissed.Load(number); dismissed {
			figures[i], _ = last.(pipeline.MemberFigures)
		}
	}
	return figures
}

// stopMembers ends the output of some members for the rest of the run. The group stops with the last.
func (g *Group) stopMembers(ctx context.Context, named []*raftstore.Member) error {
	return g.change(ctx, func() (raftstore.Batch, error) {
		var members []*raftstore.Member
		for _, earlier := range named {
			if member, isMember := g.host.store.Member(earlier.Name()); isMember {
				members = append(members, member)
			}
		}
		return grouping.Steered(g.host.store, members, raftstore.WantStopped, nil), nil
	})
}

// lift returns once a member runs alone.
func (g *Group) lift(ctx context.Context, name string) error {
	store := g.host.store
	if g.Checkpoints == nil {
		return cannotLeave(name)
	}
	err := g.change(ctx, func() (raftstore.Batch, error) {
		switch member, isMember := store.Member(name); {
		case !isMember:
			return raftstore.Batch{}, nil
		case member.Wanted == raftstore.WantStopped:
			return raftstore.Batch{}, view.Conflict("%q has ended, so it cannot be rescaled: run it again", name)
		default:
			return grouping.Lift(store, member, "it is rescaled", terms())
		}
	})
	for ; err == nil && g.Control.Managing(name) == nil; err = sleep.For(ctx, poll) {
		if member, isMember := store.Member(name); isMember && member.Successor == nil {
			return grouping.WhyStaying(store, member)
		}
	}
	return err
}

func cannotLeave(name string) error {
	return view.Conflict(`%q can leave its group only at a checkpoint: run it with --data, or give it "share: false"`, name)
}

// Follow acts on the group's observations until running is done.
func (g *Group) Follow(running context.Context, spec *pipeline.Spec) {
	for {
		select {
		case <-running.Done():
			return
		case observation := <-g.observations:
			g.tellSick(observation.Group.Sick)
			if err := g.act(running, spec, &observation); err != nil && running.Err() == nil {
				g.Tell(g.name, err.Error())
			}
		}
	}
}

func (g *Group) act(ctx context.Context, spec *pipeline.Spec, observation *pipeline.Observation) error {
	store := g.host.store
	record, _ := store.Pipeline(g.name)
	census := store.Census(g.name)
	if older := g.host.group(record.Follows); older != nil && g.chase.Due(observation) && grouping.MayMerge(store, &record) {
		_ = older.Absorb(ctx, g.GroupJob) // Both go on, and it is tried again.
		return nil
	}
	var hot, reason string
	if spec.Endless() && record.Follows == "" && !store.Freeze().Holds(store.Now()) {
		hot, reason = g.heat.Observe(observation)
	}
	if hot != "" && g.Checkpoints == nil {
		return fmt.Errorf("%w (%s)", cannotLeave(hot), reason)
	}
	if hot == "" && census.Lifting == 0 && census.Revision == g.seen {
		return nil
	}
	g.seen = census.Revision
	return g.change(ctx, func() (raftstore.Batch, error) {
		if member, isMember := store.Member(hot); isMember {
			return grouping.LiftHot(store, member, reason, terms()), nil
		}
		return grouping.Grounded(store, observation.Group), nil
	})
}

func (g *Group) tellSick(all []pipeline.SickMember) {
	for _, sick := range all {
		if !g.told[sick.Number] && len(g.told) < mostSickTold {
			g.told[sick.Number] = true
			g.Tell(sick.Name, sick.Cause)
		}
	}
}

// Failures tells of the members that have failed, once the job has ended, and returns how many have.
func (g *Group) Failures() (failed int) {
	_, all := g.Figures()
	for _, figures := range all {
		if figures.Sick != nil && figures.Sick.Failed {
			failed++
			g.tellSick([]pipeline.SickMember{*figures.Sick})
		}
	}
	return failed
}

// Size counts its members.
func (g *Group) Size() int { return g.host.store.Census(g.name).Members }

// Figures returns all its members, and the figures of each.
func (g *Group) Figures() ([]*raftstore.Member, []pipeline.MemberFigures) {
	members := g.host.store.MembersOf(g.name)
	numbers := make([]uint64, len(members))
	for i, member := range members {
		numbers[i] = member.Number
	}
	return members, g.Members(numbers)
}

// Retire deletes a group whose members have all left it, and reports whether this was one.
func (g *Group) Retire(ctx context.Context) bool {
	store := g.host.store
	if record, _ := store.Pipeline(g.name); g.Checkpoints == nil || grouping.Wanted(store, &record) != raftstore.WantDeleted {
		return false
	}
	if blob.DeleteAll(ctx, g.Checkpoints, g.Attempt.Pipeline+"/") == nil {
		_ = store.Delete(ctx, g.Attempt.Pipeline) // An empty group that stays is never started.
	}
	return true
}
