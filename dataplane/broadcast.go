package dataplane

import (
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tsalps/tsalps/dataplane/broadcast"
	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/code"
	"github.com/tsalps/tsalps/pipeline/record"
)

// The first byte of a broadcast message says whether a batch of records or feedback follows.
const castRecords, castFeedback byte = 0, 1

// cast is what one worker runs of a broadcast stage. Its relay is given each message once, and its tasks share that.
// The operator's parts are the worker's, and each is lent to one task, so a rescale moves only those that change workers.
type cast struct {
	*pipeline.Broadcast
	stage *stage
	// inlet is the stage whose one task, on the lead, is the conductor.
	inlet *stage
	// wiring changes only while the conductor has nothing pending.
	wiring atomic.Pointer[castWiring]

	// lock is shared by tasks at work, each of which keeps to its own parts.
	lock  sync.RWMutex
	parts []castPart
}

// castPart has neither field while it is on another worker, or has no state yet. It is decoded when it is first used.
type castPart struct {
	live    code.Part
	encoded []byte
}

type castWiring struct {
	*layout
	relay *broadcast.Relay
	// sender is set on the lead.
	sender *broadcast.Sender
	shares []*castShare
}

// castShare is the parts of one task on this worker.
type castShare struct {
	task    *task
	numbers []int
	// turn is the part that the next record counts for.
	turn int
}

// count returns how many of the next records count for the task. They go round the
// parts, so that the stage looks to the controller like any other, whose tasks take turns.
func (s *castShare) count(records, parts int) int {
	upTo := func(end int) int {
		rest, _ := slices.BinarySearch(s.numbers, end%parts)
		return end/parts*len(s.numbers) + rest
	}
	from := s.turn
	s.turn = (from + records) % parts
	return upTo(from+records) - upTo(from)
}

func newCast(stage *stage, operation *pipeline.Broadcast) *cast {
	inlet := stage.part.addStage(nil)
	// A record may take any time, so the first mail has only one.
	growing := mail.Bounds{Least: 1, First: 1, Most: pipeline.MaxBatch, Furthest: pipeline.MaxBatch}
	inlet.pace.Init(growing)
	stage.pace.Init(growing)
	inlet.leadsTo = &cast{Broadcast: operation, stage: stage, inlet: inlet, parts: make([]castPart, operation.Parts)}
	return inlet.leadsTo
}

func (c *cast) code() code.Broadcaster { return c.Use.Code.(code.Broadcaster) }

// workerOf returns where a part belongs.
func (l *layout) workerOf(part int) string { return l.Seats[part%len(l.Seats)].Worker }

// wire has the worker follow the stage's layout. All workers do so before the next message is sent.
func (c *cast) wire() {
	p, wiring := c.stage.part, &castWiring{layout: c.stage.layout.Load()}
	seated := map[string]bool{}
	for seat, recipient := range wiring.tasks {
		if seated[wiring.Seats[seat].Worker] = true; wiring.Seats[seat].Worker == p.worker {
			share := &castShare{task: recipient.(*task)}
			for number := seat; number < c.Parts; number += len(wiring.tasks) {
				share.numbers = append(share.numbers, number)
			}
			wiring.shares = append(wiring.shares, share)
		}
	}
	delete(seated, wiring.lead.Name)
	names := append([]string{wiring.lead.Name}, slices.Sorted(maps.Keys(seated))...)
	config := broadcast.Config{
		Self:    slices.Index(names, p.worker),
		Send:    func(to int, frame []byte) { c.send(names[to], mail.Label{Kind: mail.Relayed}, frame) },
		Deliver: func(message broadcast.Message) { c.deliver(wiring, message) },
	}
	for _, name := range names {
		worker := wiring.workers[name]
		machine, _, _ := net.SplitHostPort(worker.Address) // A job in one process has no address, and needs none.
		config.Places = append(config.Places, broadcast.Place{Zone: worker.Zone, Rack: worker.Rack, Machine: machine})
	}
	if config.Self == 0 {
		wiring.sender = broadcast.NewSender(config, broadcast.MethodNamed(c.Route), c.nudge)
		wiring.relay = wiring.sender.Relay
	} else if config.Self > 0 {
		wiring.relay = broadcast.NewRelay(config)
	}
	c.wiring.Store(wiring)
}

// send puts a frame on the link to another worker's cast.
func (c *cast) send(worker string, l mail.Label, payload []byte) {
	p := c.stage.part
	p.lock.RLock()
	defer p.lock.RUnlock()
	l.To = roster.TaskID(c.stage.index)
	p.links[worker].out.Send(l, nil, payload...)
}

// receiveCast takes a frame that send has sent.
func (p *part) receiveCast(l *mail.Label, payload []byte) error {
	c := p.stages[l.To].cast
	if l.Kind == mail.Relayed {
		return c.wiring.Load().relay.Receive(payload)
	}
	c.adopt(int(l.Partition), payload)
	return nil
}

// wave is a message at work on one worker.
type wave struct {
	records  record.Batch
	feedback []byte

	lock      sync.Mutex
	remaining int
	answers   []byte
	done      func(answers []byte)
}

func (c *cast) deliver(wiring *castWiring, message broadcast.Message) {
	if len(wiring.shares) == 0 {
		wiring.relay.Answer(message, nil)
		return
	}
	p := c.stage.part
	arena := p.parcels.Get()
	w := &wave{remaining: len(wiring.shares), done: func(answers []byte) {
		p.parcels.Put(arena)
		wiring.relay.Answer(message, appendAnswer(answers, &code.Answer{Part: -1, Row: c.stage.pace.Fitting()}))
	}}
	if w.feedback = message.Bytes[1:]; message.Bytes[0] == castRecords {
		var err error
		if w.records, _, err = record.Decode(message.Bytes[1:], arena); err != nil {
			p.end(err)
			return
		}
	}
	for _, share := range wiring.shares {
		m := &mail.Message{Label: mail.Label{Kind: mail.Errand}, Works: true}
		if w.records.Rows > 0 {
			m.Records = int64(share.count(w.records.Rows, c.Parts))
			m.Bytes = m.Records * int64(w.records.Size()/w.records.Rows)
		}
		m.Errand = func() {
			// These set the stage's pace. Any earlier, they would have been taken for credit.
			m.Units = int64(w.records.Rows)
			w.finish(c.work(share, w))
		}
		share.task.receive(m)
	}
}

// work runs the operator in a task.
func (c *cast) work(share *castShare, w *wave) []code.Answer {
	share.task.pay(w.records.Rows * len(share.numbers))
	c.lock.RLock()
	defer c.lock.RUnlock()
	call := code.NewCall(share.task.arena)
	defer c.Use.Guard(call, func(at code.Progress) string { return c.Use.NameArguments(&w.records, int(at.Row)) })
	parts := make([]code.Part, len(share.numbers))
	for i, number := range share.numbers {
		if part := &c.parts[number]; part.live == nil {
			*part = castPart{live: c.code().NewPart(number, c.Parts, part.encoded)}
		}
		parts[i] = c.parts[number].live
	}
	if w.records.Rows == 0 {
		return c.code().Feed(call, parts, w.feedback)
	}
	return c.code().Process(call, parts, &w.records)
}

func (w *wave) finish(answers []code.Answer) {
	w.lock.Lock()
	defer w.lock.Unlock()
	for i := range answers {
		w.answers = appendAnswer(w.answers, &answers[i])
	}
	if w.remaining--; w.remaining == 0 {
		w.done(w.answers)
	}
}
