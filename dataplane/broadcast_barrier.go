package dataplane

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

// rest is what a barrier has the workers of a broadcast stage do, while no message is under way.
type rest struct {
	Stage int
	// Move has parts go where the layout wants them, and Save cuts them all for a checkpoint.
	Move, Save bool
}

func restOrder() order[rest, transport.Empty] {
	return order[rest, transport.Empty]{"job.rest", (*part).rest}
}

// conduct takes a barrier through a broadcast stage. It runs in the conductor's task, so that no record overtakes it.
func (c *coordinator) conduct(stage *progress, b *barrier, moves bool) error {
	t, done := stage.cast.inlet.nextTask().(*task), make(chan error, 1)
	t.receive(&mail.Message{Label: mail.Label{Kind: mail.Errand}, Errand: func() {
		err := t.conductor.collectAll(true)
		if err == nil && moves {
			_, err = restOrder().toAll(c.running, c.part, c.roster.Workers, rest{Stage: stage.index, Move: true})
		}
		if err == nil && b.cut && t.conductor.unsaved {
			t.conductor.unsaved, b.whole[stage.index] = false, statemgr.AllShards()
			_, err = restOrder().toAll(c.running, c.part, c.roster.Workers, rest{Stage: stage.index, Save: true})
		}
		t.emptyCombiners()
		done <- err
	}})
	select {
	case err := <-done:
		c.flush()
		return err
	case <-c.running.Done():
		return context.Cause(c.running)
	}
}

func (p *part) rest(_ context.Context, ordered rest) (transport.Empty, error) {
	defer p.contain()
	c := p.stages[ordered.Stage].cast
	if ordered.Save {
		c.stage.cut = checkpoint.Cut{Blocks: c.cut()}
		return transport.Empty{}, nil
	}
	c.wire()
	c.handOver()
	p.flush()
	return transport.Empty{}, context.Cause(p.running)
}

// encode returns the state of a part, which is empty if it is elsewhere. The caller holds the lock.
func (c *cast) encode(number int) []byte {
	if c.parts[number].live == nil {
		return c.parts[number].encoded
	}
	defer c.Use.Guard(code.NewCall(nil), func(code.Progress) string { return "" })
	return c.parts[number].live.Encode()
}

func (c *cast) handOver() {
	c.lock.Lock()
	defer c.lock.Unlock()
	for number := range c.parts {
		if worker := c.wiring.Load().workerOf(number); worker != c.stage.part.worker {
			if state := c.encode(number); len(state) > 0 {
				c.send(worker, mail.Label{Kind: mail.CastPart, Partition: int64(number)}, state)
			}
			c.parts[number] = castPart{}
		}
	}
}

func (c *cast) adopt(number int, state []byte) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.parts[number] = castPart{encoded: slices.Clone(state)}
}

// A checkpoint holds each part that has state as a block of one row: its number and its state.
func (c *cast) cut() (blocks []statemgr.Block) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for number := range c.parts {
		if state := c.encode(number); len(state) > 0 {
			blocks = append(blocks, statemgr.WholeBlock(&record.Batch{Rows: 1, Columns: []record.Column{
				{Type: record.Int, Ints: []int64{int64(number)}},
				{Type: record.String, Spans: []record.Span{{End: uint32(len(state))}}, Text: state},
			}}))
		}
	}
	return blocks
}

// load keeps those parts of a segment that belong on this worker, and counts them.
func (c *cast) load(
	ledger *statemgr.Ledger, segment statemgr.Segment, data []byte, arena *record.Arena, kept *atomic.Int64,
) error {
	form := statemgr.NewForm(statemgr.Layout{Keys: []record.Type{record.Int, record.String}, Routed: 1})
	formOf, all := func(*record.Batch) *statemgr.Form { return form }, slices.Repeat([]bool{true}, pipeline.KeyGroups)
	err := ledger.Replay(formOf, segment, data, all, arena, func(part *record.Batch, _ []uint16) {
		if number := int(part.Columns[0].Ints[0]); c.wiring.Load().workerOf(number) == c.stage.part.worker {
			c.adopt(number, part.Columns[1].Bytes(0))
			kept.Add(1)
		}
	})
	if err != nil {
		return checkpoint.Damage(segment.Blob, err)
	}
	return nil
}
