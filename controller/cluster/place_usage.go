package cluster

import (
	"maps"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/raftstore"
)

// coreUsage is how many cores of each worker the pipelines were last found to use. It is summed up at most once
// between two observations, so that to place many pipelines does not take a walk over all of them for each.
type coreUsage struct {
	sync.Mutex
	at time.Time
	// total is by worker, and own by the id of a pipeline and then by worker.
	total map[string]float64
	own   map[string]map[string]float64
}

// busyCores returns how many cores of each worker the pipelines use, but for the one with an id.
func (l *leader) busyCores(but string) map[string]float64 {
	u := &l.usage
	u.Lock()
	defer u.Unlock()
	if time.Since(u.at) > controller.Interval {
		u.total, u.own = map[string]float64{}, map[string]map[string]float64{}
		l.eachActive(func(record raftstore.Pipeline) {
			if record.Live() {
				u.own[record.ID] = l.reconcilerOf(record).seen.cores()
			}
			for worker, cores := range u.own[record.ID] {
				u.total[worker] += cores
			}
		})
		u.at = time.Now()
	}
	busy := maps.Clone(u.total)
	for worker, cores := range u.own[but] {
		busy[worker] -= cores
	}
	return busy
}
