package cluster

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// bookings sums up what the pipelines of the log hold of the workers, and what they wait for.
type bookings struct {
	// booked counts the tasks of live attempts by worker, but for those that are idle. needed counts the attempts by worker.
	booked, idle, needed map[string]int
	// active has the names of the pipelines that take slots, or may be about to.
	active map[string]bool
	// atStake is what would have to start again if a process were lost. What waits already is under the zero one.
	atStake map[incarnation]claim
}

// incarnation is one process of a worker.
type incarnation struct {
	worker string
	number uint64
}

// claim is some slots, and how many pipelines they are for.
type claim struct{ slots, pipelines int }

func newBookings() bookings {
	return bookings{
		booked: map[string]int{}, idle: map[string]int{}, needed: map[string]int{}, active: map[string]bool{},
		atStake: map[incarnation]claim{},
	}
}

func (b *bookings) change(before, after *raftstore.Pipeline) {
	b.count(before, -1)
	b.count(after, 1)
	resting := after.Idle || after.Wanted == raftstore.WantDeleted ||
		!after.Live() && (after.Phase == raftstore.Stopped || after.Phase == raftstore.Finished)
	if b.active[after.Definition.Name] = true; resting {
		delete(b.active, after.Definition.Name)
	}
}

func (b *bookings) count(record *raftstore.Pipeline, sign int) {
	counts := b.booked
	if record.Idle {
		counts = b.idle
	}
	for worker, tasks := range holdings(*record) {
		counts[worker] += sign * tasks
	}
	for worker := range record.Crew {
		b.needed[worker] += sign
	}
	for process, slots := range stakes(record) {
		sum := claim{b.atStake[process].slots + sign*slots, b.atStake[process].pipelines + sign}
		if b.atStake[process] = sum; sum.pipelines == 0 {
			delete(b.atStake, process)
		}
	}
}

// stakes returns a pipeline's slots in bookings.atStake.
func stakes(record *raftstore.Pipeline) map[incarnation]int {
	slots := map[incarnation]int{}
	switch {
	case record.Idle || record.OnFlink():
	case record.Live():
		for name, tasks := range holdings(*record) {
			slots[incarnation{name, record.Crew[name]}] = tasks
		}
	case record.Phase == raftstore.Pending, record.Phase == raftstore.Recovering:
		slots[incarnation{}] = pipeline.CountTasks(record.Plan.Stages)
	}
	return slots
}

// claims returns what all pipelines but one lack. One that has lost two workers counts as two.
func (b *bookings) claims(workers fleet, but *raftstore.Pipeline) (all claim) {
	own := stakes(but)
	for process, stake := range b.atStake {
		if worker, found := workers.find(process.worker); !found || worker.Lost || worker.Incarnation != process.number {
			all.slots += stake.slots - own[process]
			all.pipelines += stake.pipelines - min(own[process], 1)
		}
	}
	return all
}
