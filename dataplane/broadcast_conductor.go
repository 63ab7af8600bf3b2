package dataplane

import (
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/dataplane/broadcast"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// conductor is the task on the lead through which all records of a broadcast stage pass. It puts them
// in order, sends them down the route, and makes rows of the answers that come back. As the one
// sender it gives all parts the same order, and can bring the stage to rest for a barrier.
type conductor struct {
	*cast
	task  *task
	order mail.InOrder
	next  step.Consumer
	// pending holds the records of each message that is yet to be answered, and rows counts them.
	pending []*mail.Message
	rows    int
	// unsaved says that there have been records since the last checkpoint.
	unsaved bool
}

func newConductor(t *task) *conductor {
	c := t.stage.leadsTo
	return &conductor{cast: c, task: t, next: consumerAfter(t, c.stage.head())}
}

func (c *conductor) sender() *broadcast.Sender { return c.wiring.Load().sender }

func (c *conductor) sync() bool { return c.Sync || c.code().FeedsBack() }

func (c *conductor) take(m *mail.Message) error {
	return c.order.Take(m, func(m *mail.Message) error {
		if m.Batch.Rows == 0 {
			c.pass(&m.Batch)
			return nil
		}
		portion := c.stage.pace.Portion
		if c.sync() {
			portion = func() int { return 1 }
		}
		for piece := range m.Batch.Pieces(portion, c.task.arena) {
			if err := c.broadcast(piece); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *conductor) broadcast(records *record.Batch) error {
	p, arena := c.stage.part, c.task.arena
	arguments := step.BroadcastArguments(c.Broadcast, records, arena)
	arguments = arguments.Clone(arena)
	message := arguments.Encode(append(make([]byte, 0, arguments.Size()+1<<10), castRecords))
	// Like credit, this keeps what a barrier has to wait for to some portions of the tasks' time.
	for len(c.pending) >= broadcast.Window(len(message)) || c.rows >= mail.CreditPortions*c.stage.pace.Fitting() {
		if err := c.collect(); err != nil {
			return err
		}
	}
	if _, err := c.sender().Send(p.running, message); err != nil {
		return err
	}
	c.pending, c.rows, c.unsaved = append(c.pending, p.parcels.Wrap(mail.Records, records)), c.rows+records.Rows, true
	return c.collectAll(c.sync())
}

// collectAll takes the answers that have come or, if it is to wait, all that are to come.
func (c *conductor) collectAll(wait bool) (err error) {
	for err == nil && len(c.pending) > 0 && (wait || c.sender().Ready()) {
		err = c.collect()
	}
	return err
}

// nudge has a conductor that may be idle take the answers that have come.
func (c *cast) nudge() {
	t := c.inlet.nextTask().(*task)
	t.receive(&mail.Message{Label: mail.Label{Kind: mail.Errand}, Errand: func() { t.part.check(t.conductor.collectAll(false)) }})
}

// collect waits for the answers to the oldest message, and for those to any feedback on it.
func (c *conductor) collect() error {
	m, running, arena := c.pending[0], c.stage.part.running, c.task.arena
	c.pending, c.rows = c.pending[1:], c.rows-m.Batch.Rows
	defer m.Release()
	defer arena.Release(arena.Mark())
	var rounds []code.Gathered
	for {
		data, err := c.sender().Collect(running)
		if errors.Is(err, broadcast.ErrExcess) {
			return &code.Fault{Unit: c.Use.Title(), What: fmt.Sprintf(
				"answers %d records with more than %d MiB in all; answer with less, or use a gather in sync for one record at a time",
				m.Batch.Rows, broadcast.MaxBytes>>20)}
		} else if err != nil {
			return err
		}
		answers, portion, err := parseAnswers(data)
		if err != nil {
			return err
		}
		if c.stage.pace.Adopt(portion); rounds != nil && len(answers) == 0 {
			break
		}
		rounds = append(rounds, c.gather(&m.Batch, answers, len(rounds)))
		feedback := rounds[len(rounds)-1].Feedback
		if feedback == nil {
			break
		}
		if _, err := c.sender().Send(running, append([]byte{castFeedback}, feedback...)); err != nil {
			return err
		}
	}
	c.pass(&m.Batch, rounds...)
	return nil
}

func (c *conductor) gather(records *record.Batch, answers []code.Answer, round int) code.Gathered {
	call, arguments := code.NewCall(c.task.arena), step.BroadcastArguments(c.Broadcast, records, c.task.arena)
	defer c.Use.Guard(call, func(at code.Progress) string { return c.Use.NameArguments(&arguments, int(max(at.Row, 0))) })
	if round > code.MaxFeedbacks {
		panic(code.Crash(fmt.Sprintf("has fed back %d times", code.MaxFeedbacks)))
	}
	return c.code().Gather(call, &arguments, answers)
}

func (c *conductor) pass(records *record.Batch, rounds ...code.Gathered) {
	step.WriteGathered(c.stage.head(), records, rounds, c.task, c.next)
}
