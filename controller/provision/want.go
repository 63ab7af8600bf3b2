package provision

import (
	"fmt"
	"math"
	"sort"

	"github.com/tsalps/tsalps/pipeline/plural"
)

// MostMachines bounds every count, whatever the measurements say.
const MostMachines = 10_000

// want is a number of machines, with the reason for it.
type want struct {
	machines int
	reason   string
}

// atLeast raises w. Of equal counts, the first keeps its reason.
func (w *want) atLeast(machines int, format string, arguments ...any) {
	if machines > w.machines || w.reason == "" {
		*w = want{machines, fmt.Sprintf(format, arguments...)}
	}
}

// want returns how many machines the need calls for at this moment.
func (p *pool) want(need Need, terms Terms) (w want) {
	w.atLeast(p.fewest(float64(need.Slots), slotsOf), "the pipelines need %s", plural.Count(need.Slots, "slot"))
	if !terms.SharedCores {
		w.atLeast(p.fewest(need.Cores, coresOf), "the pipelines need %s", plural.Count(int(math.Ceil(need.Cores)), "core"))
	}
	if need.Survives {
		w.atLeast(p.fewest(float64(need.Slots+max(p.usual.Slots, 1)), slotsOf), "a recovery goal needs room for the loss of a worker")
	}
	const spread = "no one worker, rack or zone may hold most of a stage"
	if need.Apart > 0 {
		w.atLeast(p.fewest(2, one), spread)
	}
	for _, domain := range []func(Member) string{rackOf, zoneOf} {
		kept := min(need.Apart, p.outside(len(p.seats), domain))
		w.atLeast(sort.Search(len(p.seats), func(machines int) bool { return p.outside(machines, domain) >= kept }), spread)
	}
	w.atLeast(min(p.fewest(float64(need.Dealt), one), len(p.seats)), "a pipeline asks to be spread")
	if trials := need.Trials; trials != (Trials{}) {
		inUse := p.count(func(s *seat) bool { return s.member.InUse })
		w.atLeast(max(w.machines, inUse)+max(more(float64(trials.Slots), p.usual.Slots), trials.Members), "trials need room")
	}
	if w.atLeast(terms.Min, "that is the minimum"); w.machines > terms.Max {
		w = want{terms.Max, "that is the maximum, though " + w.reason}
	}

	// Not even the maximum takes a machine from under tasks that have nowhere to go.
	tasks := 0
	for _, member := range p.others {
		tasks += member.Tasks
	}
	for i := range p.seats {
		s := &p.seats[i]
		if tasks += s.member.Tasks; s.held() != "" {
			w.atLeast(i+1, "%s %s", s.Name, s.held())
		}
	}
	w.atLeast(min(p.fewest(float64(tasks), slotsOf), len(p.seats)), "the tasks that run do not fit on fewer")
	return w
}

func slotsOf(m Member) int   { return m.Slots }
func coresOf(m Member) int   { return m.Cores }
func one(Member) int         { return 1 }
func zoneOf(m Member) string { return m.Zone }

// rackOf takes a member with no rack for a rack of its own, as placement does.
func rackOf(m Member) string {
	if m.Rack == "" {
		return m.Name
	}
	return m.Zone + "/" + m.Rack
}

// fewest returns how many machines, in order, bring a measure of all members up to amount.
func (p *pool) fewest(amount float64, measure func(Member) int) (machines int) {
	for _, member := range p.others {
		amount -= float64(measure(member))
	}
	for ; amount > 0 && machines < len(p.seats); machines++ {
		switch s := &p.seats[machines]; {
		case s.overdue:
		case s.joined:
			amount -= float64(measure(s.member))
		case measure(p.usual) == 0:
			return machines + 1 // It will tell what a machine brings.
		default:
			amount -= float64(measure(p.usual))
		}
	}
	return machines + more(amount, measure(p.usual))
}

// more returns how many new machines bring amount. If their size is unknown, one is enough to learn it.
func more(amount float64, each int) int {
	switch {
	case amount <= 0:
		return 0
	case each == 0:
		return 1
	default:
		return int(math.Ceil(min(amount/float64(each), MostMachines)))
	}
}

// outside returns the slots that lie outside the largest domain, if so many machines are kept.
func (p *pool) outside(machines int, domain func(Member) string) int {
	total, largest, slots := 0, 0, map[string]int{}
	add := func(member Member) {
		slots[domain(member)] += member.Slots
		total, largest = total+member.Slots, max(largest, slots[domain(member)])
	}
	for _, member := range p.others {
		add(member)
	}
	for _, s := range p.seats[:machines] {
		if !s.absent() {
			add(s.member)
		}
	}
	return total - largest
}
