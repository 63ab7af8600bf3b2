package dataplane

import (
	"time"

	"github.com/tsalps/tsalps/dataplane/cputime"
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
	credit  credit
	mailbox mailbox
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
	t := &task{id: id, part: stage.part, stage: stage, round: round, mailbox: mailbox{round: round}}
	t.credit.init(t.part.threads)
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

func (t *task) post(m *mail) time.Duration {
	waited := t.credit.spend(t.part.running, &m.label, &t.stage.pace)
	t.receive(m)
	return waited
}

func (t *task) portionsAhead(round uint64) int { return t.credit.portions(round, &t.stage.pace) }

// receive takes mail that has been paid for.
func (t *task) receive(m *mail) {
	if t.mailbox.put(m) {
		t.part.threads.Go(t.attend)
	}
}

// send posts mail in the task's round.
func (t *task) send(to recipient, m *mail) {
	m.Round = t.round
	t.blocked += to.post(m)
}

func (t *task) attend() {
	arena := t.part.scratch.get()
	defer t.part.scratch.put(arena)
	for m := t.mailbox.take(); m != nil; m = t.mailbox.take() {
		if m.from != nil {
			m.from.refund(m.label, t.stage.pace.fitting())
		} else {
			t.credit.refund(&m.label)
		}
		if t.part.running.Err() == nil {
			t.arena = arena
			t.handle(m)
			t.arena = nil
			arena.Reset()
		}
		m.release()
	}
}

func (t *task) handle(m *mail) {
	defer t.part.contain()
	// An ordered step does the work of its records in its turns, and a broadcast in errands.
	works := m.Records > 0 || m.Kind == kindErrand && t.stage.cast != nil ||
		m.phase != nil && m.phase.Emit != nil && t.stage.keyed.Rewrites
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
	case kindChunk:
		t.decode(m)
	case kindExtent:
		if t.fetch(m) {
			t.decode(m)
		}
	case kindRecords:
		if t.conductor != nil {
			t.part.check(t.conductor.take(m))
		} else {
			t.pay(m.batch.Rows)
			t.chain(&m.batch)
		}
	case kindErrand:
		m.errand()
	case kindPartials:
		t.pay(m.batch.Rows)
		t.tenant.Arrive(began)
		t.keyed.absorb(&m.batch, m.HeldUnder)
		t.part.meter.arrived(m.batch.Arrival, m.batch.Rows)
	case kindHandover:
		t.keyed.takeOver(&m.batch)
		t.meter.merged(m.batch.Rows)
	case kindNudge:
		t.tenant.Attend(t.arena)
	case kindLines:
		t.part.check(t.stage.sink.take(t, m))
	default:
		m.phase.run(t)
	}
	elapsed := time.Since(began)
	if asleep != nil {
		t.waited = max(t.waited, asleep()-t.blocked)
	}
	t.stage.probe.End(probed, t.waited)
	if m.Records > 0 {
		t.stage.pace.learn(int(m.Units), elapsed-t.stamping)
	}
	t.meter.count(&m.label, works, elapsed-t.blocked, t.blocked)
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
	return t.part.memory.NewTenant(func() { t.receive(&mail{label: label{Kind: kindNudge}}) })
}
