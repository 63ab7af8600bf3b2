package dataplane_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
)

func newBudget(t *testing.T, bytes int64, dir string) *statemgr.Budget {
	t.Helper()
	budget := statemgr.NewBudget(bytes, dir)
	t.Cleanup(budget.Close)
	return budget
}

// backlogBudget holds the state of a random pipeline, but a few hundred rows of input that ends wait in a backlog under it.
const backlogBudget = 8 << 20

// budgetOf gives two seeds in five a budget that leaves room for a few dozen keys. Spilling is slow, so -short keeps one.
// Another gets backlogBudget.
func budgetOf(t *testing.T, seed uint64) *statemgr.Budget {
	t.Helper()
	if seed%5 == 2 {
		return newBudget(t, backlogBudget, t.TempDir())
	}
	if seed%5 < 3 || seed%5 == 3 && testing.Short() {
		return nil
	}
	return newBudget(t, 32<<10<<(seed/5%3), t.TempDir())
}

func TestSpilledStateIsMovedSavedAndRestored(t *testing.T) {
	const keys = 20_000
	c := newCluster(t)
	for _, host := range c.hosts {
		host.Memory = newBudget(t, 2<<20, t.TempDir())
	}
	definition, spec := define(t, c.dir, fmt.Sprintf(followedCounts, "1ms"))
	appendLines(t, c.dir, "input", numbered(keys)...)
	job := c.mustStart(definition, c.allOn(spec, 2, "b"))
	c.awaitCheckpointOf(keys)
	if err := job.ApplyAcross(t.Context(), c.allOn(spec, 1, "c"), c.addresses); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the state has moved, and most of it is on disk", func() bool {
		observed, err := job.Observe(t.Context())
		if err != nil || observed.Settled != c.epoch {
			return false
		}
		task := observed.Stages[1].Tasks[0]
		return task.SpilledBytes > task.StateBytes
	})
	appendLines(t, c.dir, "input", numbered(keys)...)
	c.awaitCheckpointOf(2 * keys)
	job.Stop()
	finish(t, job)

	appendLines(t, c.dir, "input", numbered(keys)...)
	c.mustStart(definition, c.allOn(spec, 3, "b"))
	eventually(t, "every key has been counted three times", func() bool {
		return strings.Count(strings.Join(readLines(t, c.dir, "out"), ""), `"n":3}`) == keys
	})
}

func TestADiskThatFailsEndsTheJobWithNoRows(t *testing.T) {
	dir := t.TempDir()
	spec := parse(t, dir, `
steps:
  - read: {url: "-"}
  - aggregate: {by: [line], compute: {n: count()}}
  - write: {url: "${DIR}/out"}`)
	job := start(t, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{
		Stdin: strings.NewReader(strings.Join(numbered(10_000), "\n")), Memory: newBudget(t, 64<<10, filepath.Join(dir, "missing")),
	})
	if err := job.Wait(); err == nil || !strings.Contains(err.Error(), "cannot be kept in "+filepath.Join(dir, "missing")) {
		t.Errorf("the job ended with %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, "out")); err == nil {
		t.Error("it wrote rows all the same")
	}
}
