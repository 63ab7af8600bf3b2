//go:build integration

package audit

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
)

// TestOnRealFlink audits jobs of known costs, and then tries the advice on the one that was too large.
func TestOnRealFlink(t *testing.T) {
	t.Setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1") // The optimising compiler would cost more than it saves.
	settings := map[string]string{"metrics.fetcher.update-interval": "1 s", "pekko.ask.timeout": "2 min"}
	cluster := flinktest.Run(t, flinktest.Options{Slots: 24, Settings: settings})
	// A wait for a core counts as busy time. Long costs and few checkpoints keep that small on a crowded machine.
	const checkpoint = 10 * time.Second
	cases := []struct {
		load     flinktest.Load
		smallest []int
	}{
		{flinktest.Load{Name: "large", Rates: []int{64}, Cost: 50 * ms, Parallelism: 8}, []int{1, 4}},
		{flinktest.Load{Name: "small", Rates: []int{440}, Cost: 10 * ms, Parallelism: 2}, []int{1, 5}},
		{flinktest.Load{Name: "skewed", Rates: []int{55}, Cost: 25 * ms, Parallelism: 6, HotShare: 0.3}, []int{1, 2}},
		{flinktest.Load{Name: "costly source", Rates: []int{250}, SourceCost: 10 * ms}, []int{3, 1}},
		{flinktest.Load{Name: "legacy", Rates: []int{60}, Cost: 25 * ms, Parallelism: 4, Legacy: true}, []int{1, 2}},
	}
	for _, c := range cases {
		c.load.Checkpoint = checkpoint
		if _, err := cluster.SubmitLoad(t.Context(), c.load); err != nil {
			t.Fatal(err)
		}
	}
	jobs := auditUntil(t, cluster.URL, func(jobs map[string]Job) error {
		for _, c := range cases {
			job := jobs[c.load.Name]
			if !slices.EqualFunc(advised(job), c.smallest, func(got, want int) bool { return got >= want-1 && got <= want+1 }) {
				return fmt.Errorf("%s is advised %v, where %v keep up: %q", job.Name, advised(job), c.smallest, job.Findings)
			}
			source, work := job.Vertices[0].Measurement, job.Vertices[1].Measurement
			if !job.Manageable || job.Checkpoints.Interval != checkpoint.Seconds() ||
				(work.Skew > 1.8) != (c.load.HotShare > 0) || source.Untimed != c.load.Legacy {
				return fmt.Errorf("%s has %v, %+v, %+v and %+v", job.Name, job.Obstacles, job.Checkpoints, source, work)
			}
		}
		return nil
	})

	large, required := jobs["large"], rest.Requirements{}
	for _, vertex := range large.Vertices {
		required[vertex.ID] = rest.Bounds{Lower: 1, Upper: vertex.Advised}
	}
	if err := cluster.Client.Require(t.Context(), large.ID, required); err != nil {
		t.Fatal(err)
	}
	_, _ = cluster.Client.TriggerCheckpoint(t.Context(), large.ID) // The scheduler rescales at the next. The job's own would do.
	if err := cluster.AwaitRunning(t.Context(), large.ID, advised(large)...); err != nil {
		t.Fatal(err)
	}
	auditUntil(t, cluster.URL, func(jobs map[string]Job) error {
		if job := jobs["large"]; job.Verdict == Unmeasured || job.Vertices[1].Load > 1 {
			return fmt.Errorf("at the advised size it is %s: %q", job.Verdict, job.Findings)
		}
		return nil
	})
}

// auditUntil audits again while the report has a flaw, since other work on the machine may delay metrics or pass for a job's own.
func auditUntil(t *testing.T, url string, flaw func(map[string]Job) error) map[string]Job {
	t.Helper()
	const period, tries = 5 * time.Second, 20
	for try := 1; ; try++ {
		_, jobs := auditUnchanged(t, url, period)
		err := flaw(jobs)
		if err == nil {
			return jobs
		}
		if t.Log(err); try == tries {
			t.FailNow()
		}
	}
}
