package dataplane

import (
	"context"
	"maps"
	"slices"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/dataplane/tap"
	"github.com/tsalps/tsalps/transport"
)

// order is something that one part of a job asks of another, or of itself. Orders
// between workers are calls, so they never queue behind mail.
type order[Request, Answer any] struct {
	call transport.Call[addressed[Request], Answer]
	obey func(*part, context.Context, Request) (Answer, error)
}

type addressed[Request any] struct {
	Job     transport.Job
	Request Request
}

func prepareOrder() order[*roster.Roster, transport.Empty] {
	return order[*roster.Roster, transport.Empty]{"job.prepare", (*part).prepare}
}

func engageOrder() order[*roster.Roster, transport.Empty] {
	return order[*roster.Roster, transport.Empty]{"job.engage", (*part).engage}
}

func passOrder() order[phase, receipt] { return order[phase, receipt]{"job.pass", (*part).pass} }

func saveOrder() order[uint64, saved] { return order[uint64, saved]{"job.save", (*part).save} }

func restoreOrder() order[*checkpoint.Manifest, restored] {
	return order[*checkpoint.Manifest, restored]{"job.restore", (*part).restore}
}

func measureOrder() order[transport.Empty, *measures] {
	return order[transport.Empty, *measures]{"job.measure", (*part).measure}
}

func stampOrder() order[stampRequest, []int64] {
	return order[stampRequest, []int64]{"job.stamp", (*part).stamp}
}

func readOrder() order[extent, []byte] { return order[extent, []byte]{"job.read", (*part).readExtent} }

func tapOrder() order[tapping, tap.Catch] {
	return order[tapping, tap.Catch]{"job.tap", (*part).drainTap}
}

func serveOrders(node *transport.Node, h *Host) {
	prepareOrder().serve(node, h)
	engageOrder().serve(node, h)
	passOrder().serve(node, h)
	saveOrder().serve(node, h)
	restoreOrder().serve(node, h)
	measureOrder().serve(node, h)
	stampOrder().serve(node, h)
	readOrder().serve(node, h)
	tapOrder().serve(node, h)
	reseatOrder().serve(node, h)
	adoptOrder().serve(node, h)
	failOrder().serve(node, h)
	restOrder().serve(node, h)
}

func (o order[Request, Answer]) serve(node *transport.Node, h *Host) {
	transport.Handle(node, o.call, func(ctx context.Context, request addressed[Request]) (Answer, error) {
		sent := sending[Request, Answer]{order: o, addressed: request}
		err := sent.obeyAt(ctx, h)
		return sent.answer, err
	})
}

// sentOrder is an order of any type on its way to another worker. Both methods note the answer.
type sentOrder interface {
	// call is the sender's end, and obeyAt the receiver's.
	call(ctx context.Context, node *transport.Node, address string) error
	obeyAt(ctx context.Context, h *Host) error
}

type sending[Request, Answer any] struct {
	order order[Request, Answer]
	addressed[Request]
	answer Answer
}

func (s *sending[Request, Answer]) call(ctx context.Context, node *transport.Node, address string) (err error) {
	s.answer, err = s.order.call.Do(ctx, node, address, s.addressed)
	return err
}

func (s *sending[Request, Answer]) obeyAt(ctx context.Context, h *Host) error {
	p, err := h.partOf(s.Job)
	if err != nil {
		return err
	}
	obeying, cancel := context.WithCancel(p.running)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	s.answer, err = s.order.obey(p, obeying, s.Request)
	return err
}

// to gives the order to one worker.
func (o order[Request, Answer]) to(ctx context.Context, from *part, worker transport.Worker, request Request) (Answer, error) {
	if worker.Name == from.worker {
		return o.obey(from, ctx, request)
	}
	sent := &sending[Request, Answer]{order: o, addressed: addressed[Request]{from.id, request}}
	if err := from.host.network.carry(ctx, worker.Address, sent); err != nil {
		var none Answer
		return none, &transport.Interruption{Worker: worker.Name, Cause: err}
	}
	return sent.answer, nil
}

// toAll gives the order to several workers at once. The answers come in the order of their names.
func (o order[Request, Answer]) toAll(
	ctx context.Context, from *part, workers map[string]transport.Worker, request Request,
) ([]Answer, error) {
	names, answers := slices.Sorted(maps.Keys(workers)), make([]Answer, len(workers))
	return answers, from.threads.Each(ctx, len(names), len(names), func(ctx context.Context, i int) (err error) {
		answers[i], err = o.to(ctx, from, workers[names[i]], request)
		return err
	})
}
