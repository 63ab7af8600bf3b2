package keysample

import (
	"math/bits"

	"github.com/tsalps/tsalps/pipeline"
)

// replicasMemory is how many sampled records make a generation: enough for a key that is split to meet each of its tasks.
const replicasMemory = 4096

// replicas is the tasks that a key's records have gone to of late: in this generation and in the one before.
type replicas struct {
	now, before [pipeline.MaxParallelism / 64]uint64
}

func (r *replicas) add(seat uint16) { r.now[seat/64] |= 1 << (seat % 64) }

func (r *replicas) age() { *r = replicas{before: r.now} }

func (r *replicas) count() (tasks int) {
	for i := range r.now {
		tasks += bits.OnesCount64(r.now[i] | r.before[i])
	}
	return tasks
}
