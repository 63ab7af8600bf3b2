package dataplane_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// BenchmarkRestore starts a job from a checkpoint whose keys lie in journals and in whole shards.
func BenchmarkRestore(b *testing.B) {
	const keys = 3_000_000
	dir := b.TempDir()
	input, err := os.Create(filepath.Join(dir, "input"))
	if err != nil {
		b.Fatal(err)
	}
	lines := bufio.NewWriter(input)
	for key := range keys {
		fmt.Fprintf(lines, `{"key":%d,"sent":1}`+"\n", key)
	}
	store, err := blob.Open(filepath.Join(dir, "store"))
	if err != nil || lines.Flush() != nil || input.Close() != nil {
		b.Fatal(err)
	}
	spec := parse(b, dir, `
steps:
  - read: {url: "${DIR}/input", follow: true, fields: {key: int, sent: int}}
  - aggregate: {by: [key], compute: {count: count(), sent: max(sent)}, emit: 20ms}
  - write: {url: "-"}`)
	budget := statemgr.NewBudget(2<<30, dir)
	defer budget.Close()
	var latest pipeline.Checkpoint
	resume := func() *dataplane.Job {
		return start(b, spec, evenPlan(spec, 1, 2, pipeline.Hash), dataplane.Options{
			Stdout: io.Discard, Memory: budget, Checkpoints: &dataplane.Checkpoints{
				Job: transport.Job{Pipeline: "p", Attempt: latest.Attempt + 1}, Store: store, From: latest, Interval: 100 * time.Millisecond,
				Commit: func(_ context.Context, checkpoint pipeline.Checkpoint) (bool, error) {
					latest = checkpoint
					return false, nil
				},
			},
		})
	}
	job := resume()
	for job.Records().Written < keys {
		time.Sleep(10 * time.Millisecond)
	}
	job.Stop()
	_ = job.Wait()
	var rows int64
	for b.Loop() {
		job = resume()
		observed, _ := job.Observe(b.Context())
		rows += observed.Restore.Rows
		job.Abort(os.ErrClosed)
		_ = job.Wait()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(rows), "ns/row")
	b.ReportMetric(float64(rows)/float64(b.N), "rows")
}
