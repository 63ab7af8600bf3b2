package dataplane

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

const (
	// meetWithin is how long the reader that is ahead waits for the other.
	meetWithin = 500 * time.Millisecond
	meetPause  = time.Millisecond
	// restWithin is how long the output of the younger is held back for what is under way to arrive.
	restWithin = 3 * time.Second
	restPause  = 10 * time.Millisecond
)

var errNotMergeable = errors.New("only running groups that take checkpoints and read followed files or Kafka can be merged")

// Absorb takes in the members and the state of a younger group on the same source, which this process leads too. Both
// stop at the same records, and one checkpoint of this job makes it count; the younger then ends.
// If they do not meet, both go on.
func (j *Job) Absorb(ctx context.Context, younger *Job) error {
	ours, meets := j.group.read.source.input.(connector.Meeter)
	theirs, alike := younger.group.read.source.input.(connector.Meeter)
	if !meets || !alike || j.store == nil || younger.store == nil {
		return errNotMergeable
	}
	j.absorbing.Lock()
	defer j.absorbing.Unlock()
	if err := errors.Join(ctx.Err(), j.running.Err(), younger.running.Err()); err != nil {
		return err
	}
	// Parsing takes longest, so it comes before anything waits. The catalogue then has the shapes at hand.
	listed, changes := younger.listed()
	candidates := j.group.candidates(listed)
	defer younger.holdAll(false)
	if err := younger.rest(ctx); err != nil {
		return err
	}
	defer theirs.ReadUntil(nil)
	defer ours.ReadUntil(nil)
	if err := meet(ctx, ours, theirs); err != nil {
		return err
	}
	y, giveBack, err := younger.borrow(ctx)
	if y == nil {
		return errors.Join(errNotMergeable, err)
	}
	defer giveBack()
	if y.members.changes != changes || len(y.members.lifted) > 0 {
		return errors.New("the members of the younger group have just changed")
	}
	committing, taken, err := j.takeIn(ctx, y, candidates)
	if !taken {
		return err
	}
	// The younger has no sink any more. Should the checkpoint not come to count, it starts again from its own.
	defer younger.end(ErrSuperseded)
	if ours.ReadUntil(nil); committing != nil {
		select {
		case <-committing.done:
		case <-j.running.Done():
		}
	}
	return context.Cause(j.running)
}

// holdAll keeps back the output of all members, or only of those that are stopped.
func (j *Job) holdAll(all bool) {
	j.group.lock.RLock()
	defer j.group.lock.RUnlock()
	for m := range j.group.table.All() {
		j.depot.Hold(m.Number, all || j.members.holds(m))
	}
}

// rest holds the output, and waits until none is under way. Some destinations show rows only after a checkpoint or two.
func (j *Job) rest(ctx context.Context) error {
	j.holdAll(true)
	for began := time.Now(); !j.depot.AtRest(); j.hurry() {
		if time.Since(began) > restWithin {
			return depot.ErrUnderWay
		}
		if err := sleep.For(ctx, restPause); err != nil {
			return err
		}
	}
	return nil
}

// meet brings two readers to the same records, and leaves them there.
func meet(ctx context.Context, a, b connector.Meeter) error {
	a.ReadUntil(connector.Marks{})
	b.ReadUntil(connector.Marks{})
	furthest := a.Marks().Union(b.Marks())
	a.ReadUntil(furthest)
	b.ReadUntil(furthest)
	for began := time.Now(); !maps.Equal(a.Marks(), furthest) || !maps.Equal(b.Marks(), furthest); {
		if time.Since(began) > meetWithin {
			return errors.New("the younger group has not caught up")
		}
		if err := sleep.For(ctx, meetPause); err != nil {
			return err
		}
	}
	return nil
}

// takeIn has the younger save itself, and starts the commit of this job's checkpoint with all of that in it.
func (j *Job) takeIn(ctx context.Context, y *coordinator, candidates []candidate) (_ *commit, taken bool, _ error) {
	c, giveBack, err := j.borrow(ctx)
	if c == nil {
		return nil, false, errors.Join(errNotMergeable, err)
	}
	defer giveBack()
	defer y.depot.Quiet()()
	for _, each := range []*coordinator{y, c} {
		if each.committing != nil {
			each.awaitCommit()
		}
		if each.stopping.Load() || each.running.Err() != nil {
			return nil, false, errNotMergeable
		}
	}
	// From its cut on, a job has to take a checkpoint, whatever becomes of the other.
	for _, each := range []*coordinator{y, c} {
		each.group.read.source.cut(true)
		defer each.group.read.source.dealing.Unlock()
		each.check(each.traverse(each.survey(time.Now())))
	}
	level(c, y)
	if y.conclude(transport.Job{}); y.committing != nil {
		y.awaitCommit()
	}
	var absorbed transport.Job
	if err = context.Cause(y.running); err == nil {
		c.check(c.traverse(c.survey(time.Now())))
		err = c.adoptOutput(y, candidates)
	}
	if err == nil {
		c.check(c.adoptMembers(y, candidates))
		absorbed = y.id
	}
	c.conclude(absorbed)
	return c.committing, err == nil, err
}

