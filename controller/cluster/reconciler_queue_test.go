package cluster

import (
	"fmt"
	"strings"
	"testing"
)

func TestAStartInACrowdDoesNotWaitBehindThePipelinesThatRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 64)
	start := func(name string) {
		lone := counting(name, "count", "a")
		lone.Text = strings.Replace(lone.Text, "steps:", "share: false\nsteps:", 1)
		must(w.apply(submit(lone)))(t)
		w.eventually(name+" runs", func() bool {
			record, _ := w.leader().store.Pipeline(name)
			return record.Steady()
		})
	}
	for i := range fewPipelines {
		start(fmt.Sprint("early-", i))
	}
	for range mostTurns {
		w.leader().leader.Load().queues.turns <- struct{}{}
	}
	start("late")
}
