package dataplane

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tsalps/tsalps/transport"
)

// Interruption is a failure that another attempt may well not meet: a worker or the store could not be reached.
type Interruption struct {
	// Worker is empty if it was the store.
	Worker string
	Cause  error
}

func (i *Interruption) Error() string {
	if i.Worker == "" {
		return fmt.Sprintf("the checkpoint store cannot be reached: %v", i.Cause)
	}
	return fmt.Sprintf("lost touch with worker %s: %v", i.Worker, i.Cause)
}

func (i *Interruption) Unwrap() error { return i.Cause }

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

func prepareOrder() order[*roster, transport.Empty] {
	return order[*roster, transport.Empty]{"job.prepare", (*part).prepare}
}

func engageOrder() order[*roster, transport.Empty] {
	return order[*roster, transport.Empty]{"job.engage", (*part).engage}
}

func passOrder() order[phase, receipt] { return order[phase, receipt]{"job.pass", (*part).pass} }

func saveOrder() order[uint64, saved] { return order[uint64, saved]{"job.save", (*part).save} }

func restoreOrder() order[*manifest, restored] {
	return order[*manifest, restored]{"job.restore", (*part).restore}
}

func measureOrder() order[transport.Empty, *measures] {
	return order[transport.Empty, *measures]{"job.measure", (*part).measure}
}

func stampOrder() order[stampRequest, []int64] {
	return order[stampRequest, []int64]{"job.stamp", (*part).stamp}
}

func readOrder() order[extent, []byte] { return order[extent, []byte]{"job.read", (*part).readExtent} }

func tapOrder() order[tapping, catch] { return order[tapping, catch]{"job.tap", (*part).drainTap} }

func serveOrders(h *Host) {
	prepareOrder().serve(h)
	engageOrder().serve(h)
	passOrder().serve(h)
	saveOrder().serve(h)
	restoreOrder().serve(h)
	measureOrder().serve(h)
	stampOrder().serve(h)
	readOrder().serve(h)
	tapOrder().serve(h)
	reseatOrder().serve(h)
	adoptOrder().serve(h)
	failOrder().serve(h)
	restOrder().serve(h)
}

func (o order[Request, Answer]) serve(h *Host) {
	transport.Handle(h.node, o.call, func(ctx context.Context, sent addressed[Request]) (answer Answer, err error) {
		p, err := h.partOf(sent.Job)
		if err != nil {
			return answer, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(p.running, cancel)()
		return o.obey(p, ctx, sent.Request)
	})
}

// to gives the order to one worker.
func (o order[Request, Answer]) to(ctx context.Context, from *part, worker transport.Worker, request Request) (Answer, error) {
	if worker.Name == from.worker {
		return o.obey(from, ctx, request)
	}
	answer, err := o.call.Do(ctx, from.host.node, worker.Address, addressed[Request]{from.id, request})
	if err != nil {
		err = &Interruption{Worker: worker.Name, Cause: err}
	}
	return answer, err
}

// toAll gives the order to several workers at once. The answers come in no particular order.
func (o order[Request, Answer]) toAll(
	ctx context.Context, from *part, workers map[string]transport.Worker, request Request,
) ([]Answer, error) {
	answers := make([]Answer, len(workers))
	group, ctx := errgroup.WithContext(ctx)
	for i, worker := range slices.Collect(maps.Values(workers)) {
		group.Go(func() (err error) {
			answers[i], err = o.to(ctx, from, worker, request)
			return err
		})
	}
	return answers, group.Wait()
}
