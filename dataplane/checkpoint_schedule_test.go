package dataplane_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
)

// steady starts totals of input that keeps coming, on two workers.
func steady(c *cluster, head, emit string, settings pipeline.Settings) (*dataplane.Job, func(pipeline.Settings)) {
	definition, spec := define(c.t, c.dir, head+fmt.Sprintf(`
steps:
  - read: {url: "generate://text?rate=2000"}
  - aggregate: {by: [line], compute: {n: count()}, emit: %s}
  - write: {url: "${DIR}/out"}`, emit))
	planOf := func(settings pipeline.Settings) pipeline.Plan {
		plan := c.place(evenPlan(spec, 0, 2, pipeline.Hash), "a", func() string { return "b" })
		plan.Settings = settings
		return plan
	}
	job := c.mustStart(definition, planOf(settings))
	return job, func(settings pipeline.Settings) {
		if err := job.ApplyAcross(c.t.Context(), planOf(settings), c.addresses); err != nil {
			c.t.Fatal(err)
		}
	}
}

func TestALongIntervalDoesNotHoldOutputBack(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	steady(c, "goals: {latency: 20ms}", "10ms", pipeline.Settings{Checkpoint: time.Hour})
	eventually(t, "rows are published", func() bool { return c.checkpoint().Records.Written > 0 })
}

func TestAFileThatIsRemovedAfterItWasReadBringsACheckpoint(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	// The generator keeps the job from resting, which would bring one too.
	definition, spec := define(t, c.dir, `
steps:
  - {name: logs, read: {url: "${DIR}/input", follow: true}}
  - aggregate: {by: [line], compute: {n: count()}, emit: 1h}
  - write: {url: "${DIR}/out"}
  - {name: noise, read: {url: "generate://text?rate=2000"}}
  - aggregate: {compute: {n: count()}, emit: 1h}
  - write: {url: "${DIR}/other"}`)
	plan := c.place(evenPlan(spec, 0, 1, pipeline.Hash), "a", func() string { return "a" })
	plan.Settings.Checkpoint = time.Hour
	appendLines(t, c.dir, "input", numbered(10)...)
	job := c.mustStart(definition, plan)
	eventually(t, "records flow", func() bool { return job.Records().Read > 200 })
	if err := os.Remove(filepath.Join(c.dir, "input")); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a checkpoint has what was read", func() bool { return c.checkpoint().Records.Read > 200 })
}

func TestAJobAtRestSavesWhatItHasReadAndSaysWhatARestoreLoads(t *testing.T) {
	t.Parallel()
	inBulk(t)
	const keys = 20_000
	c := newCluster(t)
	definition, spec := define(t, c.dir, "settings: {checkpoint: 1h}"+fmt.Sprintf(followedCounts, "1h"))
	plan := c.place(evenPlan(spec, 0, 2, pipeline.Hash), "a", func() string { return "b" })
	appendLines(t, c.dir, "input", numbered(keys)...)
	job := c.mustStart(definition, plan)
	var total pipeline.CheckpointObservation
	for lap := range 4 {
		c.awaitCheckpointOf(keys + lap*keys/10)
		appendLines(t, c.dir, "input", numbered(keys/10)...)
	}
	c.awaitCheckpointOf(keys + 4*keys/10)
	eventually(t, "the last checkpoint is observed", func() bool {
		seen := observe(t, job).Checkpoints
		seen.Count, seen.Written, seen.Work = seen.Count+total.Count, seen.Written+total.Written, seen.Work+total.Work
		total = *seen
		return uint64(total.Count) == c.checkpoint().Number && total.Bytes == c.checkpoint().Bytes && total.Replay == 0
	})
	if total.Written < total.Bytes || total.Work == 0 {
		t.Errorf("the checkpoints add up to %+v", total)
	}
	job.Abort(dataplane.ErrSuperseded)
	_ = job.Wait()
	next := observe(t, c.mustStart(definition, plan))
	if loaded := next.Restore.Rows; total.Rows < loaded*9/10 || total.Rows > loaded*11/10 {
		t.Errorf("%d rows were expected, and %d loaded", total.Rows, loaded)
	}
}

func TestSettingsAreObeyedWhileRecordsFlow(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	for _, host := range c.hosts {
		host.Memory = statemgr.NewBudget(8<<30, t.TempDir())
		t.Cleanup(host.Memory.Close)
	}
	job, set := steady(c, "", "1h", pipeline.Settings{Checkpoint: time.Hour})
	var read int64
	eventually(t, "the other worker's records are counted", func() bool {
		seen := observe(t, job)
		read += seen.Stages[0].Tasks[0].Records
		return seen.Records.Read > read+200
	})
	before := c.checkpoint().Number
	set(pipeline.Settings{Checkpoint: time.Millisecond, Memory: 16 << 10})
	eventually(t, "checkpoints are frequent", func() bool { return c.checkpoint().Number > before+5 })
	eventually(t, "state is on disk", func() bool {
		seen := observe(t, job)
		return seen.Settled == c.epoch &&
			slices.ContainsFunc(seen.Stages[1].Tasks, func(task pipeline.TaskObservation) bool { return task.SpilledBytes > 0 })
	})
}
