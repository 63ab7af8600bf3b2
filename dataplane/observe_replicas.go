package dataplane

import (
	"math/bits"

	"github.com/tsalps/tsalps/pipeline"
)

// takersMemory is how many sampled records make a generation: enough for a key that is split to meet each of its tasks.
const takersMemory = 4096

// takers is the tasks that a key's records have gone to of late: in this generation and in the one before.
type takers struct {
	now, before [pipeline.MaxParallelism / 64]uint64
}

func (t *takers) add(seat uint16) { t.now[seat/64] |= 1 << (seat % 64) }

func (t *takers) age() { *t = takers{before: t.now} }

func (t *takers) count() (tasks int) {
	for i := range t.now {
		tasks += bits.OnesCount64(t.now[i] | t.before[i])
	}
	return tasks
}
