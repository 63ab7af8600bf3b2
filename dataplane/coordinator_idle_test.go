package dataplane_test

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// The job commits every 10 ms, so it dozes after each pause. All that it does must come far sooner than a doze ends.
func TestADozeDelaysNoTotalNoWindowNoCommitAndNoRescale(t *testing.T) {
	t.Parallel()
	const pause, promptly = 200 * time.Millisecond, 20 * time.Second
	c := newCluster(t)
	appendLines(t, c.dir, "in", `{"at": "2026-01-01T00:00:00Z"}`)
	definition, spec := define(t, c.dir, `
steps:
  - {name: in, read: {url: "${DIR}/in", format: json, follow: true, fields: {at: time}, time: at, lateness: 0s}}
  - {from: in, aggregate: {by: [at], emit: 20ms, compute: {n: count()}}}
  - write: {url: "${DIR}/totals", format: json}
  - {from: in, aggregate: {window: {tumble: 1m}, compute: {n: count()}}}
  - write: {url: "${DIR}/windows", format: json}
`)
	plan := func(tasks int) pipeline.Plan {
		return c.place(evenPlan(spec, 0, tasks, pipeline.Hash), "a", func() string { return "a" })
	}
	job := c.mustStart(definition, plan(1))
	afterDoze := func(what string, act func(), done func() bool) {
		time.Sleep(pause)
		began := time.Now()
		act()
		if eventually(t, what, done); time.Since(began) > promptly {
			t.Errorf("it took %v until %s", time.Since(began), what)
		}
	}
	for i, line := range []string{`{"at": "2026-01-01T00:00:01Z"}`, `{"at": "2026-01-01T00:05:00Z"}`} {
		written := []int64{2, 4}[i]
		afterDoze("the rows are committed", func() { appendLines(t, c.dir, "in", line) },
			func() bool { return c.checkpoint().Records.Written == written })
	}
	next := plan(3)
	afterDoze("the plan is settled", func() {
		if err := job.ApplyAcross(t.Context(), next, c.addresses); err != nil {
			t.Fatal(err)
		}
	}, func() bool {
		observation, err := job.Observe(t.Context())
		return err == nil && observation.Settled == next.Epoch
	})
}
