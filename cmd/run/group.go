package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

const (
	// mostSickTold is how many sick members of a group get a line of their own.
	mostSickTold = 10
	liftPoll     = 10 * time.Millisecond
)

// groupRun is the job of a group in the run command, with what a cluster's leader would do for it.
type groupRun struct {
	*dataplane.Job
	launcher *launcher
	name     string
	id       transport.Job
	// table is the revision of its members that is in force. The launcher's amending guards it.
	table uint64
	// dismissed holds, by number, the last pipeline.MemberFigures of the members that were stopped with no checkpoint to keep them.
	dismissed sync.Map
	// observations holds the latest, until tend takes it. Only tend uses what follows.
	observations chan pipeline.Observation
	// seen is the revision of the table when tend last looked.
	seen  uint64
	heat  grouping.Heat
	chase grouping.Chase
	told  map[uint64]bool
}

// prepareGroup commits an attempt of a group, unless options have one, and adds its members to them.
func (s *launcher) prepareGroup(ctx context.Context, name string, options *dataplane.Options) (*groupRun, error) {
	g := &groupRun{launcher: s, name: name, observations: make(chan pipeline.Observation, 1), told: map[uint64]bool{}}
	if options.Checkpoints != nil {
		g.id, options.Checkpoints.CommitGroup = options.Checkpoints.Job, s.commitMoves
	} else if id, attempt, _, err := s.store.Resume(ctx, name); err == nil {
		g.id = transport.Job{Pipeline: id, Attempt: attempt}
	} else {
		return nil, err
	}
	table := g.changes()
	options.Members, g.table = &table, table.Revision
	return g, nil
}

func (g *groupRun) changes() transport.Table {
	return g.launcher.store.ReadTable(transport.TableCursor{Job: g.id, After: g.table}, math.MaxInt).Table
}

