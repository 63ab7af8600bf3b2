package dataplane

import (
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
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
	for _, key := range ownersOf(partials) {
		if use := g.table.UseOf(key); use != nil {
			return use.Kind.Form
		}
	}
	return nil
}

// ownersOf returns the first column of a group's rows or partials, which says whose each is.
func ownersOf(batch *record.Batch) []int64 { return batch.Columns[0].Ints }

// withOwners returns a batch with another first column.
func withOwners(batch *record.Batch, owners []int64, arena *record.Arena) record.Batch {
	changed := *batch
	changed.Columns = arena.Columns(len(batch.Columns))
	copy(changed.Columns, batch.Columns)
	changed.Columns[0] = record.Column{Type: record.Int, Ints: owners}
	return changed
}

// withoutOwners returns a batch as a pipeline that runs alone has it.
func withoutOwners(batch *record.Batch) record.Batch {
	plain := *batch
	plain.Columns = batch.Columns[1:]
	return plain
}

// sortedBy yields the rows whose owners have the same label together, in their order. It leaves out those labelled 0.
func sortedBy(batch *record.Batch, label func(owner int64) uint32, arena *record.Arena) iter.Seq[*record.Batch] {
	return func(yield func(*record.Batch) bool) {
		defer arena.Release(arena.Mark())
		labelled, mixed := arena.Words(batch.Rows)[:0], false
		for row, owner := range ownersOf(batch) {
			if own := uint64(label(owner)); own != 0 {
				labelled = append(labelled, own<<32|uint64(row))
				mixed = mixed || own != labelled[0]>>32
			}
		}
		if !mixed && len(labelled) == batch.Rows {
			_ = batch.Rows == 0 || yield(batch)
			return
		}
		for _, rows := range runsOf(labelled, arena) {
			mark := arena.Mark()
			if part := batch.Take(rows, arena); !yield(&part) {
				return
			}
			arena.Release(mark)
		}
	}
}

// runsOf sorts some pairs, each a label in its high half and a number in its low, and yields the numbers of each label.
func runsOf(pairs []uint64, arena *record.Arena) iter.Seq2[uint32, []uint32] {
	return func(yield func(uint32, []uint32) bool) {
		slices.Sort(pairs)
		numbers, from := arena.Indexes(len(pairs)), 0
		for i, pair := range pairs {
			if numbers[i] = uint32(pair); i+1 < len(pairs) && pairs[i+1]>>32 == pair>>32 {
				continue
			}
			if !yield(uint32(pair>>32), numbers[from:i+1]) {
				return
			}
			from = i + 1
		}
	}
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
