package dataplane_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

func TestRecordsFlowThroughFiveMinutesWithNoCommit(t *testing.T) {
	t.Parallel()
	const rate, outage = 2, 5 * time.Minute
	c := newCluster(t)
	definition, spec := define(t, c.dir, `steps:
  - read: {url: "generate://text?rate=2"}
  - write: {url: "${DIR}/out", format: lines}
  - {from: read, aggregate: {window: {tumble: 1m}, compute: {n: count()}}}
  - write: {url: "-"}`)
	assignment := &transport.Assignment{
		Job: transport.Job{Pipeline: "p", Attempt: 1}, Definition: definition, Addresses: c.addresses,
		Plan: c.place(evenPlan(spec, 0, 2, pipeline.Hash), "a", func() string { return "a" }),
	}
	synctest.Test(t, func(t *testing.T) {
		var quorum atomic.Bool
		var windows output
		checkpoints := &dataplane.Checkpoints{
			Job: assignment.Job, Store: c.store, Interval: time.Second,
			Commit: func(context.Context, pipeline.Checkpoint) (stale bool, err error) {
				if !quorum.Load() {
					err = errors.New("there is no leader")
				}
				return false, err
			},
		}
		job, err := c.hosts["a"].Lead(t.Context(), assignment, dataplane.Options{Stdout: &windows, Checkpoints: checkpoints})
		if err != nil {
			t.Fatal(err)
		}
		time.Sleep(outage + 10*time.Second)
		read := job.Records().Read
		early, _ := os.ReadFile(filepath.Join(c.dir, "out")) // It should not be there yet.
		if read < rate*int64(outage.Seconds()) || len(windows.lines()) != int(outage.Minutes()) || len(early) > 0 {
			t.Errorf("it has read %d records, closed the windows %v, and published %d bytes", read, windows.lines(), len(early))
		}
		quorum.Store(true)
		job.Stop()
		if finish(t, job); int64(len(readLines(t, c.dir, "out"))) != job.Records().Read {
			t.Errorf("%d rows were published, of %+v", len(readLines(t, c.dir, "out")), job.Records())
		}
	})
}
