package dataplane

import (
	"maps"
	"time"

	"github.com/tsalps/tsalps/dataplane/match"
	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// parcelBytes is the size from which the rows that members have written go to the sink, though more are to come.
const parcelBytes = 256 << 10

// runner runs the steps of a group's members in one task.
type runner struct {
	task  *task
	table *member.Table
	tally member.Tallier
	// state is nil unless the task is of the keyed stage.
	state *groupState
	// These are made when they are first needed.
	programs map[*pipeline.Shape]*program
	outlets  map[*member.Kind]*keyedOutlet
	matchers map[*member.Reading]*match.Matcher

	chunk  groupChunk
	parcel parcel
}

// parcel gathers what all members write for one piece of mail.
type parcel struct {
	run     []byte
	rows    int
	arrival time.Time
	// ticket is what is left of the mail's.
	ticket record.Ticket
}

func newRunner(t *task) *runner {
	return &runner{
		task: t, table: t.part.group.table, programs: map[*pipeline.Shape]*program{},
		outlets: map[*member.Kind]*keyedOutlet{}, matchers: map[*member.Reading]*match.Matcher{},
	}
}

// refit forgets what no member uses any more.
func (r *runner) refit(changes *member.Refit) {
	if changes.Dropped {
		maps.DeleteFunc(r.programs, func(_ *pipeline.Shape, p *program) bool { return p.shape.Members == 0 })
		maps.DeleteFunc(r.outlets, func(kind *member.Kind, _ *keyedOutlet) bool { return kind.Gone() })
		maps.DeleteFunc(r.matchers, func(reading *member.Reading, _ *match.Matcher) bool { return reading.Gone() })
	}
	if r.state != nil {
		r.state.refit(changes)
	}
}

// charging does some work, and divides its time among the owners of some rows.
func (r *runner) charging(owners []int64, work func()) {
	began, blocked := time.Now(), r.task.blocked
	work()
	r.tally.Charge(owners, time.Since(began)-(r.task.blocked-blocked))
}

// post sends the parcel to the sink. The last of a piece of mail goes even if it is empty, for its ticket.
func (r *runner) post(last bool) {
	p, t := &r.parcel, r.task
	if p.rows == 0 && p.ticket.Width == 0 {
		return
	}
	m := t.part.buffers.WrapLines(func(buffer []byte) ([]byte, int) { return append(buffer, p.run...), p.rows })
	if m.Batch.Ticket, m.Batch.Arrival = p.ticket, p.arrival; !last {
		m.Batch.Ticket.Width = min(p.ticket.Width, 1)
	}
	p.run, p.rows = p.run[:0], 0
	p.ticket.Start, p.ticket.Width = m.Batch.Ticket.End(), p.ticket.Width-m.Batch.Ticket.Width
	t.send(t.part.group.sink.nextTask(), m)
}

// program is one shape's steps in one task. The first column of each row is its member's slot.
type program struct {
	owning
	shape *member.Shape
	// entrances has the ways into its steps that have been wired.
	entrances map[entrance]step.Consumer
}

// entrance is the way into a step from the one at some place of its From.
type entrance struct {
	at    *pipeline.Step
	place int
}

func (r *runner) programOf(shape *pipeline.Shape) *program {
	p := r.programs[shape]
	if p == nil {
		p = &program{owning{r.task}, r.table.ShapeOf(shape), map[entrance]step.Consumer{}}
		r.programs[shape] = p
	}
	return p
}

// inside is the place of the entrance to a step's arranged input or, if it is keyed, to its output.
const inside = -1

func (p *program) enter(at *pipeline.Step, place int) step.Consumer {
	way := entrance{at, place}
	switch {
	case p.entrances[way] != nil:
	case place == inside || at.From[place].Stage == at.Stage:
		p.entrances[way] = consumerAt(p, at)
	default:
		p.entrances[way] = p.cross(at, place)
	}
	return p.entrances[way]
}

func (p *program) fuse(at *pipeline.Step) step.Consumer {
	if _, writes := at.Operation.(*pipeline.Write); writes {
		return p.tapped(at, newMemberWriter(p, at).consume)
	}
	return step.Fuse(at, p.shape.Needs.Output[at], p, consumerAfter(p, at))
}

// cross leaves the task only on the way from the read to a keyed step, since one task has all the state of a member.
func (p *program) cross(to *pipeline.Step, place int) step.Consumer {
	in := newInlet(to, place, p.shape.PlaceOf(to), p.shape.Needs)
	if !to.Keyed() {
		return in.arranging(p, p.enter(to, inside))
	}
	r, use := p.runner, p.shape.UseOf(to)
	var (
		next  step.Consumer
		owned record.Batch
	)
	if r.state != nil {
		next = func(partials *record.Batch) { r.state.pass(use.Kind, partials) }
	} else {
		next = r.outletOf(use.Kind).next
	}
	return in.lifting(use.Keyed, p, func(partials *record.Batch) {
		keys := p.arena.Ints(partials.Rows)
		for row, slot := range member.OwnersOf(partials) {
			keys[row] = r.table.At(slot).Key(use)
		}
		owned = member.WithOwners(partials, keys, p.arena)
		next(&owned)
	})
}

func (r *runner) outletOf(kind *member.Kind) *keyedOutlet {
	if r.outlets[kind] == nil {
		g := r.task.part.group
		r.outlets[kind] = newKeyedOutlet(newEdge(r.task, g.keyed, g.read.Stage), kind.Form)
	}
	return r.outlets[kind]
}

// carryOn takes the rows of a kind's turn through the steps that follow in each member's shape.
func (r *runner) carryOn(rows *record.Batch) {
	arena := r.task.arena
	useOf := func(key int64) uint32 {
		if use := r.table.UseOf(key); use != nil {
			return use.Label
		}
		return 0
	}
	for part := range member.SortedBy(rows, useOf, arena) {
		use := r.table.UseOf(member.OwnersOf(part)[0])
		slots := arena.Ints(part.Rows)
		for row, key := range member.OwnersOf(part) {
			slots[row] = int64(uint32(key))
		}
		output := member.WithOwners(part, slots, arena)
		output.Literals = r.table.Literals
		r.charging(slots, func() { r.programOf(use.Shape.Shape).enter(use.Step(), inside)(&output) })
	}
}
