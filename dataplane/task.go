package dataplane

import (
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// task is one of a stage's parallel parts. It has a goroutine and an arena only while it has mail.
type task struct {
	job     *Job
	stage   *stage
	index   int
	mailbox mailbox
	meter   taskMeter

	// The rest belongs to whichever goroutine attends the mailbox.

	// chain takes the output of a read or an aggregate, or the input of any other first step.
	chain step.Consumer
	// keyed is nil unless the stage is.
	keyed     *keyedState
	combiners []*combiner
	arena     *record.Arena
	// blocked is the time that the message at hand has waited for others.
	blocked time.Duration
	// owed is emulated service time not yet spent. Oversleeping makes it negative.
	owed time.Duration
}

func newTask(stage *stage, index int) *task {
	t := &task{job: stage.job, stage: stage, index: index}
	t.mailbox.init()
	t.chain = t.consumerAt(stage.head())
	if stage.aggregation != nil {
		t.keyed = newKeyedState(t)
	}
	return t
}

// post puts mail in the task's mailbox, and returns how long it waited for room.
func (t *task) post(mail envelope) time.Duration {
	waited, unattended := t.mailbox.put(mail, &t.stage.pace)
	if unattended {
		go t.attend()
	}
	return waited
}

func (t *task) attend() {
	arena := t.job.scratch.get()
	defer t.job.scratch.put(arena)
	for mail, ok := t.mailbox.take(); ok; mail, ok = t.mailbox.take() {
		// After a failure mail is only thrown away, which frees those who wait to send.
		if t.job.running.Err() == nil {
			t.arena = arena
			t.handle(mail)
			t.arena = nil
			arena.Reset()
		}
		mail.release(t.job)
	}
}

func (t *task) handle(mail envelope) {
	began := time.Now()
	t.blocked = 0
	mail.deliver(t)
	elapsed := time.Since(began)
	if mail.records > 0 {
		t.stage.pace.learn(mail.units, elapsed)
	}
	t.meter.count(mail, elapsed-t.blocked, t.blocked)
}

// pay waits out the emulated cost of so many records.
func (t *task) pay(records int) {
	if t.owed += time.Duration(records) * t.stage.head().Cost; t.owed > 0 {
		began := time.Now()
		t.job.check(connector.Sleep(t.job.running, t.owed))
		t.owed -= time.Since(began)
	}
}

// Arena implements step.Context.
func (t *task) Arena() *record.Arena { return t.arena }

// Reject implements step.Context.
func (t *task) Reject(by *pipeline.Step, schema record.Schema, batch *record.Batch, failures []record.Failure) {
	if len(failures) > 0 {
		t.job.meter.rejected.Add(int64(len(failures)))
		t.job.check(t.job.rejects.addRows(by, schema, batch, failures, t.arena))
	}
}

// RejectLate implements step.Context.
func (t *task) RejectLate(by *pipeline.Step, batch *record.Batch, failures []record.Failure) {
	t.job.meter.late.Add(int64(len(failures)))
	t.Reject(by, by.Input, batch, failures)
}
