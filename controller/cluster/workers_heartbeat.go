package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/transport"
)

// probeTimeout is how long a decision waits for a worker that does not answer at once.
const probeTimeout = 150 * time.Millisecond

// beat pings a worker for as long as it is on the roster.
func (r *roster) beat(ctx context.Context, m *member) {
	own := m.Address == r.leader.store.Self().Address // The leader's own worker can only be slow.
	for ctx.Err() == nil {
		waiting, cancel := context.WithTimeout(ctx, health.Timeout)
		if r.ping(waiting, m) {
			_ = r.leader.threads.Sleep(ctx, controller.UntilTick(health.Interval))
		} else if r.leader.threads.Receive(waiting, nil); ctx.Err() == nil && !own {
			r.judge(m, func(h health.State) health.State { return h.Missed(health.MostAreSilent(r.healths())) })
		}
		cancel()
	}
}

// ping reports whether it learnt anything: that the worker lives, or that its process is gone.
func (r *roster) ping(ctx context.Context, m *member) bool {
	sent := time.Now()
	presence, err := r.leader.calls.ping(ctx, m.Address, r.rollFor(m))
	if errors.Is(err, transport.ErrGone) {
		// The connection may have been reset under a process that lives. The second call dials afresh.
		presence, err = r.leader.calls.ping(ctx, m.Address, r.rollFor(m))
	}
	switch {
	case err == nil && presence.Worker.Name == m.Name && presence.Worker.Incarnation == m.Incarnation:
		roundTrip := time.Since(sent)
		r.judge(m, func(health.State) health.State {
			m.link.Observe(roundTrip)
			return health.State{Heard: true, Watches: presence.Watches}
		})
		m.heard.Store(presence.Heard)
		r.leader.alert(&presence)
	case err == nil:
		r.judge(m, health.State.Gone)
		// Another process has the address. Only one of an earlier release says who it is, and while pinged would never register.
		_, _ = r.leader.enlist(r.leader.term, presence.Worker)
	case errors.Is(err, transport.ErrGone), errors.Is(err, transport.ErrOtherCluster):
		r.judge(m, health.State.Gone)
	default:
		return false
	}
	return true
}

// probe pings the named workers now, or with no names all that are not lost. It tells which stayed silent.
func (r *roster) probe(ctx context.Context, names ...string) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	members := r.pick(names)
	answered, done := make([]bool, len(members)), make(chan struct{}, len(members))
	for i, m := range members {
		r.leader.threads.Go(func() {
			answered[i] = r.pingShared(ctx, m)
			done <- struct{}{}
		})
	}
	for range members {
		r.leader.threads.Receive(context.WithoutCancel(ctx), done)
	}
	silent := map[string]bool{}
	for i, m := range members {
		silent[m.Name] = !answered[i]
	}
	return silent
}

// pingShared is ping, but that those who ask at the same time share one. It is sent after each of them has asked.
func (r *roster) pingShared(ctx context.Context, m *member) bool {
	asked := time.Now()
	if !r.leader.threads.Receive(ctx, m.probing) {
		return false
	}
	defer func() { m.probing <- struct{}{} }()
	if m.answered.Before(asked) {
		if sent := time.Now(); r.ping(ctx, m) {
			m.answered = sent
		}
	}
	return !m.answered.Before(asked)
}

// rollFor returns the heartbeat for a worker.
func (r *roster) rollFor(m *member) transport.Roll {
	heartbeat := r.roll.Since(m.heard.Load())
	heartbeat.Cluster, heartbeat.Incarnation, heartbeat.Servers = r.leader.store.Cluster(), m.Incarnation, r.leader.store.Addresses()
	return heartbeat
}

// heardBy returns the index of the last roll that a worker has acknowledged, or 0.
func (r *roster) heardBy(name string) uint64 {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if m := r.members[name]; m != nil {
		return m.heard.Load()
	}
	return 0
}

// watchConnection has a worker pinged the moment that its connection breaks.
// The next heartbeat would add a random wait to each recovery.
func (r *roster) watchConnection(ctx context.Context, m *member) {
	for ctx.Err() == nil {
		if _, err := r.leader.calls.vigil(ctx, m.Address, transport.Empty{}); errors.Is(err, transport.ErrGone) {
			r.probe(ctx, m.Name)
		}
		_ = r.leader.threads.Sleep(ctx, health.Timeout)
	}
}