// change commits what decide returns, and puts that in force.
func (g *groupRun) change(ctx context.Context, decide func() (raftstore.Batch, error)) error {
	g.launcher.amending.Lock()
	defer g.launcher.amending.Unlock()
	for err := raftstore.ErrStale; err != nil; {
		var batch raftstore.Batch
		if batch, err = decide(); err == nil {
			err = commitAny(ctx, g.launcher.store, batch)
		}
		if err != nil && !errors.Is(err, raftstore.ErrStale) { // A plan or a checkpoint has come between.
			return err
		}
	}
	record, _ := g.launcher.store.Pipeline(g.name)
	table, ends := g.changes(), grouping.Wanted(g.launcher.store, &record) != raftstore.WantRunning
	if g.launcher.blobs == nil {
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
func (g *groupRun) dismissStopped(table *transport.Table, ends bool) {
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
func (g *groupRun) Members(numbers []uint64) []pipeline.MemberFigures {
	figures := g.Job.Members(numbers)
	for i, number := range numbers {
		if last, dismissed := g.dismissed.Load(number); dismissed {
			figures[i], _ = last.(pipeline.MemberFigures)
		}
	}
	return figures
}

// StopMembers ends the output of some members for the rest of the run. The group stops with the last.
func (g *groupRun) StopMembers(ctx context.Context, names ...string) error {
	return g.change(ctx, func() (raftstore.Batch, error) {
		var members []*raftstore.Member
		for _, name := range names {
			if member, isMember := g.launcher.store.Member(name); isMember {
				members = append(members, member)
			}
		}
		return grouping.Steered(g.launcher.store, members, raftstore.WantStopped, nil), nil
	})
}

// Lift returns once a member runs alone.
func (g *groupRun) Lift(ctx context.Context, name string) error {
	store := g.launcher.store
	if g.launcher.blobs == nil {
		return cannotLeave(name)
	}
	err := g.change(ctx, func() (raftstore.Batch, error) {
		switch member, isMember := store.Member(name); {
		case !isMember:
			return raftstore.Batch{}, nil
		case member.Wanted == raftstore.WantStopped:
			return raftstore.Batch{}, view.Conflict("%q has ended, so it cannot be rescaled: run it again", name)
		default:
			return grouping.Lift(store, member, "it is rescaled", runTerms())
		}
	})
	for ; err == nil && g.launcher.control.Managing(name) == nil; err = sleep.For(ctx, liftPoll) {
		if member, isMember := store.Member(name); isMember && member.Successor == nil {
			return grouping.WhyStaying(store, member)
		}
	}
	return err
}

func cannotLeave(name string) error {
	return view.Conflict(`%q can leave its group only at a checkpoint: run it with --data, or give it "share: false"`, name)
}

// tend acts on the group's observations.
func (g *groupRun) tend(running context.Context, spec *pipeline.Spec) {
	for {
		select {
		case <-running.Done():
			return
		case observation := <-g.observations:
			g.tellSick(observation.Group.Sick)
			if err := g.act(running, spec, &observation); err != nil && running.Err() == nil {
				g.launcher.messages.Printf("%s: %s", g.name, display.Inert(err.Error()))
			}
		}
	}
}

func (g *groupRun) act(ctx context.Context, spec *pipeline.Spec, observation *pipeline.Observation) error {
	store := g.launcher.store
	record, _ := store.Pipeline(g.name)
	census := store.Census(g.name)
	if older := g.launcher.group(record.Follows); older != nil && g.chase.Due(observation) && grouping.MayMerge(store, &record) {
		_ = older.Absorb(ctx, g.Job) // Both go on, and it is tried again.
		return nil
	}
	var hot, reason string
	if spec.Endless() && record.Follows == "" && !store.Freeze().Holds(time.Now()) {
		hot, reason = g.heat.Observe(observation)
	}
	if hot != "" && g.launcher.blobs == nil {
		return fmt.Errorf("%w (%s)", cannotLeave(hot), reason)
	}
	if hot == "" && census.Lifting == 0 && census.Revision == g.seen {
		return nil
	}
	g.seen = census.Revision
	return g.change(ctx, func() (raftstore.Batch, error) {
		if member, isMember := store.Member(hot); isMember {
			return grouping.LiftHot(store, member, reason, runTerms()), nil
		}
		return grouping.Grounded(store, observation.Group), nil
	})
}

func (g *groupRun) tellSick(all []pipeline.SickMember) {
	for _, sick := range all {
		if !g.told[sick.Number] && len(g.told) < mostSickTold {
			g.told[sick.Number] = true
			g.launcher.messages.Printf("%s: %s", sick.Name, display.Inert(command.Advised(sick.Cause)))
		}
	}
}

// failures tells of the members that have failed, once the job has ended, and returns how many have.
func (g *groupRun) failures() (failed int) {
	for _, figures := range g.figuresOf(g.launcher.store.MembersOf(g.name)) {
		if figures.Sick != nil && figures.Sick.Failed {
			failed++
			g.tellSick([]pipeline.SickMember{*figures.Sick})
		}
	}
	return failed
}

func (g *groupRun) figuresOf(members []*raftstore.Member) []pipeline.MemberFigures {
	numbers := make([]uint64, len(members))
	for i, member := range members {
		numbers[i] = member.Number
	}
	return g.Members(numbers)
}

// retire deletes a group whose members have all left it, and reports whether this was one.
func (g *groupRun) retire(ctx context.Context) bool {
	s := g.launcher
	if record, _ := s.store.Pipeline(g.name); grouping.Wanted(s.store, &record) != raftstore.WantDeleted {
		return false
	}
	if blob.DeleteAll(ctx, s.blobs, g.id.Pipeline+"/") == nil {
		_ = s.store.Delete(ctx, g.id.Pipeline) // An empty group that stays is never started.
	}
	return true
}

// commitMoves commits a checkpoint with which members leave a group or join it, and starts those that have left.
func (s *launcher) commitMoves(ctx context.Context, commitment transport.Commitment) (stale bool, err error) {
	moved := s.store.Moving(commitment)
	if err := s.store.CommitCheckpoint(ctx, commitment); err != nil {
		return false, err
	}
	for _, name := range moved {
		switch record, exists := s.store.Pipeline(name); {
		case exists && !record.Group:
			s.tellDecision(name, record.Decisions[0].Reason)
			if record.Wanted == raftstore.WantRunning {
				s.follow(func(interrupted context.Context) int { return s.runLifted(interrupted, record.Definition) })
			}
		case record.Wanted == raftstore.WantDeleted:
			s.tellDecision(name, "it has caught up, and is merged into "+record.Follows)
		}
	}
	return false, nil
}

func (s *launcher) runLifted(interrupted context.Context, definition pipeline.Definition) (status int) {
	spec, err := definition.Parse()
	var run *pipelineRun
	if err == nil {
		run, err = s.start(context.WithoutCancel(interrupted), spec)
	}
	if err != nil {
		s.messages.Printf("tsalps: %s: %s", definition.Name, command.Advised(err.Error()))
		return command.StatusFailed
	}
	return run.await(interrupted)
}

// LastRejectsOf returns those of the group's last rejects that are a member's.
func (g *groupRun) LastRejectsOf(member pipeline.Definition) ([]byte, error) {
	return dataplane.RejectsOf(member, g.LastRejects())
}
