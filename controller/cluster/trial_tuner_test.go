package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// smallBatches returns what a tuner has stored once it has tried and applied a batch of 64. It rests, so it looks for no better.
func smallBatches(workload string) []byte {
	const tried = `"configuration": {"tasks": [1, 2], "settings": {"batch": 64}}, "rate": 1024`
	const result = `{` + tried + `, "outcome": {"rate": 1024, "throughput": 2000, "latency": 1000000, "recovery": 1000000000,
		"recovered": true, "cores": 3, "memory": 50000000, "work": [0.00001, 0.0005]}}`
	return fmt.Appendf(nil, `{"version": 1, "workload": %q, "search": {"version": 1, "evidence": {"results": [%s, %[2]s]},
		"course": {"in_force": {%s}, "rests_until": "2999-01-01T00:00:00Z"}}}`, workload, result, tried)
}

func TestANewLeaderAppliesWhatWasLearntAndUndoesItWhenAGoalBreaks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	definition := counting("p", "count", "a")
	must(w.apply(submit(definition)))(w)
	w.await(raftstore.Running, 0)
	w.workers["w1"].set(func(s *script) { s.arrivals = 50 })
	definition.Text += "tuning: auto\n"
	advisor := w.leader().leader.Load().reconcilerOf(w.record()).seen.knownAdvisor()
	w.check(advisor.KeepKnowledge(w.Context(), smallBatches(must(definition.Parse())(w).Workload())))
	w.changeLeader()

	must(w.apply(submit(definition)))(w)
	w.eventually("the batch is tuned", func() bool { return w.workers["w1"].read().job.Plan.Settings.Batch == 64 })
	w.eventually("it has been on time for whole seconds", func() bool {
		status := w.status()
		return len(status.Spark) > 2 && strings.Contains(status.Tuning.Reason, "no spare room")
	})
	w.workers["w1"].set(func(s *script) { s.backlog = 1_000_000 })
	w.eventually("the change is undone", func() bool { return w.workers["w1"].read().job.Plan.Settings.Batch == 0 })
	explanation := must(named(w, (*Controller).Explain, "p"))(w)
	var said string
	for _, decision := range explanation.Decisions {
		if scaler.Action(decision.Action) == scaler.Tuned {
			said = decision.Reason
		}
	}
	if !strings.Contains(said, "a goal is broken") {
		t.Errorf("the last word of tuning is %q", said)
	}
	must(w.apply(submit(counting("p", "count", "a"))))(w)
	w.eventually("tuning is off", func() bool { return w.status().Tuning == nil })
}
