package dataplane

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/keysample"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

// group is what each part of a group's job has of its members. The job is an ordinary one of three
// stages: the read, one keyed stage for all keyed steps, and one sink for all writes.
type group struct {
	catalogue *pipeline.Catalogue
	// lock is held to change the table, and to read it by all but tasks and the coordinator.
	lock  sync.RWMutex
	table *member.Table
	// watches are the taps on members' steps. The list is replaced, never changed.
	watches           atomic.Pointer[[]*watch]
	read, keyed, sink *stage
}

// formGroup is called once the stages of a group's spec have been added.
func (p *part) formGroup() {
	p.group = &group{
		catalogue: pipeline.NewCatalogue(), table: member.NewTable(),
		read: p.stages[0], keyed: p.stages[1], sink: p.addStage(nil),
	}
	p.group.watches.Store(new([]*watch))
	// To the coordinator the stage is a step that may have work at every barrier. Its tasks know which of their kinds do.
	form := statemgr.NewForm(statemgr.Layout{
		Keys: []record.Type{record.Int}, Routed: 1, Owned: true, Series: &statemgr.SeriesLayout{},
	})
	p.group.keyed.keyed = &step.Keyed{Form: form, Schedule: step.Schedule{Trigger: step.ByPosition, Eager: true, Rewrites: true}}
	p.group.keyed.keys = keysample.New(record.Schema{{Name: "pipeline", Type: record.Int}})
}

// parse returns a member or an error for each definition.
func (g *group) parse(definitions []pipeline.Definition) ([]*pipeline.Member, []error) {
	const leastShare = 1000
	members, faults := make([]*pipeline.Member, len(definitions)), make([]error, len(definitions))
	var parsing sync.WaitGroup
	share := max(len(definitions)/runtime.GOMAXPROCS(0)+1, leastShare)
	for from := 0; from < len(definitions); from += share {
		parsing.Go(func() {
			next := from
			for m, err := range g.catalogue.Members(definitions[from:min(from+share, len(definitions))]) {
				if err == nil && m.Alone != "" {
					err = unsharableError(m.Alone)
				}
				members[next], faults[next] = m, err
				next++
			}
		})
	}
	parsing.Wait()
	return members, faults
}

type unsharableError string

func (e unsharableError) Error() string { return "it cannot run in a group: " + string(e) }

// formOf returns the form of some saved partials, or nil if all are dead.
func (g *group) formOf(partials *record.Batch) *statemgr.Form {
	for _, key := range member.OwnersOf(partials) {
		if use := g.table.UseOf(key); use != nil {
			return use.Kind.Form
		}
	}
	return nil
}

// reseating is changes to the table of another worker than the lead, which it makes in this order.
type reseating struct {
	Removed     []uint32
	Seats       []member.Seat
	Definitions pipeline.Definitions
}

func reseatOrder() order[*reseating, transport.Empty] {
	return order[*reseating, transport.Empty]{"job.reseat", (*part).reseat}
}

// reseat follows the lead's changes to the table.
func (p *part) reseat(ctx context.Context, changes *reseating) (transport.Empty, error) {
	g := p.group
	members, faults := g.parse(changes.Definitions)
	if err := cmp.Or(faults...); err != nil {
		return transport.Empty{}, err
	}
	var refit member.Refit
	g.lock.Lock()
	for _, slot := range changes.Removed {
		g.table.Remove(slot, &refit)
	}
	for i, seat := range changes.Seats {
		g.table.Put(seat, members[i], &refit)
	}
	g.lock.Unlock()
	return transport.Empty{}, p.refit(ctx, &refit)
}

// refit has this worker's tasks follow a change of the table.
func (p *part) refit(ctx context.Context, refit *member.Refit) error {
	if refit.Empty() {
		return nil
	}
	for _, stage := range []*stage{p.group.read, p.group.keyed} {
		if _, err := p.pass(ctx, phase{Stage: stage.index, errand: func(t *task) { t.runner.refit(refit) }}); err != nil {
			return err
		}
	}
	return nil
}
