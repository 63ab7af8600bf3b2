package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
)

const ms = time.Millisecond

func connect(t *testing.T, url string) *rest.Client {
	t.Helper()
	// It may write, so that the proxy would see it if the audit tried.
	client, err := rest.New(pipeline.Flink{URL: url}, rest.ReadWrite)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// auditUnchanged audits all jobs, and fails if any request could have changed one.
func auditUnchanged(t *testing.T, url string, period time.Duration) (Report, map[string]Job) {
	t.Helper()
	proxy := flinktest.NewProxy(t, url)
	report, err := Run(t.Context(), connect(t, proxy.URL), Terms{Period: period, Recovery: 2 * time.Minute})
	if err != nil || len(proxy.Mutations()) > 0 {
		t.Fatalf("got %v, after %q", err, proxy.Mutations())
	}
	jobs := map[string]Job{}
	for _, job := range report.Jobs {
		jobs[job.Name] = job
	}
	return report, jobs
}

func advised(job Job) (sizes []int) {
	for _, vertex := range job.Vertices {
		if vertex.Measurement != nil {
			sizes = append(sizes, vertex.Advised)
		}
	}
	return sizes
}

func TestTheRecoveryToExpectIsTold(t *testing.T) {
	t.Parallel()
	fake := flinktest.NewFake(t, flinktest.Options{TaskManagers: 2})
	for name, interval := range map[string]time.Duration{"often": 100 * time.Millisecond, "seldom": time.Hour} {
		fake.Submit(flinktest.Load{Name: name, Rates: []int{300}, Cost: time.Millisecond, Checkpoint: interval})
	}
	for name, want := range map[string]string{"often": "needlessly frequent", "seldom": "may not recover within 2m"} {
		var found string
		for began := time.Now(); !strings.Contains(found, want); { // A busy machine may delay or distort the metrics.
			if time.Since(began) > time.Minute {
				t.Fatalf("%s: %s", name, found)
			}
			_, jobs := auditUnchanged(t, fake.URL, 500*time.Millisecond)
			found = strings.Join(jobs[name].Findings, " ")
		}
	}
}

func TestEachJobGetsItsVerdict(t *testing.T) {
	t.Parallel()
	const us = time.Microsecond
	cases := []struct {
		load    flinktest.Load
		verdict Verdict
		// sizes are the smallest that keep up, where that can be known.
		sizes            []int
		bottleneck, says string
	}{
		{flinktest.Load{Cost: 550 * us, Parallelism: 2}, Behind, []int{1, 6}, "work", ""},
		{flinktest.Load{Cost: 550 * us, Parallelism: 12}, Oversized, []int{1, 6}, "work", ""},
		{flinktest.Load{Cost: 550 * us, Parallelism: 6}, WellSized, []int{1, 6}, "work", ""},
		{flinktest.Load{Cost: 590 * us, Parallelism: 6}, Tight, []int{1, 7}, "work", ""},
		{flinktest.Load{Cost: 220 * us, Parallelism: 2, HotShare: 0.3}, Behind, []int{1, 6}, "work", ""},
		{flinktest.Load{Cost: 220 * us, Parallelism: 12, HotShare: 0.3}, Oversized, []int{1, 6}, "work", "one key had 30%"},
		{flinktest.Load{Cost: 400 * us, Parallelism: 4, HotShare: 0.5}, Behind, nil, "work", "No size lets work keep up"},
		{flinktest.Load{SourceCost: 350 * us}, Behind, []int{4, 1}, "events", ""},
		{flinktest.Load{SourceCost: 350 * us, Partitions: 2}, Behind, []int{2, 1}, "events", "only 2 partitions"},
		{flinktest.Load{Cost: 550 * us, Parallelism: 4, MaxParallelism: 4}, Behind, []int{1, 4}, "work", "allows no more"},
		{flinktest.Load{Cost: 150 * us, Parallelism: 4, HideBacklog: true}, Oversized, []int{1, 2}, "work", "taken to be what it read"},
		{flinktest.Load{Cost: 550 * us, Parallelism: 2, HideBacklog: true}, Behind, nil, "work", "are a guess"},
		{flinktest.Load{Cost: 150 * us, Parallelism: 4, SourceParallelism: 3, Legacy: true}, Oversized, []int{3, 2}, "work", "legacy"},
		{flinktest.Load{Cost: 550 * us, Parallelism: 2, Legacy: true}, Behind, nil, "work", "are a guess"},
		{flinktest.Load{Rates: []int{0}, Parallelism: 3}, Idle, []int{1, 3}, "", "No records came"},
	}
	fake := flinktest.NewFake(t, flinktest.Options{TaskManagers: 24, Slots: 4, Settings: slowRefresh()})
	for i, c := range cases {
		if c.load.Name = fmt.Sprint(i); c.load.Rates == nil {
			c.load.Rates = []int{10_000}
		}
		fake.Submit(c.load)
	}
	report, jobs := auditUnchanged(t, fake.URL, time.Second)
	var now, then int
	for i, c := range cases {
		job := jobs[fmt.Sprint(i)]
		if job.Verdict != c.verdict || c.sizes != nil && !slices.Equal(advised(job), c.sizes) || job.Bottleneck != c.bottleneck ||
			!strings.Contains(fmt.Sprint(job.Findings), c.says) {
			t.Fatalf("job %d is %s at %s, with the sizes %v: %q", i, job.Verdict, job.Bottleneck, advised(job), job.Findings)
		}
		now, then = now+max(c.load.Parallelism, 1), then+slices.Max(advised(job))
	}
	if report.Slots != sizing(now, then) || report.TaskManagers != sizing(24, (then+3)/4) || report.Jobs[0].Verdict != Behind {
		t.Errorf("the cluster has the slots %+v, on %+v", report.Slots, report.TaskManagers)
	}
}

// slowRefresh leaves time for a reading of many jobs between two refreshes, on a busy machine.
func slowRefresh() map[string]string {
	return map[string]string{"metrics.fetcher.update-interval": "500 ms"}
}

func TestAJobThatCannotBeMeasuredIsLeftAsItIs(t *testing.T) {
	for fault, c := range map[flinktest.Fault]struct {
		// The watch is ended after so many requests, so that it meets the fault however busy the machine is.
		requests int
		says     string
	}{
		flinktest.Empty: {40, "no metrics of"}, flinktest.Partial: {40, "no metrics of"}, flinktest.NaN: {40, `"NaN"`},
		flinktest.ErrorPage: {2, "No upstream is healthy"}, flinktest.Hang: {1, "cannot reach Flink"},
	} {
		t.Run(string(fault), func(t *testing.T) {
			t.Parallel()
			fake := flinktest.NewFake(t, flinktest.Options{})
			id, proxy := fake.Submit(flinktest.Load{Rates: []int{10}, Parallelism: 8}), flinktest.NewProxy(t, fake.URL)
			proxy.Spoil(fault)
			ctx, cancel := context.WithCancel(t.Context())
			go func() {
				defer cancel()
				for ctx.Err() == nil && len(proxy.Requests()) < c.requests {
					time.Sleep(10 * ms)
				}
			}()
			job := watch(ctx, connect(t, proxy.URL), rest.JobSummary{ID: id}, time.Second).judge(time.Minute)
			if job.Verdict != Unmeasured || job.Slots.Saved != 0 || advised(job) != nil || !strings.Contains(job.Findings[0], c.says) {
				t.Errorf("got %+v", job)
			}
		})
	}
}

func TestAStuckJobIsBehindAtTheVertexThatHangs(t *testing.T) {
	const interval = 20 * time.Second
	w := watched{
		facts: rest.Facts{Job: rest.Job{JobSummary: rest.JobSummary{ID: "j"}, Vertices: []rest.Vertex{
			{Name: "Source: log", Parallelism: 1}, {Name: "Sink: database", Parallelism: 2, Inputs: []rest.Input{{From: 0}}},
		}}},
		work: rest.Work{Interval: interval, Vertices: []rest.VertexWork{
			{Subtasks: []rest.SubtaskWork{{Blocked: interval}}, Backlog: &rest.Backlog{Arrived: 2000, Pending: 9000}},
			{Subtasks: []rest.SubtaskWork{{Idle: interval}, {Busy: interval}}},
		}},
	}
	w.monitor = flink.NewRecoveryMonitor(nil, w.facts)
	if job := w.judge(time.Minute); job.Verdict != Behind || job.Bottleneck != "database" || job.Slots.Saved != 0 {
		t.Errorf("got %+v", job)
	}
}

func TestOneJobIsChosenByNameOrID(t *testing.T) {
	fake := flinktest.NewFake(t, flinktest.Options{})
	client, ended := connect(t, fake.URL), fake.Submit(flinktest.Load{Name: "orders"})
	running, _ := fake.Submit(flinktest.Load{Name: "orders"}), fake.Submit(flinktest.Load{Name: "clicks"})
	if err := client.Cancel(t.Context(), ended); err != nil {
		t.Fatal(err)
	}
	for _, wanted := range []string{"orders", running} {
		if jobs, err := chooseJobs(t.Context(), client, wanted); err != nil || len(jobs) != 1 || jobs[0].ID != running {
			t.Errorf("%s gave %v, %v", wanted, jobs, err)
		}
	}
	if _, err := chooseJobs(t.Context(), client, ended); err == nil {
		t.Error("a job that has ended was chosen")
	}
}

func TestSlotsFillTheLargestTaskManagersFirst(t *testing.T) {
	machines := []rest.TaskManager{{Slots: 2}, {Slots: 8}, {Slots: 4}}
	for slots, want := range map[int]int{0: 0, 8: 1, 9: 2, 14: 3, 22: 4, 23: 5} {
		if got := holding(slots, machines); got != want {
			t.Errorf("%d slots take %d TaskManagers, not %d", slots, got, want)
		}
	}
}

func TestCheckpointHealth(t *testing.T) {
	now := time.Now()
	last := func(ago, took time.Duration) rest.Checkpoints {
		return rest.Checkpoints{Completed: 1, Latest: rest.Checkpoint{ID: 1, Ended: now.Add(-ago), Took: took}}
	}
	minutely := rest.CheckpointConfig{Interval: time.Minute}
	for _, c := range []struct {
		want   Health
		age    time.Duration
		config rest.CheckpointConfig
		record rest.Checkpoints
	}{
		{Off, time.Hour, rest.CheckpointConfig{}, rest.Checkpoints{}},
		{Awaited, time.Minute, minutely, rest.Checkpoints{}},
		{Overdue, time.Hour, minutely, rest.Checkpoints{}},
		{Overdue, time.Hour, minutely, last(10*time.Minute, time.Second)},
		{Healthy, time.Hour, rest.CheckpointConfig{Interval: time.Minute, Pause: 10 * time.Minute}, last(10*time.Minute, time.Second)},
		{Healthy, time.Hour, minutely, last(time.Minute, time.Second)},
		{Slow, time.Hour, minutely, last(time.Minute, 2*time.Minute)},
		{Failing, time.Hour, minutely, rest.Checkpoints{Failed: 1, Failing: "expired"}},
	} {
		job := rest.Job{Now: now, JobSummary: rest.JobSummary{Started: rest.Time{Time: now.Add(-c.age)}}}
		if got := checkpointsOf(rest.Facts{Job: job, CheckpointConfig: c.config, Checkpoints: c.record}); got.Health != c.want {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}
