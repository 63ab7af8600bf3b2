package fleet

import (
	"maps"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// Bookings sums up what the pipelines of the log hold of the workers, and what they wait for.
type Bookings struct {
	// booked counts the tasks of live attempts by worker, but for those that are idle. needed counts the attempts by worker.
	booked, idle, needed map[string]int
	// active has the names of the pipelines that take slots, or may be about to.
	active map[string]bool
	// atStake is what would have to start again if a process were lost. What waits already is under the zero one.
	atStake map[incarnation]Claim
}

// incarnation is one process of a worker.
type incarnation struct {
	worker string
	number uint64
}

// Claim is some slots, and how many pipelines they are for.
type Claim struct{ Slots, Pipelines int }

// NewBookings returns those of a cluster with no pipelines.
func NewBookings() Bookings {
	return Bookings{
		booked: map[string]int{}, idle: map[string]int{}, needed: map[string]int{}, active: map[string]bool{},
		atStake: map[incarnation]Claim{},
	}
}

// Change moves the slots that a pipeline held before a change to those that it holds after.
func (b *Bookings) Change(before, after *raftstore.Pipeline) {
	b.count(before, -1)
	b.count(after, 1)
	resting := after.Idle || after.Wanted == raftstore.WantDeleted ||
		!after.Live() && (after.Phase == raftstore.Stopped || after.Phase == raftstore.Finished)
	if b.active[after.Definition.Name] = true; resting {
		delete(b.active, after.Definition.Name)
	}
}

// Of returns what is booked on a worker, as the fields of a Worker have it.
func (b *Bookings) Of(worker string) (tasks, idle int, needed bool) {
	return b.booked[worker], b.idle[worker], b.needed[worker] > 0
}

// Active returns the names of the pipelines that take slots, or may be about to, in order.
func (b *Bookings) Active() []string { return slices.Sorted(maps.Keys(b.active)) }

func (b *Bookings) count(record *raftstore.Pipeline, sign int) {
	counts := b.booked
	if record.Idle {
		counts = b.idle
	}
	for worker, tasks := range Holdings(*record) {
		counts[worker] += sign * tasks
	}
	for worker := range record.Crew {
		b.needed[worker] += sign
	}
	for process, slots := range stakes(record) {
		sum := Claim{b.atStake[process].Slots + sign*slots, b.atStake[process].Pipelines + sign}
		if b.atStake[process] = sum; sum.Pipelines == 0 {
			delete(b.atStake, process)
		}
	}
}

// stakes returns a pipeline's slots in Bookings.atStake.
func stakes(record *raftstore.Pipeline) map[incarnation]int {
	slots := map[incarnation]int{}
	switch {
	case record.Idle || record.OnFlink():
	case record.Live():
		for name, tasks := range Holdings(*record) {
			slots[incarnation{name, record.Crew[name]}] = tasks
		}
	case record.Phase == raftstore.Pending, record.Phase == raftstore.Recovering:
		slots[incarnation{}] = pipeline.CountTasks(record.Plan.Stages)
	}
	return slots
}

// Claims returns what all pipelines but one lack. One that has lost two workers counts as two.
func (b *Bookings) Claims(workers Fleet, but *raftstore.Pipeline) (all Claim) {
	own := stakes(but)
	for process, stake := range b.atStake {
		if worker, found := workers.Find(process.worker); !found || worker.Lost || worker.Incarnation != process.number {
			all.Slots += stake.Slots - own[process]
			all.Pipelines += stake.Pipelines - min(own[process], 1)
		}
	}
	return all
}
