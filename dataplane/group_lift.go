package dataplane

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

const (
	// A member's rows are held back until it leaves. So its first tries follow each other at once, and it stays after mostTries.
	hurriedTries, mostTries = 4, 20
	// longestStall is how long in all the others wait at cuts for its destinations.
	longestStall = 3 * time.Second
)

// lift is a member on its way to being a job of its own. It leaves at a cut, and its first checkpoint is read out of the group's.
type lift struct {
	member *member.Member
	// id is its own from now on, and spec what it is alone. The steps match those of its shape.
	id   string
	spec *pipeline.Spec
	// sinks is the sealed state of each write, once the group's sink has let go of it. refusal is why that will never be.
	sinks    [][]byte
	detached bool
	refusal  error
	// tries counts the cuts at which it has tried to leave, and stall is the time that those took.
	tries int
	stall time.Duration
	// manifest is its checkpoint, but for the segments.
	manifest *checkpoint.Manifest
}

// brancher is input that cannot be read again, but can give a second reader a cursor of its own.
type brancher interface {
	Branch(position []byte, pipeline, filter string) (lone, group []byte, err error)
}

// liftable returns the members that are to leave at a barrier.
func (c *coordinator) liftable(b *barrier) (lifts []*lift) {
	if c.members == nil || !b.cut || b.final {
		return nil
	}
	for _, l := range c.members.lifts {
		if l.refusal = c.whyInseparable(); l.refusal == nil && l.spec == nil {
			l.spec, l.refusal = c.members.definitionOf(l.member).Parse()
		}
		lifts = append(lifts, l)
	}
	return lifts
}

// whyInseparable returns what keeps all members in the group, if anything does.
func (j *Job) whyInseparable() error {
	input, rejection := j.group.read.source.input, j.spec.Rejection
	_, spooled := input.(drainer)
	_, branches := input.(brancher)
	switch place := rejection.Place; {
	case spooled && !branches:
		return errors.New("its input cannot be read a second time")
	case place != nil && !rejection.ByMember && place.IsLocal() && place.URL != pipeline.StandardStream && !file.IsDevice(place.URL):
		return fmt.Errorf("the group writes its rejects to %s; give it a place of its own for those first", place.URL)
	default:
		return nil
	}
}

// detach runs in the sink's task, behind all that the members wrote before the cut.
func (m *membership) detach(lifts []*lift) {
	for _, l := range lifts {
		if l.refusal != nil {
			continue
		}
		began := time.Now()
		sinks, err := m.output.Detach(l.member.Number)
		l.sinks, l.detached, l.tries, l.stall = sinks, err == nil, l.tries+1, l.stall+time.Since(began)
		if errors.Is(err, depot.ErrShared) || errors.Is(err, depot.ErrDown) {
			l.refusal = err
		} else if err != nil && (l.tries >= mostTries || l.stall >= longestStall) {
			l.refusal = fmt.Errorf("%w; try again once that has caught up", err)
		}
	}
}

// release takes the members that a barrier has detached out of the group, whose reader has been held since the cut.
func (c *coordinator) release(b *barrier, group *checkpoint.Manifest) (lifts []*lift) {
	if len(b.lifts) == 0 {
		return nil
	}
	c.check(c.amend(func(a *amendment) {
		for _, l := range b.lifts {
			switch number := l.member.Number; {
			case l.refusal != nil:
				c.setTerms(l.member, c.members.terms[l.member.Slot].stopped, "")
				c.members.sick[number] = pipeline.SickMember{
					Number: number, Name: l.member.Name, Cause: "it stays in its group: " + l.refusal.Error(), Since: time.Now(), Stays: true,
				}
			case l.detached:
				c.check(c.draftLone(l, group))
				a.remove(l.member)
				c.members.lifted[number], lifts = true, append(lifts, l)
			case l.tries < hurriedTries:
				c.hurry()
			}
		}
	}))
	return lifts
}

