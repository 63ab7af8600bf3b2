//go:build integration

package faults

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// needsFour takes four tasks of work, and wrongKnowledge has it that two are enough.
const (
	needsFour = `name: p
tuning: auto
goals: {latency: 1s, recovery: 2s}
steps:
  - read: {url: "generate://text?rate=400"}
  - {name: work, filter: line == "", cost: 10ms}
  - write: {url: out/}
`
	wrongTrial  = `"configuration": {"tasks": [1, 2], "settings": {"batch": 64}}, "rate": 1024`
	wrongResult = `{` + wrongTrial + `, "outcome": {"rate": 1024, "throughput": 9000, "latency": 1000000, "recovery": 100000000,
		"recovered": true, "cores": 3, "memory": 50000000, "work": [0.00001, 0.0001]}}`
	wrongKnowledge = `{"version": 1, "workload": %q, "search": {"version": 1, "evidence": {"results": [` + wrongResult + `]},
		"course": {"in_force": {` + wrongTrial + `}, "rests_until": "2999-01-01T00:00:00Z"}}}`
)

func TestARunUndoesAStoredConfigurationThatBreaksAGoal(t *testing.T) {
	c := newCluster(t)
	c.write("p.yaml", needsFour)
	spec, err := pipeline.Definition{Name: "p", File: "p.yaml", Directory: c.Dir, Text: needsFour}.Parse()
	c.check(err)
	memory, err := scaler.Memory{}.WithKnowledge(fmt.Appendf(nil, wrongKnowledge, spec.Workload())).MarshalBinary()
	c.check(err)
	store, err := raftstore.Open(c.path("data"))
	c.check(err)
	id, _, _, err := store.Resume(t.Context(), "p")
	c.check(err)
	c.check(store.Remember(t.Context(), "p", id, memory))
	c.check(store.Close())

	run := c.Command(t.Context(), "run", "p.yaml", "--data", "data")
	log, err := os.Create(c.path("run.log"))
	c.check(err)
	run.Stderr = log
	c.check(c.Beside(run))
	c.check(log.Close())
	grown := regexp.MustCompile(`work \d+ → ([3-9]|\d\d)`)
	c.await(func(context.Context) error {
		if said := c.read("run.log"); !strings.Contains(said, "a goal is broken") || !grown.MatchString(said) {
			return fmt.Errorf("want the ceiling taken back, and work grown past it:\n%s", said)
		}
		return nil
	})
}
