package cluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/transport"
)

func TestAVigilFindsADeathWithoutHeartbeatsAndBlamesNoLivingWorker(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 0, 0)
	node, r := w.listen(), newRoster(w.leader().leader.Load(), 0, nil)
	self := transport.Worker{Name: "w", Address: node.Address()}
	m := &member{Worker: self, State: health.State{Heard: true}, probing: make(chan struct{}, 1)}
	r.members[self.Name] = m
	m.probing <- struct{}{}
	transport.Handle(node, transport.Ping, func(context.Context, transport.Roll) (transport.Presence, error) {
		return transport.Presence{Worker: self}, nil
	})
	// The first call is refused, as a worker of an earlier release refuses all.
	var calls atomic.Int32
	transport.Handle(node, transport.Vigil, func(ctx context.Context, none transport.Empty) (transport.Empty, error) {
		if calls.Add(1) == 1 {
			return none, errors.ErrUnsupported
		}
		<-ctx.Done()
		return none, nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	var vigil sync.WaitGroup
	defer vigil.Wait()
	defer cancel()
	vigil.Go(func() { r.watchConnection(ctx, m) })

	w.eventually("the call is open", func() bool { return calls.Load() == 2 })
	if !r.fleet().Workers[0].Answering() {
		t.Fatal("a worker that refused the call is not counted as answering")
	}
	_ = node.Close()
	w.eventually("the worker is lost", func() bool { return r.fleet().Workers[0].Lost })
}
