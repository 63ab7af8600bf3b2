package cluster

import (
	"fmt"
	"testing"
)

func TestAHeartbeatEndsTheRestOfAPipelineThatIsBehind(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 2)
	w.load(10)
	w.run(1)
	// These wait for slots, and only make the cluster a large one.
	for i := range 10 {
		must(w.apply(submit(counting(fmt.Sprint("q", i), "count", "a"))))(t)
	}
	pace := &w.leader().leader.Load().reconcilerOf(w.record()).pace
	resting := func() bool {
		pace.mutex.Lock()
		defer pace.mutex.Unlock()
		return pace.resting
	}
	w.eventually("p rests", resting)
	w.workers["w1"].set(func(s *script) { s.backlog = 1_000_000 })
	w.eventually("p no longer rests", func() bool { return !resting() })
}
