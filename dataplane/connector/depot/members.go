package depot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// gateLifetime is how long a gate lets rows pass before it is opened again.
const gateLifetime = 5 * time.Second

var errOtherSpelling = errors.New("its file or directory has rows of another format or header; write to a path of its own")

type member struct {
	routes []route
	held   bool
}

// route is where one write of a member goes.
type route struct {
	lane *lane
	// held takes the rows while the member is held.
	held  *lane
	topic string
}

// entrance returns the lane that takes the rows of a route that is not held.
func (r *route) entrance() *lane {
	if r.lane.behind != nil && time.Since(time.Unix(int64(r.lane.passed), 0)) < gateLifetime {
		return r.lane.behind
	}
	return r.lane
}

// lanes returns those that a route leads through, in the order of its rows: the oldest are in the first.
func (r *route) lanes() (all []*lane) {
	for _, l := range []*lane{r.lane.behind, r.lane, r.held} {
		if l != nil {
			all = append(all, l)
		}
	}
	return all
}

func (d *Depot) routeOf(f frame) *route {
	if m := d.members[f.member]; m != nil && f.write < len(m.routes) {
		return &m.routes[f.write]
	}
	return nil
}

func (d *Depot) post(r *route, f frame) {
	if r.held != nil {
		d.add(r.held, f, r.topic)
	} else if l := r.entrance(); d.resumable() || !l.hasFailed() {
		// Without checkpoints a failure is final, as it is for a pipeline alone.
		d.add(l, f, r.topic)
	}
}

// Put adds a member, or changes where its writes go. A destination of its that has failed is tried again.
func (d *Depot) Put(number uint64, destinations ...Destination) {
	d.lock.Lock()
	defer d.lock.Unlock()
	m := &member{routes: make([]route, len(destinations))}
	earlier := d.members[number]
	if earlier != nil {
		d.leave(number, earlier) // First, so that it does not stand in its own way at a file that has no rows yet.
	}
	for i, to := range destinations {
		m.routes[i] = route{lane: d.claim(number, to), topic: to.Topic}
	}
	if d.members[number] = m; earlier != nil && earlier.held {
		d.hold(number, m)
	}
}

// claim returns the lane of a destination, with one more user.
func (d *Depot) claim(number uint64, to Destination) *lane {
	l := d.lanes[to.Key]
	if l != nil && l.Spelling != to.Spelling && (l.users > 0 && l.Exclusive || l.has(isContinued) || len(l.pieces) > 0) {
		return d.claim(number, Destination{
			Kind: &Kind{Spelling: to.Spelling, Messages: to.Messages}, Key: to.Key + " " + to.Spelling,
			Open: func(context.Context, Opening) (connector.Sink, error) { return nil, errOtherSpelling },
		})
	}
	if l == nil {
		l = new(lane)
		d.lanes[to.Key] = l
	}
	if to.Behind != nil {
		l.behind = d.claim(number, *to.Behind)
	}
	if d.use(l, number, 1); l.users == 1 {
		l.Destination, l.Topic, l.Behind, l.marks = to, "", nil, l.marks&^isLeaving
	}
	d.retry(l)
	return l
}

// use gives a lane one more user, or one less.
func (d *Depot) use(l *lane, number uint64, more int32) {
	if l.users, l.owner = l.users+more, l.owner^number; l.users == 0 {
		d.orphans.add(l)
	}
	if l.fault != nil {
		d.sick.members = nil
	}
}

// leave ends a member's use of its lanes.
func (d *Depot) leave(number uint64, m *member) {
	for i := range m.routes {
		for _, l := range m.routes[i].lanes() {
			d.use(l, number, -1)
		}
	}
}

// Remove takes a member out. The rows that it has written still arrive, unless
// they are held or wait for a sick destination that no other member has.
func (d *Depot) Remove(number uint64) {
	d.lock.Lock()
	defer d.lock.Unlock()
	d.remove(number)
}

func (d *Depot) remove(number uint64) {
	if m := d.members[number]; m != nil {
		d.leave(number, m)
		delete(d.members, number)
	}
}

// Knows reports whether a destination has a lane, from a member or from the checkpoint.
func (d *Depot) Knows(key string) bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	return d.lanes[key] != nil
}

// Hold keeps back what a member writes from now on, or lets it go, and then also tries its failed destinations again.
func (d *Depot) Hold(number uint64, held bool) {
	d.lock.Lock()
	defer d.lock.Unlock()
	switch m := d.members[number]; {
	case m == nil || held && m.held:
	case held:
		d.hold(number, m)
	default:
		m.held = false
		for i := range m.routes {
			r := &m.routes[i]
			if r.held != nil {
				d.moveRows(r.held, r.entrance())
				d.use(r.held, number, -1)
			}
			r.held = nil
			for _, l := range r.lanes() {
				d.retry(l)
			}
		}
	}
}

func (d *Depot) hold(number uint64, m *member) {
	m.held = true
	for i := range m.routes {
		to := m.routes[i].lane
		m.routes[i].held = d.claim(number, Destination{
			Kind: &Kind{Spelling: to.Spelling, Messages: to.Messages}, Key: fmt.Sprint("held ", number, " ", i, " ", to.Spelling),
		})
	}
}
