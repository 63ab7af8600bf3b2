package dataplane

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads/seeded"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

var errFailed = errors.New("the store has failed")

// simWorker is one life of a worker's process, and its host's network. Its address is its name.
type simWorker struct {
	*seeded.Machine
	simulation *simulation
	host       *Host
	// budget is nil if all state stays in memory.
	budget *statemgr.Budget
}

type simLink struct {
	*seeded.Conn
	from, to *simWorker
}

func (s *simulation) newWorker(name string) *simWorker {
	w := &simWorker{Machine: s.NewMachine(name), simulation: s}
	w.host = &Host{network: w, threads: w.Machine, self: transport.Worker{Name: name, Address: name}, parts: map[string]hosted{}}
	if s.twin.memory > 0 {
		w.budget = statemgr.NewFixedBudget(s.twin.memory, simDisk{s})
	}
	return w
}

func (s *simulation) workerAt(address string) *simWorker { return s.workers[address[0]-'a'] }

// call has a machine carry out a request, at most once. One that its caller has given up on may still be, much later.
func (s *simulation) call(ctx context.Context, at *seeded.Machine, name string, carryOut func() error) error {
	answer, unanswered := error(nil), transport.ErrUnreachable
	answered, lost := false, s.random.Float64() < s.lossRate*s.exposure(name)
	if name == string(saveOrder().call) && s.bug.hidesLostSaves && s.lossRate > 0 {
		lost, unanswered = s.random.IntN(2) == 0, errFailed
	}
	late := lost && s.random.IntN(2) == 0
	at.Go(func() {
		if late {
			s.awaitSteps(400)
		}
		answer, answered = carryOut(), true
	})
	if s.Wait(seeded.Forever, func() bool { return answered || late || at.Down || ctx.Err() != nil }); lost {
		s.note("lost calls", name)
	}
	if lost || !answered {
		return unanswered
	}
	return answer
}

// exposure has losses fall on the calls of a checkpoint, since the others are so many.
func (*simulation) exposure(call string) float64 {
	switch call {
	case "commit":
		return 10
	case string(saveOrder().call):
		return 2
	default:
		return 0.3
	}
}

func (w *simWorker) invite(ctx context.Context, address string, invited invitation) (transport.Worker, error) {
	s, to := w.simulation, w.simulation.workerAt(address)
	return to.host.self, s.call(ctx, to.Machine, string(joinCall), func() error {
		s.tracef("joins attempt %d", invited.Job.Attempt)
		return s.admit(to, newPart(context.Background(), invited.Job, s.twin.spec, to.host, s.store))
	})
}

// admit gives a worker its part, with little credit in some schedules.
func (s *simulation) admit(w *simWorker, p *part) error {
	if s.parts = append(s.parts, p); w.budget != nil {
		s.openAccount(p, w.budget)
	}
	if p.group != nil {
		p.group.catalogue = s.twin.group.catalogue
	}
	for _, stage := range p.stages {
		// A probe would tie its thread to one of the system's, so they are used up here.
		for began := stage.probe.Begin(); began != 0; began = stage.probe.Begin() {
			stage.probe.End(began, time.Hour)
		}
		if s.twin.tight {
			stage.pace.Init(mail.Bounds{Least: 1, First: 1, Most: 1, Furthest: 1})
		}
	}
	return w.host.add(p, 0)
}

func (w *simWorker) carry(ctx context.Context, address string, sent sentOrder) error {
	s, to, name := w.simulation, w.simulation.workerAt(address), "order"
	if _, saves := sent.(*sending[uint64, saved]); saves {
		name = string(saveOrder().call)
	}
	return s.call(ctx, to.Machine, name, func() error {
		if s.tracer != nil {
			s.tracef("obeys %s", describeOrder(sent))
		}
		if s.bug.order != nil {
			s.bug.order(sent)
		}
		return sent.obeyAt(context.Background(), to.host)
	})
}

func (w *simWorker) dial(_ context.Context, address string) (net.Conn, error) {
	s, to := w.simulation, w.simulation.workerAt(address)
	near, far := s.Connect()
	s.links = append(s.links, simLink{near, w, to})
	to.Go(func() { to.host.welcome(far) })
	if s.tracer == nil && s.bug.frame == nil {
		return near, nil
	}
	return &watchedLink{Conn: near, simulation: s, to: address}, nil
}

