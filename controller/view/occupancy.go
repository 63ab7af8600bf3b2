package view

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler/placement"
)

// Placed is a pipeline that holds slots.
type Placed struct {
	Name, Lead string
	Stages     []pipeline.StagePlan
	// Least is the fewest tasks that it can run with.
	Least int
}

// Occupancy is what a topology follows from.
type Occupancy struct {
	// Workers and Tenants are in order of name.
	Workers   []WorkerStatus
	Pipelines []Placed
	Servers   []ServerStatus
	// Outages holds those that have been predicted.
	Outages map[placement.Domain]time.Duration
}

// Domains returns the worker itself, its rack and its zone.
func (w *WorkerStatus) Domains() (worker, rack, zone placement.Domain) {
	return placement.Domain{Level: placement.WorkerLevel, Name: w.Name},
		placement.Domain{Level: placement.RackLevel, Zone: w.Zone, Name: w.Rack},
		placement.Domain{Level: placement.ZoneLevel, Name: w.Zone}
}

// survey is an occupancy with its tasks found by worker.
type survey struct {
	Occupancy
	runs    map[string][]Holding
	tenants map[string]Placed
	free    int
}

// Topology groups the workers, and says what the loss of each group would cost.
func (e Occupancy) Topology() Topology {
	s, topology := newSurvey(e), Topology{Zones: []Zone{}}
	workers := slices.SortedStableFunc(slices.Values(e.Workers), func(a, b WorkerStatus) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Rack, b.Rack))
	})
	for inZone := range runsOf(workers, func(w *WorkerStatus) string { return w.Zone }) {
		_, _, domain := inZone[0].Domains()
		zone := Zone{Name: domain.Name, Loss: s.loss(domain, inZone...)}
		for inRack := range runsOf(inZone, func(w *WorkerStatus) string { return w.Rack }) {
			zone.Racks = append(zone.Racks, s.rack(inRack))
		}
		topology.Zones = append(topology.Zones, zone)
	}
	return topology
}

// runsOf yields each run of workers that have the same key.
func runsOf(workers []WorkerStatus, key func(*WorkerStatus) string) iter.Seq[[]WorkerStatus] {
	return func(yield func([]WorkerStatus) bool) {
		for start, end := 0, 1; end <= len(workers); end++ {
			if end < len(workers) && key(&workers[end]) == key(&workers[start]) {
				continue
			}
			if !yield(workers[start:end]) {
				return
			}
			start = end
		}
	}
}

func newSurvey(e Occupancy) *survey {
	s := &survey{Occupancy: e, runs: map[string][]Holding{}, tenants: map[string]Placed{}}
	for _, tenant := range e.Pipelines {
		tasks := map[string][]string{}
		for _, stage := range tenant.Stages {
			for task, worker := range stage.Workers {
				tasks[worker] = append(tasks[worker], TaskID(stage.Name, task))
			}
		}
		for worker, held := range tasks {
			s.runs[worker] = append(s.runs[worker], Holding{Pipeline: tenant.Name, Tasks: held, Lead: worker == tenant.Lead})
		}
		s.tenants[tenant.Name] = tenant
	}
	for i := range e.Workers {
		s.free += e.Workers[i].free()
	}
	return s
}

func (w *WorkerStatus) free() int {
	if w.State != "ready" {
		return 0
	}
	return max(w.Slots-w.Tasks, 0)
}

func (s *survey) rack(workers []WorkerStatus) Rack {
	_, domain, _ := workers[0].Domains()
	rack := Rack{Name: domain.Name, Loss: s.loss(domain, workers...)}
	for _, worker := range workers {
		own, _, _ := worker.Domains()
		rack.Workers = append(rack.Workers, Host{worker, s.loss(own, worker), append([]Holding{}, s.runs[worker.Name]...)})
	}
	return rack
}

func (s *survey) loss(domain placement.Domain, workers ...WorkerStatus) Loss {
	loss, lost := Loss{FreeSlots: s.free, Room: RoomForAll, NoMajority: s.needsAServerOf(workers)}, map[string]int{}
	for _, worker := range workers {
		loss.FreeSlots -= worker.free()
		for _, holding := range s.runs[worker.Name] {
			loss.Tasks += len(holding.Tasks)
			lost[holding.Pipeline] += len(holding.Tasks)
		}
	}
	loss.Pipelines = append([]string{}, slices.Sorted(maps.Keys(lost))...)
	needed := 0
	for name, tasks := range lost {
		needed += max(s.tenants[name].Least-(pipeline.CountTasks(s.tenants[name].Stages)-tasks), 0)
	}
	switch {
	case needed > loss.FreeSlots:
		loss.Room = RoomLacking
	case loss.Tasks > loss.FreeSlots:
		loss.Room = RoomForFewer
	}
	if loss.Tasks > 0 && loss.Room != RoomLacking && !loss.NoMajority {
		loss.Outage = s.Outages[domain].Round(time.Millisecond).Seconds()
	}
	return loss
}

// needsAServerOf reports whether the servers that run outside the processes of some workers are no majority.
func (s *survey) needsAServerOf(workers []WorkerStatus) bool {
	voters, left := 0, 0
	for _, server := range s.Servers {
		if server.State == "joining" {
			continue
		}
		struck := slices.ContainsFunc(workers, func(w WorkerStatus) bool { return w.Address == server.Address })
		if voters++; server.State != "lost" && !struck {
			left++
		}
	}
	return voters > 0 && 2*left <= voters
}
