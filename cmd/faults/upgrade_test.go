//go:build integration

package faults

import (
	"flag"
	"testing"
)

const previousFlag = "previous"

// TestARollingUpgrade shows whether the last release can share a cluster with this one, which transport's protocol version says:
//
//	go test -tags integration ./cmd/faults -run RollingUpgrade -previous PATH
func TestARollingUpgrade(t *testing.T) {
	previous := flag.Lookup(previousFlag).Value.String()
	if previous == "" {
		t.Skip("it needs -" + previousFlag)
	}
	c := newCluster(t)
	next := c.Program
	c.Program = previous
	f := c.start(3, 3).flow().spread()
	// Each release's servers meet the other's workers.
	for _, name := range []string{"w1", "s1", "s2", "s3", "w2", "w3"} {
		process := f.Process(name)
		f.check(process.Terminate(f.context()))
		f.Program = next
		f.check(process.Start())
		f.awaitMembers(3, 3)
		for _, step := range []string{"double", "windows", "counts"} {
			tasks := stageOf(f.awaitState(numbers, "running"), step).Tasks
			for i, worker := range []string{"w1", "w2", "w3"} {
				f.run("migrate", numbers, tasks[i+1].ID, worker)
			}
		}
		f.advance()
	}
	f.finish()
}