// draftLone makes the manifest that a member would have had alone at the group's cut.
func (c *coordinator) draftLone(l *lift, group *checkpoint.Manifest) (err error) {
	m, clock, key := l.member, l.member.AtCut(), c.group.read.head().StateKey()
	shared := group.Sources[key]
	own := checkpoint.SourceState{Position: shared.Position, Records: shared.Records, Partitions: clock.Partitions}
	if spool, branches := c.group.read.source.input.(brancher); branches {
		own.Position, shared.Position, err = spool.Branch(shared.Position, l.id, m.Topic)
		group.Sources[key], c.group.read.source.position = shared, shared.Position
	}
	l.manifest = checkpoint.NewManifest(c.members.book.Records(m))
	l.manifest.Sources[l.spec.Steps[0].StateKey()] = own
	for i, write := range m.Shape.Writes {
		l.manifest.Sinks[l.spec.Steps[m.Shape.PlaceOf(write)].StateKey()] = l.sinks[i]
	}
	for _, use := range m.Shape.Uses {
		state := checkpoint.KeyedState{ClosedUntil: record.NoTime}
		switch use.Kind.Trigger {
		case step.ByWatermark:
			state.ClosedUntil = use.Kind.Frontier(clock.Closed)
		case step.ByPosition:
			state.ClosedUntil = c.progress[c.group.keyed.index].ClosedUntil
		case step.AtEnd, step.ByInterval:
		}
		for _, ear := range clock.Ears {
			if use.Kind.Listens && ear.Hearing == use.Kind.Hearing() {
				state.Pulse = ear.Pulse
			}
		}
		l.manifest.Aggregates[l.spec.Steps[use.Place].StateKey()] = state
	}
	return err
}

// loneState is the state of one keyed step of a member that leaves, without the member's key.
type loneState struct {
	lift  *lift
	key   string
	owned *statemgr.Form
	form  *statemgr.Form
	store *statemgr.Store
}

// saveLifted puts the first checkpoints of the members that leave in the store, once the group's segments are there.
func (c *commit) saveLifted() (map[uint64]pipeline.Checkpoint, error) {
	if len(c.book.lifts) == 0 {
		return nil, nil //nolint:nilnil // An empty map is no error.
	}
	arena, tenant := c.scratch.Get(), c.memory.NewTenant(func() {})
	defer c.scratch.Put(arena)
	states := map[int64]*loneState{}
	for _, l := range c.book.lifts {
		for _, use := range l.member.Shape.Uses {
			at := l.spec.Steps[use.Place]
			form := step.NewKeyed(at).Form
			states[l.member.Key(use)] = &loneState{l, at.StateKey(), use.Kind.Form, form, tenant.NewStore(form)}
		}
	}
	if err := c.gather(states, arena); err != nil {
		return nil, err
	}
	for _, state := range states {
		blocks := tenant.NewJournal(state.form).Cut(slices.Values([]*statemgr.Store{state.store}), statemgr.AllShards(), arena)
		cut := checkpoint.Cut{Blocks: blocks}
		name := func(segment int) string {
			return checkpoint.BlobName(transport.Job{Pipeline: state.lift.id, Attempt: c.id.Attempt}, "1-%s-%d.state", state.key, segment)
		}
		if err := c.insist(func() error { return cut.Save(c.running, c.store, 1, name) }); err != nil {
			return nil, err
		}
		state.store.Clear()
		saved := state.lift.manifest.Aggregates[state.key]
		saved.Ledger = saved.Ledger.With(1, statemgr.AllShards(), cut.Segments)
		state.lift.manifest.Aggregates[state.key] = saved
	}
	pointers := map[uint64]pipeline.Checkpoint{}
	for _, l := range c.book.lifts {
		pointer := pipeline.Checkpoint{Number: 1, Attempt: c.id.Attempt, At: time.Now()}
		data, err := json.Marshal(l.manifest)
		if err == nil {
			err = c.putManifest(l.id, l.manifest, data, &pointer)
		}
		if pointers[l.member.Number] = pointer; err != nil {
			return nil, err
		}
	}
	return pointers, nil
}

// gather replays the group's ledger for some first keys.
func (c *commit) gather(states map[int64]*loneState, arena *record.Arena) error {
	ledger, keys := c.manifest.Aggregates[c.group.keyed.head().StateKey()].Ledger, slices.Sorted(maps.Keys(states))
	wanted := make([]bool, pipeline.KeyGroups)
	for _, state := range states {
		wanted[state.lift.member.KeyGroup] = true
	}
	label := func(key int64) uint32 {
		if at, found := slices.BinarySearch(keys, key); found {
			return uint32(at + 1)
		}
		return 0
	}
	formOf := func(partials *record.Batch) *statemgr.Form {
		if at := slices.IndexFunc(member.OwnersOf(partials), func(key int64) bool { return label(key) != 0 }); at >= 0 {
			return states[member.OwnersOf(partials)[at]].owned
		}
		return nil
	}
	for _, segment := range ledger.Segments {
		data, err := checkpoint.LoadSegment(c.running, c.store, segment)
		if err != nil {
			return err
		}
		if err := ledger.Replay(formOf, segment, data, wanted, arena, func(partials *record.Batch, _ []uint16) {
			for own := range member.SortedBy(partials, label, arena) {
				states[member.OwnersOf(own)[0]].store.Merge(new(member.WithoutOwners(own)), arena)
			}
		}); err != nil {
			return checkpoint.Damage(segment.Blob, err)
		}
	}
	return nil
}
