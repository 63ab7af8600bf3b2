package faults

import "testing"

func TestOneServerAndOneWorkerSurviveAKill(t *testing.T) {
	c := newCluster(t)
	_, err := c.Server("s1")
	c.check(err)
	worker, err := c.Worker("w1")
	c.check(err)
	c.awaitMembers(1, 2)

	f := c.flow()
	f.run("rescale", numbers, "counts", "2")
	f.run("migrate", numbers, stageOf(f.awaitState(numbers, "running"), "counts").Tasks[1].ID, "w1")
	f.advance()
	worker.Kill()
	f.finish()
}
