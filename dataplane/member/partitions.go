package member

import (
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/eventtime"
)

// sourcePartitions is the partitions of a source as its reader has told of them, by their numbers.
type sourcePartitions map[int]partition

type partition struct {
	name string
	idle bool
}

// rest marks a partition idle. Among very many, as rotation leaves, it forgets those that are.
func (r sourcePartitions) rest(id int) {
	const many = 4096
	if r[id] = (partition{r[id].name, true}); len(r) > many {
		maps.DeleteFunc(r, func(_ int, p partition) bool { return p.idle })
	}
}

// renumbered returns the partitions of another reader under this one's numbers.
// A name stands for the latest that has it. One that this reader lacks can never speak again.
func (r sourcePartitions) renumbered(theirs map[int]eventtime.Partition) map[int]eventtime.Partition {
	named, ours := map[string]int{}, map[int]eventtime.Partition{}
	for id, p := range r {
		named[p.name] = max(named[p.name], id)
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(theirs))) {
		p := theirs[id]
		own, known := named[p.Name]
		if delete(named, p.Name); !known {
			own, p.Idle = -1-len(ours), true
		}
		ours[own] = p
	}
	return ours
}

// brief tells a dial that was made of some saved partitions which of the source's it has to wait for.
func (r sourcePartitions) brief(dial *eventtime.Dial, saved map[int]eventtime.Partition, watermark int64) {
	for id, p := range r {
		if earlier, has := saved[id]; !p.idle {
			dial.Wake(id, p.name)
		} else if has && !earlier.Idle {
			dial.Rest(id, time.Now(), watermark)
		}
	}
}
