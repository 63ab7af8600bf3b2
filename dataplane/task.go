package dataplane

import (
	"time"

	"github.com/tsalps/tsalps/dataplane/cputime"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
)

// task is one of a stage's parallel parts. It has a goroutine and an arena only while it has mail.
type task struct {
	id      roster.TaskID
	part    *part
	stage   *stage
	credit  mail.Credit
	mailbox mail.Box
	meter   taskMeter

	// The rest belongs to whichever goroutine attends the mailbox.

	// chain takes the output of a read or a keyed step, or the input of any other first step.
	chain step.Consumer
	// keyed is nil unless the stage is.
	keyed keyedState
	// tenant is the budget's view of that state, and any goroutine may ask it for its size. It is nil if there is no budget.
	tenant  *statemgr.Tenant
	leaving []*leaving
	// conductor is set for the one task that leads to a broadcast stage.
	conductor *conductor
	// runner takes the place of chain in a group.
	runner *runner
	// combiners are those that may hold partials.
	combiners []*combiner
	arena     *record.Arena
	// round is how many checkpoints the task has passed, and read the records it has decoded and not yet reported.
	round uint64
	read  int64
	// activity is when those of its records were that no barrier has been told of.
	activity step.Activity
	// blocked is the time that the mail at hand has waited for other tasks, and waited that which is part of its own work.
	blocked, waited time.Duration
	// stamping is the part of blocked that went to the timeline. A smaller chunk would not wait less, so the pace ignores it.
	stamping time.Duration
	// owed is emulated service time not yet spent. Oversleeping makes it negative.
	owed time.Duration
}

func newTask(stage *stage, id roster.TaskID, round uint64) *task {
	t := &task{id: id, part: stage.part, stage: stage, round: round, mailbox: mail.NewBox(round)}
	t.credit.Init(t.part.threads)
	t.tenant = t.newTenant()
	if t.part.group != nil {
		if t.runner = newRunner(t); stage.keyed != nil {
			t.keyed = newGroupState(t.runner)
		}
		return t
	}
	if stage.leadsTo != nil {
		t.conductor = newConductor(t)
	} else if stage.Stage != nil && stage.cast == nil {
		t.chain = consumerAt(t, stage.head())
	}
	if stage.keyed != nil {
		t.keyed = newSoleState(t)
	}
	return t
}

func (t *task) post(m *mail.Message) time.Duration {
	waited := t.credit.Spend(t.part.running, &m.Label, &t.stage.pace)
	t.receive(m)
	return waited
}

func (t *task) portionsAhead(round uint64) int { return t.credit.Portions(round, &t.stage.pace) }

// receive takes mail that has been paid for.
func (t *task) receive(m *mail.Message) {
	if t.mailbox.Put(m) {
		t.part.threads.Go(t.attend)
	}
}

// send posts mail in the task's round.
func (t *task) send(to recipient, m *mail.Message) {
	m.Round = t.round
	t.blocked += to.post(m)
}

func (t *task) attend() {
	arena := t.part.scratch.Get()
	defer t.part.scratch.Put(arena)
	for m := t.mailbox.Take(); m != nil; m = t.mailbox.Take() {
		if m.From != nil {
			m.From.Refund(m.Label, t.stage.pace.Fitting())
		} else {
			t.credit.Refund(&m.Label)
		}
		if t.part.running.Err() == nil {
			t.arena = arena
			t.handle(m)
			t.arena = nil
			arena.Reset()
		}
		m.Release()
	}
}

func (t *task) handle(m *mail.Message) {
	defer t.part.contain()
	works := m.Records > 0 || m.Works
	var (
		probed time.Duration
		asleep func() time.Duration
	)
	if works && t.stage.Stage != nil {
		if probed = t.stage.probe.Begin(); probed != 0 && t.part.codeMaySleep() {
			asleep = cputime.WatchSleep()
		}
	}
	began := time.Now()
	t.blocked, t.waited, t.stamping = 0, 0, 0
	switch m.Kind {
	case mail.Chunk:
		t.decode(m)
	case mail.Extent:
		if t.fetch(m) {
			t.decode(m)
		}
	case mail.Records:
		if t.conductor != nil {
			t.part.check(t.conductor.take(m))
		} else {
			t.pay(m.Batch.Rows)
			t.chain(&m.Batch)
		}
	case mail.Partials:
		t.pay(m.Batch.Rows)
		t.tenant.Arrive(began)
		t.keyed.absorb(&m.Batch, m.HeldUnder)
		t.part.meter.arrived(m.Batch.Arrival, m.Batch.Rows)
	case mail.Handover:
		t.keyed.takeOver(&m.Batch)
		t.meter.merged(m.Batch.Rows)
	case mail.Nudge:
		t.tenant.Attend(t.arena)
	case mail.Lines:
		t.part.check(t.stage.sink.take(t, m))
	default:
		m.Errand()
	}
	elapsed := time.Since(began)
	if asleep != nil {
		t.waited = max(t.waited, asleep()-t.blocked)
	}
	t.stage.probe.End(probed, t.waited)
	if m.Records > 0 {
		t.stage.pace.Learn(int(m.Units), elapsed-t.stamping)
	}
	t.meter.count(&m.Label, works, elapsed-t.blocked, t.blocked)
}

// pay waits out the emulated cost of so many records.
func (t *task) pay(records int) {
	if t.owed += time.Duration(records) * t.stage.head().Cost; t.owed > 0 {
		began := time.Now()
		t.part.check(t.part.threads.Sleep(t.part.running, t.owed))
		slept := time.Since(began)
		t.owed, t.waited = t.owed-slept, t.waited+slept
	}
}

// Arena implements step.Context.
func (t *task) Arena() *record.Arena { return t.arena }

// Filtered implements step.Context.
func (t *task) Filtered(rows int) { t.part.meter.filtered.Add(int64(rows)) }

// newTenant returns the task's place in the budget. Its mail needs no credit, and no round holds it back.
func (t *task) newTenant() *statemgr.Tenant {
	return t.part.memory.NewTenant(func() { t.receive(&mail.Message{Label: mail.Label{Kind: mail.Nudge}}) })
}