// shutDown ends every part, and reports whether all threads then come to their end.
func (s *simulation) shutDown() bool {
	for _, p := range s.parts {
		p.end(ErrSuperseded)
	}
	s.attempt.job.end(ErrSuperseded)
	return s.Close()
}

// simAttempt is a job on its lead.
type simAttempt struct {
	*simulation
	lead *simWorker
	job  *Job
	// requests wait for a loan of the coordinator.
	requests         []func(*coordinator)
	begun, suspected bool
}

func (a *simAttempt) ask(request func(*coordinator)) { a.requests = append(a.requests, request) }

func simAddresses() map[string]string { return map[string]string{"a": "a", "b": "b", "c": "c"} }

func (a *simAttempt) seemsOver() bool {
	return a.suspected || a.lead.Down || a.job.running.Err() != nil
}

func (a *simAttempt) settled() bool {
	return a.job.Finished() || a.begun && !a.seemsOver() && a.job.settled.Load() == a.epoch
}

// run takes the place of Job.start and coordinator.await, whose selects would leave the order to chance.
func (a *simAttempt) run(plan pipeline.Plan, table *transport.Table) {
	job, c := a.job, newCoordinator(a.job)
	job.invitation = invitation{Job: job.id}
	job.check(a.admit(a.lead, job.part))
	from, err := c.deploy(plan, simAddresses(), table)
	if err == nil {
		err = a.connect(job, from)
	}
	if job.check(err); err != nil {
		return
	}
	c.begin(from)
	for _, source := range job.sources {
		a.lead.Go(source.run)
	}
	for a.begun = true; job.running.Err() == nil; {
		switch reason := a.awaitReason(c); {
		case job.running.Err() != nil:
		case reason == committed:
			c.followCommit()
		case reason == requested:
			a.requests[0](c)
			a.requests = a.requests[1:]
			c.wake()
		case reason == due:
			a.walk(c)
		}
	}
}

type reason int

const (
	none reason = iota
	committed
	requested
	due
)

// awaitReason waits until the coordinator has something to do, and picks one of those things.
func (a *simAttempt) awaitReason(c *coordinator) reason {
	longest := seeded.Forever
	if next := c.nextDue(); !next.IsZero() {
		longest = time.Until(next)
	}
	isCommitted := func() bool { return c.committing != nil && signaled(c.committing.done) }
	began := a.Now()
	a.Wait(longest, func() bool {
		return len(c.wanted)+len(c.stirred)+len(c.fed)+len(a.requests) > 0 || isCommitted() || c.running.Err() != nil
	})
	switch first := a.random.IntN(3); {
	case first > 0 && isCommitted():
		return committed
	case first != 1 && len(a.requests) > 0:
		return requested
	case signaled(c.fed):
		c.wake()
	case signaled(c.wanted), signaled(c.stirred):
		c.wake()
		return due
	case a.Now()-began >= longest:
		return due
	}
	return none
}

// signaled takes a signal if there is one.
func signaled(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (a *simAttempt) apply(c *coordinator, plan pipeline.Plan) {
	if slices.ContainsFunc(c.progress, func(p *progress) bool { return p.moved > 0 && p.moved < statemgr.Shards }) {
		a.note("plans in mid move", plan.Epoch)
	}
	if err := c.replan(plan, simAddresses()); err == nil {
		a.note("plans", describedRoster{c.roster})
	}
}

// walk has the few keys pass for a large state, which moves in several steps and is saved in pieces.
func (a *simAttempt) walk(c *coordinator) {
	for _, stage := range c.progress {
		if stage.keyed != nil && a.random.IntN(4) > 0 {
			stage.held = moveRows * (2 + a.random.IntN(2))
			stage.Ledger.Next = a.random.IntN(statemgr.Shards/4) * 4
		}
	}
	a.note("barriers", fmt.Sprint("attempt ", c.id.Attempt, ", round ", c.round))
	if c.step(); c.running.Err() == nil {
		a.checkHolders(c)
	}
}
