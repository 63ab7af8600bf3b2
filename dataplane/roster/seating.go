package roster

import (
	"maps"
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// Seating is a stage's part of a roster.
type Seating struct {
	// Version changes when senders have to route differently.
	Version      uint64
	Seats        []Seat
	Partitioning pipeline.Partitioning
	// Owners gives the seat that each key group is routed to, and Holding the task that has its state.
	Owners  partitioner.Owners
	Holding *Holding
	// Retired tasks get nothing new, but may have mail, state or a journal left.
	Retired []Seat
}

// Seat is a task and its worker.
type Seat struct {
	Task   TaskID
	Worker string
}

// Everyone returns the seats of all tasks, retired ones too.
func (s *Seating) Everyone() []Seat { return slices.Concat(s.Seats, s.Retired) }

// Next returns the seating under a plan that names a worker for each task. A task stays as long as its place and
// worker do, and newTask names the others. The state stays where it is, which holding says, unless this is the zero Seating.
func (s *Seating) Next(plan pipeline.StagePlan, holding *Holding, newTask func() TaskID) Seating {
	next := Seating{Version: s.Version, Partitioning: plan.Partitioning, Holding: holding}
	for place, worker := range plan.Workers {
		if place < len(s.Seats) && s.Seats[place].Worker == worker {
			next.Seats = append(next.Seats, s.Seats[place])
		} else {
			next.Seats = append(next.Seats, Seat{Task: newTask(), Worker: worker})
		}
	}
	next.Retired = slices.DeleteFunc(s.Everyone(), func(seat Seat) bool { return slices.Contains(next.Seats, seat) })
	keyed := plan.Partitioning == pipeline.Hash || plan.Partitioning == pipeline.TSA
	if keyed {
		next.Owners = slices.Clone(partitioner.OwnersOf(plan))
	}
	if slices.Equal(next.Seats, s.Seats) && slices.Equal(next.Owners, s.Owners) && next.Partitioning == s.Partitioning {
		return next
	}
	if next.Version++; keyed && s.Version == 0 {
		next.Holding = firstHolding(&next)
	}
	return next
}

// Distances returns how far each task is from a worker.
func (s *Seating) Distances(from string, workers map[string]transport.Worker) []partitioner.Distance {
	distances, here := make([]partitioner.Distance, len(s.Seats)), workers[from]
	for i, seat := range s.Seats {
		switch there := workers[seat.Worker]; {
		case seat.Worker == from:
			distances[i] = partitioner.SameWorker
		case here.Rack != "" && here.Rack == there.Rack && here.Zone == there.Zone:
			distances[i] = partitioner.SameRack
		default:
			distances[i] = partitioner.Far
		}
	}
	return distances
}

// EvenWith reports whether two stages are spread evenly over the same workers.
func (s *Seating) EvenWith(other *Seating) bool {
	counts := map[string][2]int{}
	for side, seats := range [][]Seat{s.Seats, other.Seats} {
		for _, seat := range seats {
			count := counts[seat.Worker]
			count[side]++
			counts[seat.Worker] = count
		}
	}
	return len(slices.Compact(slices.Collect(maps.Values(counts)))) == 1
}
