package dataplane

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/cputime"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

// loadsAtOnce is how many segments a worker fetches and decodes in parallel.
const loadsAtOnce = 8

// saved holds a worker's segments of a checkpoint, by stage.
type saved struct {
	Segments map[int][]statemgr.Segment
	// Work is the processor time that it took to save them.
	Work time.Duration
}

// save puts what this worker's tasks cut in the store. After an error it may be asked again.
func (p *part) save(ctx context.Context, number uint64) (_ saved, err error) {
	p.saving.Lock()
	defer p.saving.Unlock()
	answer := saved{Segments: map[int][]statemgr.Segment{}}
	for _, stage := range p.stages {
		cut := &stage.cut
		name := func(segment int) string {
			return checkpoint.BlobName(p.id, "%d-%d-%x-%d.state", number, stage.index, xxh3.HashString(p.worker), segment)
		}
		if len(cut.Blocks) > 0 {
			answer.Work += cputime.Of(func() { err = cut.Save(ctx, p.store, number, name) })
		}
		if err != nil {
			return answer, err
		}
		if len(cut.Segments) > 0 && cut.Segments[0].Checkpoint == number {
			answer.Segments[stage.index] = cut.Segments
		}
	}
	return answer, nil
}

// restored is a worker's answer to a restore.
type restored struct {
	Rows int64
	// Damage is set if the checkpoint cannot be used, and Outage if it cannot be reached. Neither is the worker's fault.
	Damage, Outage string
}

// restore gives this worker's tasks the state that they hold.
func (p *part) restore(ctx context.Context, from *checkpoint.Manifest) (restored, error) {
	var rows atomic.Int64
	var loads []func(context.Context) error
	for _, stage := range p.stages {
		if !stage.keepsState() || len(stage.members) == 0 {
			continue
		}
		state := from.Aggregates[stage.head().StateKey()]
		stage.reserve(state.Held)
		for _, segment := range state.Ledger.Segments {
			loads = append(loads, func(ctx context.Context) error { return stage.load(ctx, &state, segment, &rows) })
		}
	}
	atOnce := min(loadsAtOnce, 1+p.memory.Portion()/checkpoint.SegmentBytes)
	err := p.threads.Each(ctx, len(loads), atOnce, func(ctx context.Context, i int) error { return loads[i](ctx) })
	answer := restored{Rows: rows.Load()}
	if outage, passing := errors.AsType[*transport.Interruption](err); passing {
		answer.Outage = outage.Cause.Error()
	} else if err != nil {
		answer.Damage = err.Error()
	}
	return answer, nil
}

// reserve has this worker's tasks make room for their shares of some state, while that is being fetched.
func (s *stage) reserve(rows int) {
	for _, t := range s.members {
		if k, sole := t.keyed.(*soleState); sole {
			t.receive(&mail.Message{Label: mail.Label{Kind: mail.Errand}, Errand: func() { k.expect(rows) }})
		}
	}
}

func (s *stage) load(ctx context.Context, state *checkpoint.KeyedState, segment statemgr.Segment, rows *atomic.Int64) error {
	data, err := checkpoint.LoadSegment(ctx, s.part.store, segment)
	if err != nil {
		return err
	}
	arena := s.part.scratch.Get()
	defer s.part.scratch.Put(arena)
	if s.cast != nil {
		return s.cast.load(&state.Ledger, segment, data, arena, rows)
	}
	wanted := make([]bool, len(s.holding.Tasks))
	for group, holder := range s.holding.Tasks {
		wanted[group] = s.member(holder) != nil
	}
	err = state.Ledger.Replay(s.formOf, segment, data, wanted, arena, func(partials *record.Batch, groups []uint16) {
		rows.Add(int64(partials.Rows))
		s.deliver(mail.Handover, partials, groups, arena)
	})
	if err != nil {
		return checkpoint.Damage(segment.Blob, err)
	}
	return nil
}

// formOf returns that of some saved partials, or nil if they are of no use.
func (s *stage) formOf(partials *record.Batch) *statemgr.Form {
	if s.part.group != nil {
		return s.part.group.formOf(partials)
	}
	return s.keyed.Form
}

// member returns a task of the stage if it is on this worker.
func (s *stage) member(id roster.TaskID) *task {
	if at := slices.IndexFunc(s.members, func(t *task) bool { return t.id == id }); at >= 0 {
		return s.members[at]
	}
	return nil
}

// deliver posts saved partials, given their key groups, to those of their holders that are on this worker.
func (s *stage) deliver(as mail.Kind, partials *record.Batch, groups []uint16, arena *record.Arena) {
	for holder, part := range s.holding.Split(partials, groups, arena) {
		if to := s.member(holder); to != nil {
			m := s.part.parcels.Wrap(as, part)
			m.Units, m.Bytes = int64(part.Rows), int64(part.Size())
			to.post(m)
		}
	}
}
