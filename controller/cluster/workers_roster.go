package cluster

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
	"github.com/tsalps/tsalps/transport/roll"
)

// gatheringTime is how long a new leader that has not heard most workers waits for them before it places anything.
const gatheringTime = 3 * time.Second

// roster is the leader's knowledge of the workers.
type roster struct {
	leader *leader
	began  time.Time
	// losses is raised when a worker is lost or replaced.
	losses signal

	roll *roll.Book

	mutex    sync.Mutex
	members  map[string]*member
	bookings fleet.Bookings
	// joins counts the times that a worker has come, or come back.
	joins uint64
	// current is the fleet, or nil if it has changed since it was last asked for.
	current *fleet.Fleet
}

// member is one process of a worker. The roster's mutex guards all between Worker and dismiss.
type member struct {
	transport.Worker
	draining, spare bool
	health.State
	link    health.Link
	dismiss context.CancelFunc
	// heard is the index of the last roll that it has acknowledged.
	heard atomic.Uint64
	// probing holds a token while no probe is under way. That guards answered: when the last that it answered was sent.
	probing  chan struct{}
	answered time.Time
}

func newRoster(l *leader, index uint64, records []raftstore.Pipeline) *roster {
	r := &roster{
		leader: l, began: time.Now(), roll: roll.NewBook(index, rollEntries(records)), members: map[string]*member{},
		bookings: fleet.NewBookings(),
	}
	for _, record := range records {
		r.book(raftstore.Pipeline{}, record)
	}
	return r
}

// admit puts a worker on the roster, in the place of any earlier process of that name.
func (r *roster) admit(worker raftstore.Worker, h health.State) {
	ctx, dismiss := context.WithCancel(r.leader.term)
	m := &member{Worker: worker.Worker, draining: worker.Draining, spare: worker.Spare, State: h, dismiss: dismiss}
	m.probing = make(chan struct{}, 1)
	m.probing <- struct{}{}
	r.mutex.Lock()
	earlier := r.members[m.Name]
	r.members[m.Name], r.current = m, nil
	if h.Heard {
		r.joins++
	}
	r.mutex.Unlock()
	if earlier != nil {
		earlier.dismiss()
		r.losses.raise()
	}
	r.leader.spawn(func() { r.beat(ctx, m) })
	r.leader.spawn(func() { r.watchConnection(ctx, m) })
	r.leader.wakeAll()
}

func (r *roster) remove(name string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.members[name].dismiss()
	delete(r.members, name)
	r.current = nil
}

// setDrain starts a drain, or calls it off, which is as good as a join.
func (r *roster) setDrain(worker raftstore.Worker) {
	r.mutex.Lock()
	m := r.members[worker.Name]
	if m.draining, m.spare, r.current = worker.Draining, worker.Spare, nil; !m.draining {
		r.joins++
	}
	r.mutex.Unlock()
	r.leader.wakeAll()
}

// judge changes a member's health. verdict runs under the mutex.
func (r *roster) judge(m *member, verdict func(health.State) health.State) {
	r.mutex.Lock()
	before := m.State
	after := verdict(before)
	m.State, r.current = after, nil
	changed := before.Lost != after.Lost && r.members[m.Name] == m
	_, _, needed := r.bookings.Of(m.Name)
	drained := m.draining && !needed
	if changed && !after.Lost {
		r.joins++
	}
	r.mutex.Unlock()
	switch {
	case !changed:
		return
	case after.Lost && drained:
		r.leader.log.Info("a drained worker has ended", "worker", m.Name)
		r.losses.raise()
	case after.Lost:
		r.leader.log.Warn("a worker is lost", "worker", m.Name)
		r.losses.raise()
	default:
		r.leader.log.Info("a worker is back", "worker", m.Name)
	}
	r.leader.wakeAll()
}

// healths needs the mutex.
func (r *roster) healths() []health.State {
	all := make([]health.State, 0, len(r.members))
	for _, m := range r.members {
		all = append(all, m.State)
	}
	return all
}

// gathering reports whether placing should wait for more workers, lest all work land on the first to come.
func (r *roster) gathering() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return time.Since(r.began) < gatheringTime && health.MostAreUnheard(r.healths())
}

// pick returns the named members, or with no names all that are not lost.
func (r *roster) pick(names []string) []*member {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.DeleteFunc(inOrder(r.members), func(m *member) bool {
		return len(names) == 0 && m.Lost || len(names) > 0 && !slices.Contains(names, m.Name)
	})
}

// book moves the slots that a pipeline held before a change to those that it holds after.
func (r *roster) book(before, after raftstore.Pipeline) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.current = nil
	r.bookings.Change(&before, &after)
}

// claims returns what the pipelines lack that are about to start, but for the one of a name.
func (r *roster) claims(but string) fleet.Claim {
	workers := r.fleet()
	own, _ := r.leader.store.Pipeline(but)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.bookings.Claims(workers, &own)
}

// activeNames returns those of the pipelines that take slots, or may be about to, in order.
func (r *roster) activeNames() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.bookings.Active()
}

// fleet returns the workers as they stand.
func (r *roster) fleet() fleet.Fleet {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.current != nil {
		return *r.current
	}
	f := fleet.Fleet{Joins: r.joins, Workers: make([]fleet.Worker, 0, len(r.members))}
	for _, m := range inOrder(r.members) {
		worker := fleet.Worker{Worker: m.Worker, State: m.State, Draining: m.draining, Spare: m.spare, Delay: m.link.Delay()}
		worker.Tasks, worker.Idle, worker.Needed = r.bookings.Of(m.Name)
		f.Workers = append(f.Workers, worker)
	}
	r.current = new(f)
	return f
}
