package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/tsalps/tsalps/pipeline/threads/seeded"
	"github.com/tsalps/tsalps/transport"
)

// process is one life of a server or a worker.
type process struct {
	name  string
	alive context.Context
	kill  context.CancelFunc
	// cutUntil is when it can next reach any other, or be reached. One that dies meanwhile is not missed until then.
	cutUntil time.Time
	// deafUntil is the like for the calls of others. Its own still work.
	deafUntil time.Time
}

func (s *simulation) newProcess(name string) process {
	alive, kill := context.WithCancel(s.life)
	return process{name: name, alive: alive, kill: kill}
}

func (p *process) dead() bool { return p.alive.Err() != nil }

func (s *simulation) cut(p *process) bool { return !s.healed && time.Now().Before(p.cutUntil) }

// mishap says whether something goes wrong with a message.
func (s *simulation) mishap() bool { return !s.healed && s.oneIn(s.mishapOneIn) }

// travel takes as long as a message does, and reports whether it arrives before ctx ends.
func (s *simulation) travel(ctx context.Context, from, to *process) bool {
	var delay time.Duration
	switch {
	case from.dead():
		return false
	case s.cut(from) || s.cut(to) || s.mishap():
		delay = seeded.Forever
	case s.mishap():
		delay = s.upTo(2 * time.Second)
	}
	s.WaitOn(ctx, nil, delay)
	return ctx.Err() == nil
}

// exchange is a call to the process that find gives. Its request and its answer may be lost or late,
// and the request may come again much later, to whichever process is there by then.
func exchange[Peer interface{ self() *process }, Answer any](
	ctx context.Context, s *simulation, from *process, what string, find func() Peer, handle func(Peer) (Answer, error),
) (none Answer, err error) {
	if ctx.Err() != nil || from.dead() {
		return none, transport.ErrUnreachable
	}
	if s.mishap() {
		s.Go(func() {
			if s.WaitOn(s.life, nil, s.upTo(4*time.Second)); !find().self().dead() {
				s.say(find().self().name, "gets a stray %s from %s", what, from.name)
				_, _ = handle(find())
			}
		})
	}
	if !s.healed && time.Now().Before(find().self().deafUntil) {
		s.WaitOn(ctx, nil, seeded.Forever)
	}
	if !s.travel(ctx, from, find().self()) {
		s.say(from.name, "gives up a %s to %s", what, find().self().name)
		return none, transport.ErrUnreachable
	}
	peer := find()
	if peer.self().dead() {
		return none, errors.Join(transport.ErrUnreachable, transport.ErrGone)
	}
	answer, err := handle(peer)
	if !s.travel(ctx, peer.self(), from) {
		s.say(from.name, "gets no answer to a %s from %s", what, peer.self().name)
		return none, transport.ErrUnreachable
	}
	return answer, err
}

func (p *process) self() *process { return p }

// toWorker is a server's call to the worker at an address.
func toWorker[Request, Answer any](
	from *simulatedServer, what string, handle func(*simulatedWorker, Request) (Answer, error),
) remote[Request, Answer] {
	return func(ctx context.Context, address string, request Request) (none Answer, err error) {
		s := from.simulation
		if s.addresses[address] == nil {
			return none, transport.ErrUnreachable
		}
		return exchange(ctx, s, &from.process, what, func() *simulatedWorker { return s.addresses[address] },
			func(w *simulatedWorker) (Answer, error) { return handle(w, request) })
	}
}

// toLeader is a worker's call to a server that takes itself for the leader.
func toLeader[Request, Answer any](
	ctx context.Context, from *simulatedWorker, what string,
	handle func(*leader, context.Context, Request) (Answer, error), request Request,
) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	s, to := from.simulation, from.anyLeader()
	return exchange(ctx, s, &from.process, what, func() *simulatedServer { return to }, func(to *simulatedServer) (Answer, error) {
		return asLeader(to.alive, to.controller, func(ctx context.Context, l *leader) (Answer, error) {
			return handle(l, ctx, request)
		})
	})
}
