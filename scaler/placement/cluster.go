package placement

import (
	"cmp"
	"slices"
)

// nowhere is the worker of a task that has none.
const nowhere = -1

// The levels of the cluster's tree, as positions in arrays.
const (
	atWorker = iota
	atRack
	atZone
	levels
)

// cluster is the workers that can take tasks, as a tree of failure domains.
type cluster struct {
	hosts  []host
	byName map[string]int
	// domains[atWorker] matches hosts.
	domains [levels][]domain
	slots   int
}

// host is a worker with its defaults and overrides applied.
type host struct {
	Worker
	cores, delay float64
	// in gives its domain at each level.
	in [levels]int
}

type domain struct {
	Domain
	hosts []int
}

// newCluster orders the workers by name, so that the order in which they are given does not matter.
func newCluster(workers []Worker, costs Costs) *cluster {
	c := &cluster{byName: make(map[string]int, len(workers))}
	positions := make(map[Domain]int)
	for _, worker := range slices.SortedFunc(slices.Values(workers), func(a, b Worker) int { return cmp.Compare(a.Name, b.Name) }) {
		if worker.Draining || worker.Slots <= 0 {
			continue
		}
		given := costs.workers[worker.Name]
		worker.Speed = cmp.Or(given.speed, worker.Speed, 1)
		h := host{Worker: worker, cores: float64(cmp.Or(worker.Cores, worker.Slots)), delay: worker.Delay.Seconds()}
		if given.delay != nil {
			h.delay = *given.delay
		}
		for level, name := range worker.domains() {
			if _, known := positions[name]; !known || name.Level == WorkerLevel {
				positions[name] = len(c.domains[level])
				c.domains[level] = append(c.domains[level], domain{Domain: name})
			}
			h.in[level] = positions[name]
			members := &c.domains[level][h.in[level]].hosts
			*members = append(*members, len(c.hosts))
		}
		c.byName[worker.Name] = len(c.hosts)
		c.hosts = append(c.hosts, h)
		c.slots += worker.Slots
	}
	return c
}

// domains names the domain of w at each level.
func (w Worker) domains() [levels]Domain {
	own := Domain{Level: WorkerLevel, Name: w.Name}
	rack := Domain{Level: RackLevel, Zone: w.Zone, Name: w.Rack}
	if w.Rack == "" {
		rack = own
	}
	return [levels]Domain{own, rack, {Level: ZoneLevel, Name: w.Zone}}
}

func (c *cluster) find(name string) int {
	if w, known := c.byName[name]; known {
		return w
	}
	return nowhere
}
