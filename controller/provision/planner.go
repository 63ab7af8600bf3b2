package provision

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// guessedSlots is the size of a machine until one has been seen.
const guessedSlots = 4

// planner turns what it is shown into orders. The same sights always give the same orders.
type planner struct {
	terms    Terms
	arrivals arrivals
	patience patience
	usual    Member
	// serving counts the machines that were not spare at the last step, and wanted those that were wanted.
	serving, wanted int
	frozen          bool
}

// orders brings the machines one step nearer to what is wanted. Release names machines, and the other lists members.
type orders struct {
	// grow is the number of machines to have, if that is more than there are.
	grow                           int
	recall, drain, release, forget []string
}

func newPlanner(terms Terms) *planner {
	return &planner{terms: terms, arrivals: arrivals{startup: terms.Startup}}
}

// step takes a nil group if there is no provisioner.
func (p *planner) step(now time.Time, survey Survey, group *Group) (Report, orders) {
	pool := p.poolOf(survey.Members, group)
	stalled := p.arrivals.look(now, pool)
	pool.rank()
	w := p.want(now, pool, survey)
	if stalled != "" && w.machines > len(pool.seats) {
		w.machines = len(pool.seats)
	}
	p.arrivals.await(now, w.machines, p.wanted)
	p.wanted = w.machines

	report := Report{Count: p.members(pool, w.machines), Reason: w.reason, Problem: stalled, Startup: p.arrivals.startup.Seconds()}
	if group == nil || p.frozen {
		return report, orders{recall: named(pool.seats, Spare), forget: pool.gone}
	}
	if stalled == "" {
		present := pool.count(func(s *seat) bool { return s.member.State == Ready || s.overdue })
		report.Reserve = max(p.terms.Max-present, 0) * cmp.Or(p.usual.Slots, guessedSlots)
	}
	return report, pool.ordersFor(w.machines)
}

// members returns how many are wanted with so many machines. One that has been away for too long is not among them.
func (p *planner) members(pool *pool, machines int) int {
	working := machines
	for _, s := range pool.seats[:min(machines, len(pool.seats))] {
		if s.joined && s.overdue && working > p.terms.Min {
			working--
		}
	}
	return len(pool.others) + working
}

func (p *planner) poolOf(members []Member, group *Group) *pool {
	if group == nil {
		group = new(unprovisioned(members))
	}
	pool := newPool(*group, members)
	// The newest machine is the likeliest to have the settings of the next.
	for _, s := range pool.seats {
		if s.joined {
			p.usual = s.member
		}
	}
	pool.usual = p.usual
	return pool
}

// want is that of the pool, steadied.
func (p *planner) want(now time.Time, pool *pool, survey Survey) want {
	// Whoever added a machine, this planner or an earlier one or a person, it gets its time.
	serving := pool.count(func(s *seat) bool { return s.member.State != Spare })
	if serving > p.serving {
		p.patience.note(now, serving)
	}
	wasFrozen := p.frozen
	if p.serving, p.frozen = serving, survey.Frozen != ""; p.frozen {
		w := want{len(pool.seats), survey.Frozen}
		if wasFrozen {
			w.machines = p.wanted
		}
		p.patience.note(now, w.machines)
		return w
	}
	w, startup := pool.want(survey.Need, p.terms), p.arrivals.startup
	p.patience.note(now, w.machines)
	// Patience keeps machines and adds none. It may have seen more than were asked for, as during a rollout.
	if granted := min(p.patience.grant(now, startup), len(pool.seats)); granted > w.machines {
		price := p.patience.price(startup).Round(time.Second)
		return want{granted, fmt.Sprintf("%d would do, as %s; one goes when it has been spare for %v",
			p.members(pool, w.machines), w.reason, price)}
	}
	return w
}

// ordersFor keeps the first so many machines.
func (p *pool) ordersFor(machines int) orders {
	kept := min(machines, len(p.seats))
	o := orders{recall: named(p.seats[:kept], Spare), forget: p.gone}
	if machines > kept {
		o.grow = machines
	}
	// The room that is counted on must be there before a member that works makes way.
	awaiting := slices.ContainsFunc(p.seats[:kept], func(s seat) bool { return s.absent() && !s.overdue })
	blocked := false
	for _, s := range slices.Backward(p.seats[kept:]) {
		switch {
		case s.member.State == Ready && awaiting:
		case s.removable() && !blocked:
			o.release = append(o.release, s.Name)
			continue
		case s.member.State == Ready:
			o.drain = append(o.drain, s.member.Name)
		}
		blocked = p.ordered
	}
	return o
}

// named returns the members of seats that are in a state.
func named(seats []seat, state State) (names []string) {
	for _, s := range seats {
		if s.member.State == state {
			names = append(names, s.member.Name)
		}
	}
	return names
}