// level brings two groups to the same time by arrival and the same number of the next record, so that their frontiers agree.
func level(a, b *coordinator) {
	arrived, next := record.NoTime, int64(0)
	for _, c := range []*coordinator{a, b, a} {
		c.members.clocks.with(func(dials *member.Dials) {
			dials.Arrive(arrived)
			arrived = dials.Arrived()
		})
		numbering := &c.group.read.source.numbering
		numbering.skipTo(next)
		next = numbering.next.Load()
		numbering.atCut = next
	}
}

// conclude walks the barrier of a checkpoint whose cut the reader has made, and starts its commit.
func (c *coordinator) conclude(absorbed transport.Job) {
	b := c.survey(time.Now())
	b.seal, b.cut, b.absorbed = true, true, absorbed
	if c.check(c.traverse(b)); c.running.Err() == nil {
		c.startCommit(b)
	}
}

// adoption has each worker load what it holds of another group's checkpoint.
type adoption struct {
	Ledger statemgr.Ledger
	// Keys has the first key in this group of each in the other.
	Keys map[int64]int64
}

func adoptOrder() order[*adoption, transport.Empty] {
	return order[*adoption, transport.Empty]{"job.adopt", (*part).adoptState}
}

// adoptOutput takes over what the younger's sink has yet to deliver. If that fails half way, both jobs have to start again.
func (c *coordinator) adoptOutput(y *coordinator, candidates []candidate) error {
	for _, each := range candidates {
		c.members.plug(y.group.table.Numbered(each.Number), true)
	}
	err := c.depot.Adopt(y.depot)
	if err == nil {
		err = c.adoptRejects(y.Job)
	}
	if errors.Is(err, depot.ErrUnderWay) {
		for _, each := range candidates {
			c.depot.Remove(each.Number)
		}
	} else if err != nil {
		c.end(&transport.Interruption{Cause: err})
		y.end(ErrSuperseded)
	}
	return err
}

func (c *coordinator) adoptMembers(y *coordinator, candidates []candidate) error {
	saved, theirs := y.last.Manifest, y.members.book.Amend()
	state := &adoption{Ledger: saved.Aggregates[y.group.keyed.head().StateKey()].Ledger, Keys: map[int64]int64{}}
	if err := c.amend(func(a *amendment) {
		y.members.clocks.with(func(*member.Dials) {
			for i := range candidates {
				if each := &candidates[i]; a.admits(each) {
					a.seated(a.Adopt(theirs.Numbered(each.Number), each.parsed, theirs, state.Keys), each, false)
				}
			}
		})
	}); err != nil {
		return err
	}
	if _, err := adoptOrder().toAll(c.running, c.part, c.roster.Workers, state); err != nil {
		return err
	}
	keyed := c.progress[c.group.keyed.index]
	_, err := c.pass(phase{Stage: keyed.index, Emit: keyed.recap()})
	return err
}

// adoptState gives this worker's tasks the partials as input, so that their journals have them.
func (p *part) adoptState(ctx context.Context, state *adoption) (transport.Empty, error) {
	stage, arena := p.group.keyed, p.scratch.Get()
	defer p.scratch.Put(arena)
	formOf := func(partials *record.Batch) *statemgr.Form {
		for _, key := range member.OwnersOf(partials) {
			if use := p.group.table.UseOf(state.Keys[key]); use != nil {
				return use.Kind.Form
			}
		}
		return nil
	}
	take := func(partials *record.Batch, groups []uint16) {
		keys := arena.Ints(partials.Rows)
		for row, key := range member.OwnersOf(partials) {
			keys[row] = state.Keys[key]
		}
		own := member.WithOwners(partials, keys, arena)
		for row, hash := range stage.keyed.Form.Hashes(&own, arena) {
			groups[row] = uint16(partitioner.GroupOf(hash))
		}
		stage.deliver(mail.Partials, &own, groups, arena)
	}
	for _, segment := range state.Ledger.Segments {
		if len(stage.members) == 0 {
			break
		}
		data, err := checkpoint.LoadSegment(ctx, p.store, segment)
		if err == nil {
			err = state.Ledger.Replay(formOf, segment, data, slices.Repeat([]bool{true}, pipeline.KeyGroups), arena, take)
		}
		if err != nil {
			return transport.Empty{}, err
		}
	}
	return transport.Empty{}, nil
}
