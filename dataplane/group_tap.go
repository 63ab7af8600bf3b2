package dataplane

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/dataplane/tap"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

var errNoMember = errors.New("the pipeline is not running in its group just now; try again")

// watch is a tap on one step of one edition of a member.
type watch struct {
	tap.Tap
	member *member.Member
	at     *pipeline.Step
}

// SampleMember is Sample for a step of a group's member.
func (j *Job) SampleMember(ctx context.Context, number uint64, step, after string) (pipeline.Sample, error) {
	j.group.lock.RLock()
	m := j.group.table.Numbered(number)
	j.group.lock.RUnlock()
	if m == nil {
		return pipeline.Sample{}, errNoMember
	}
	place := slices.Index(m.StepNames, step)
	if place < 0 {
		return pipeline.Sample{}, fmt.Errorf("there is no step %q", step)
	}
	sample, err := j.sample(ctx, tap.Site{Member: number, Step: place}, after)
	sample.Fields = tap.Fields(carriedBy(m, place))
	return sample, err
}

func carriedBy(m *member.Member, place int) (record.Schema, []bool) {
	fields, carried := m.Shape.Needs.Carried(m.Shape.Spec.Steps[place])
	return fields[1:], carried[1:]
}

// tapOf returns the tap of a member's step, and what its rows carry. It forgets those that have closed.
func (g *group) tapOf(asked tap.Site) (*tap.Tap, record.Schema, []bool, error) {
	g.lock.Lock()
	defer g.lock.Unlock()
	m := g.table.Numbered(asked.Member)
	if m == nil || asked.Step >= len(m.StepNames) {
		return nil, nil, nil, errNoMember
	}
	wanted, watches := &watch{member: m, at: m.Shape.Spec.Steps[asked.Step]}, []*watch(nil)
	for _, w := range *g.watches.Load() {
		if w.member == m && w.at == wanted.at {
			wanted = w
		} else if w.IsOpen() {
			watches = append(watches, w)
		}
	}
	g.watches.Store(new(append(watches, wanted)))
	fields, carried := carriedBy(m, asked.Step)
	return &wanted.Tap, fields, carried, nil
}

// tapped serves the steps after a keyed one. Those before are partly run by the index, and are previewed.
func (p *program) tapped(at *pipeline.Step, next step.Consumer) step.Consumer {
	if p.runner.state == nil {
		return next
	}
	return func(batch *record.Batch) {
		for _, w := range *p.part.group.watches.Load() {
			if w.at == at {
				w.show(batch, p.runner)
			}
		}
		next(batch)
	}
}

// show offers the tap its member's rows.
func (w *watch) show(batch *record.Batch, r *runner) {
	arena := r.task.arena
	if !w.IsOpen() || r.table.At(int64(w.member.Slot)) != w.member {
		return
	}
	rows := arena.Indexes(batch.Rows)[:0]
	for row, slot := range member.OwnersOf(batch) {
		if slot == int64(w.member.Slot) {
			rows = append(rows, uint32(row))
		}
	}
	if len(rows) > 0 {
		w.Offer(new(member.WithoutOwners(new(batch.Take(rows, arena)))), arena)
	}
}

// preview runs the stateless steps of each watched member on a chunk, only for its tap.
func (r *runner) preview(d *decoding) {
	arena := r.task.arena
	for _, w := range *r.task.part.group.watches.Load() {
		m := w.member
		if !w.IsOpen() || r.table.At(int64(m.Slot)) != m || m.Feed.Reading != d.reading {
			continue
		}
		rows := arena.Indexes(d.batch.Rows)[:0]
		for row, line := range d.batch.Lines {
			if _, heard := slices.BinarySearch(r.chunk.hits, uint64(m.Feed.Slot)<<32|uint64(line)); heard || m.Topic == "" {
				rows = append(rows, uint32(row))
			}
		}
		heard := d.batch.Take(rows, arena)
		slots := record.Column{Type: record.Int, Ints: slices.Repeat([]int64{int64(m.Slot)}, heard.Rows)}
		heard.Columns, heard.Literals = append([]record.Column{slots}, heard.Columns...), r.table.Literals
		consumerAfter(&previewer{r.task, w}, m.Shape.Spec.Steps[0])(&heard)
	}
}

// previewer is the wiring of a preview, in which rows lead nowhere.
type previewer struct {
	*task
	watch *watch
}

func (*previewer) Reject(*pipeline.Step, record.Schema, *record.Batch, []record.Failure) {}
func (*previewer) Filtered(int)                                                          {}

func (p *previewer) fuse(at *pipeline.Step) step.Consumer {
	if len(at.To) == 0 {
		return p.tapped(at, nil)
	}
	return step.Fuse(at, p.watch.member.Shape.Needs.Output[at], p, consumerAfter(p, at))
}

func (p *previewer) cross(to *pipeline.Step, place int) step.Consumer {
	if to.Keyed() {
		return func(*record.Batch) {}
	}
	return newInlet(to, place, 0, p.watch.member.Shape.Needs).arranging(p, p.fuse(to))
}

func (p *previewer) tapped(at *pipeline.Step, next step.Consumer) step.Consumer {
	return func(batch *record.Batch) {
		if at == p.watch.at {
			p.watch.show(batch, p.runner)
		} else if next != nil {
			next(batch)
		}
	}
}
