//go:build integration

package faults

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tsalps/tsalps/experiments/rig"
)

// With a record of double at 2 ms, a low tide takes six tasks in all, and a high one ten.
const lowTide, highTide, tideSlots = 2, 45, "4"

// tide is the numbers flow under a load that the test sets.
// It starts spread, so that no shrink empties a worker before its drain.
type tide struct {
	*flow
	level atomic.Int64
}

func tidePipeline(placement string) string {
	const counts = "sum(twice)}}\n    parallelism: "
	return strings.NewReplacer("steps:", "placement: "+placement+"\nsteps:", counts+"{min: 1, max: 8}", counts+"3").
		Replace(strings.Replace(numbersPipeline, "20us", "2ms", 1))
}

// tide returns once the pipeline, which is pending at first, has got its two workers.
func (c *cluster) tide() *tide {
	c.t.Helper()
	t := &tide{}
	t.level.Store(lowTide)
	t.flow = c.flowOf(tidePipeline("spread"), c.feedBy(func() int { return int(t.level.Load()) }))
	return t
}

func (t *tide) awaitStatus(what string, holds func(rig.Status) bool) {
	t.t.Helper()
	t.await(func(ctx context.Context) error {
		status, err := t.Status(ctx, numbers)
		if err == nil && !holds(status) {
			return fmt.Errorf("want %s: %+v", what, status)
		}
		return err
	})
}

// rise returns once a high tide has brought a third worker. The tide is then low again, and the spread keeps the worker.
func (t *tide) rise() {
	t.t.Helper()
	t.level.Store(highTide)
	defer t.level.Store(lowTide)
	t.awaitStatus("three workers in use", func(status rig.Status) bool {
		used := map[string]bool{}
		for _, stage := range status.Stages {
			for _, task := range stage.Tasks {
				used[task.Worker] = true
			}
		}
		return len(used) == 3
	})
}

// fall ends the spread, and returns once a worker has been drained, stopped and forgotten.
func (t *tide) fall() {
	t.t.Helper()
	t.awaitStatus("a small double", func(status rig.Status) bool { return stageOf(status, "double").Parallelism == 1 })
	t.write(numbersFile, tidePipeline("save"))
	t.run("apply", numbersFile)
	t.awaitWorkers(2)
	if explanation := t.run("explain", numbers); strings.Contains(explanation, "is lost") {
		t.t.Errorf("a worker went before it was drained:\n%s", explanation)
	}
}

// awaitWorkers waits until so many are wanted, and are all that the cluster knows.
func (c *cluster) awaitWorkers(count int) (members rig.Members) {
	c.t.Helper()
	c.await(func(ctx context.Context) (err error) {
		if members, err = c.Members(ctx); err == nil && (len(members.Workers) != count || members.Wanted.Count != count) {
			return fmt.Errorf("want %d workers: %+v", count, members)
		}
		return err
	})
	return members
}

// The first leader's children are drained and stopped by the second.
func TestLocalWorkersFollowTheLoadThroughAChangeOfLeader(t *testing.T) {
	c := newCluster(t).start(3, 0, "--provision", "local://?max=3&slots="+tideSlots)
	load := c.tide()
	load.rise()
	first := c.Process(c.awaitWorkers(3).Leader)
	first.Freeze()
	c.await(func(context.Context) error {
		for _, server := range c.Processes() {
			if server != first && strings.Contains(c.read(server.LogFile()), "msg=leading") {
				return nil
			}
		}
		return fmt.Errorf("%s still leads", first.Name)
	})
	first.Thaw()
	load.fall()
	load.finish()
}

func TestLocalWorkersEndWithTheirServerAndSpareOthers(t *testing.T) {
	c := newCluster(t)
	c.launch(1, 1, "--provision", "local://?min=1")
	c.awaitMembers(1, 2)
	var child string
	for line := range strings.Lines(c.run("cluster", "members")) {
		if cells := strings.Fields(line); len(cells) > 2 && cells[0] == "s1-local-1" {
			child = cells[2]
		}
	}
	listens := func() bool {
		conn, err := net.Dial("tcp", child)
		return err == nil && conn.Close() == nil
	}
	if !listens() {
		t.Fatalf("no child listens at %q", child)
	}
	c.Process("s1").Kill()
	c.await(func(context.Context) error {
		if listens() {
			return fmt.Errorf("the child at %s lives on", child)
		}
		return nil
	})
	c.check(c.Process("w1").Ready(c.context()))
}
