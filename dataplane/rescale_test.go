package dataplane_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

func TestRecordsFlowWhileStateMovesAndItsReceiverMayDie(t *testing.T) {
	inBulk(t)
	t.Parallel()
	const keys = 200_000
	c := newCluster(t)
	definition, spec := define(t, c.dir, fmt.Sprintf(followedCounts, "1ms"))
	appendLines(t, c.dir, "input", numbered(keys)...)
	job := c.mustStart(definition, c.allOn(spec, 4, "b"))
	c.awaitCheckpointOf(keys)

	// A move may be over before the test has looked, so the state goes to and fro until one is not.
	moves, receiver := 0, ""
	eventually(t, "a record has been counted and committed in the middle of a move", func() bool {
		receiver = []string{"c", "b"}[moves%2]
		if err := job.ApplyAcross(t.Context(), c.allOn(spec, []int{8, 4}[moves%2], receiver), c.addresses); err != nil {
			t.Fatal(err)
		}
		moves++
		appendLines(t, c.dir, "input", "probe")
		c.awaitCheckpointOf(keys + moves)
		return observe(t, job).Settled < c.epoch
	})
	c.hosts[receiver].Keep(func(transport.Job, uint64) bool { return false })
	if _, interrupted := errors.AsType[*transport.Interruption](job.Wait()); !interrupted {
		t.Fatalf("the job ended with %v", job.Wait())
	}

	appendLines(t, c.dir, "input", append(numbered(keys), "probe")...)
	job = c.mustStart(definition, c.allOn(spec, 3, "a"))
	c.awaitCheckpointOf(2*keys + moves + 1)
	job.Stop()
	finish(t, job)
	rows := readLines(t, c.dir, "out")
	if probe := fmt.Sprintf(`{"line":"probe","n":%d}`, moves+1); !slices.Contains(rows, probe) {
		t.Errorf("there is no row %s", probe)
	}
	rows = slices.DeleteFunc(rows, func(row string) bool { return strings.Contains(row, "probe") || strings.HasSuffix(row, ":1}") })
	want := numbered(keys)
	for i, key := range want {
		want[i] = `{"line":"` + key + `","n":2}`
	}
	expectLines(t, sorted(rows), sorted(want)...)
}

func TestARescaleGetsThroughQueuesThatAreAlwaysFull(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	// The source has no end and no pace, so no number of tasks keeps up with it.
	definition, spec := define(t, c.dir, `steps:
  - read: {url: "generate://text"}
  - {filter: line == "", cost: 50us}
  - write: {url: "${DIR}/out"}`)
	job := c.mustStart(definition, c.allOn(spec, 4, "b"))
	for _, tasks := range []int{8, 3} {
		eventually(t, "the queues are full", func() bool {
			readers := observe(t, job).Stages[0].Tasks
			return slices.ContainsFunc(readers, func(task pipeline.TaskObservation) bool { return task.Blocked > 0 })
		})
		if err := job.ApplyAcross(t.Context(), c.allOn(spec, tasks, "c"), c.addresses); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the new tasks have taken over", func() bool {
			observed := observe(t, job)
			return observed.Settled == c.epoch && len(observed.Stages[1].Tasks) == tasks
		})
	}
}
