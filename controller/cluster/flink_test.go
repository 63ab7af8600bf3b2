package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

func managing(name, url, lines string) pipeline.Definition {
	text := fmt.Sprintf("name: %s\nflink: {url: %q, job: load, vertices: {work: {parallelism: {min: 2}}}}\n%s", name, url, lines)
	return pipeline.Definition{Name: name, File: "test.yaml", Directory: "/data", Text: text}
}

// flinkWorld has no workers, and a Flink with one idle job behind a recording proxy.
func flinkWorld(t *testing.T, servers, tasks int) (w *world, proxy *flinktest.Proxy, work func() int) {
	t.Helper()
	t.Parallel()
	fake := flinktest.NewFake(t, flinktest.Options{})
	id := fake.Submit(flinktest.Load{Rates: []int{10}, Parallelism: tasks})
	proxy = flinktest.NewProxy(t, fake.URL)
	return newWorld(t, servers, 0, 0), proxy, func() int { _, tasks := fake.Sizes(id); return tasks }
}

func (w *world) hasDecided(action string, after int) (decisions int) {
	w.Helper()
	w.eventually("p has decided to "+action, func() bool {
		log := w.record().Decisions
		for decisions = after; decisions < len(log); decisions++ {
			if log[decisions].Action == action {
				return true
			}
		}
		return false
	})
	return decisions + 1
}

func TestTheLeaderManagesAFlinkJob(t *testing.T) {
	w, proxy, work := flinkWorld(t, 1, 2)
	must(w.apply(submit(managing("p", proxy.URL, ""))))(w)
	if status := w.await(raftstore.Running, 0); len(status.Stages) != 2 || status.Stages[1].Parallelism != 2 {
		t.Fatalf("its status is %+v", status)
	}
	must(w.rescale("work", 5))(w)
	w.await(raftstore.Running, 0)
	if work() != 5 {
		t.Errorf("work has %d tasks", work())
	}

	_, twice := w.apply(submit(managing("q", proxy.URL, "")))
	_, moved := w.apply(submit(counting("p", "count", "a")))
	_, migrated := w.migrate("work/0", "w1")
	_, unknown := w.rescale("other", 2)
	_, tooFew := w.rescale("work", 1)
	for i, c := range [][2]error{
		{twice, view.ErrConflict}, {moved, view.ErrConflict}, {migrated, view.ErrInvalid},
		{unknown, view.ErrNotFound}, {tooFew, view.ErrInvalid},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("request %d gave %v, want %v", i, c[0], c[1])
		}
	}

	sent := len(proxy.Mutations())
	must(w.apply(submit(managing("p", proxy.URL, "goals: {latency: 1m}"))))(w)
	if status := w.await(raftstore.Running, 1); !status.Stages[1].Pinned {
		t.Errorf("the edit has lost the pin: %+v", status.Stages[1])
	}
	if outcome := must(named(w, (*Controller).Stop, "p"))(w); !strings.Contains(outcome.Message, "runs on") {
		t.Errorf("stop says %+v", outcome)
	}
	must(named(w, (*Controller).Start, "p"))(w)
	w.await(raftstore.Running, 2)

	var backup bytes.Buffer
	w.check(w.leader().Backup(t.Context(), &backup))
	must(w.delete("p"))(w)
	restored := newWorld(t, 1, 0, 0)
	must(ask(restored, func(ctx context.Context, c *Controller) (view.Outcome, error) { return c.Restore(ctx, &backup) }))(w)
	restored.await(raftstore.Running, 3)
	if work() != 5 || len(proxy.Mutations()) != sent {
		t.Errorf("work has %d tasks after %v", work(), proxy.Mutations())
	}
}

func TestAFreezeHoldsAFlinkJob(t *testing.T) {
	w, proxy, work := flinkWorld(t, 1, 1)
	must(w.leader().Freeze(t.Context(), view.Expiry{}))(w)
	must(w.apply(submit(managing("p", proxy.URL, "settings: {checkpoint: 100ms}"))))(w)
	if w.hasDecided("withhold", 0); len(proxy.Mutations()) > 0 {
		t.Errorf("it sent %v", proxy.Mutations())
	}
	must(w.leader().Unfreeze(t.Context()))(w)
	w.eventually("work has its minimum", func() bool { return work() == 2 })
}

func TestAdviceOnAFlinkJobChangesNothingUnderAnyLeader(t *testing.T) {
	w, proxy, _ := flinkWorld(t, 3, 1)
	must(w.apply(submit(managing("p", proxy.URL, "advise: true"))))(w)
	decisions := w.hasDecided("advise", 0)
	if _, err := w.rescale("work", 3); !errors.Is(err, view.ErrConflict) {
		t.Errorf("a rescale gave %v", err)
	}
	w.kill(w.leader())
	w.hasDecided("advise", decisions)
	must(w.delete("p"))(w)
	if len(proxy.Mutations()) > 0 {
		t.Errorf("it sent %v", proxy.Mutations())
	}
}

// hasSubmitted stores a record as that of steps which Flink already runs, since to submit them would take a JVM.
func (w *world) hasSubmitted(url, lines string, record raftstore.Pipeline) {
	w.Helper()
	text := fmt.Sprintf(`name: p
flink: {url: %q}
steps: [read: {url: in/, follow: true, format: json, fields: {k: string}}, write: {url: out/, format: json}]
%s`, url, lines)
	record.Definition = pipeline.Definition{Name: "p", File: "test.yaml", Directory: "/data", Text: text}
	record.ID, record.Revision, record.Began = raftstore.NewID(), 1, 1
	record.Phase, record.Lead = raftstore.Running, raftstore.FlinkLead
	leader := w.leader().leader.Load()
	w.check(leader.exclusively(func() error { return leader.put(w.Context(), record) }))
}

// tardy is a provisioner whose machines have yet to come.
type tardy struct{}

func (tardy) List(context.Context) (provision.Group, error)   { return provision.Group{}, nil }
func (tardy) Grow(context.Context, int) error                 { return nil }
func (tardy) Release(context.Context, []string) (bool, error) { return true, nil }

func TestTuningOnAFullFlinkCountsOnItsProvisioner(t *testing.T) {
	t.Parallel()
	fake, w := flinktest.NewFake(t, flinktest.Options{Slots: 1}), newWorld(t, 0, 0, 0)
	id := fake.Submit(flinktest.Load{Name: "p", Rates: []int{100}, MaxParallelism: 1})
	supply := provision.Supply{Provisioner: tardy{}, Terms: provision.Terms{Max: 2}}
	w.config.TaskManagers = []FlinkSupply{{URL: fake.URL, Supply: supply}}
	w.config.Recorder = func(_ context.Context, spec *pipeline.Spec) (*pipeline.Recording, error) {
		return nil, fmt.Errorf("%s is empty", spec.Sources()[0].Operation.(*pipeline.Read).URL)
	}
	w.check(w.addServer("s1", t.TempDir()))
	w.hasSubmitted(fake.URL, "tuning: auto", raftstore.Pipeline{Wanted: raftstore.WantRunning, Flink: raftstore.FlinkJob{ID: id}})
	w.eventually("a trial is begun", func() bool { return w.status().Tuning != nil && len(w.status().Tuning.Recent) > 0 })
	if first := w.status().Tuning.Recent[0]; !strings.Contains(first.Result, "/data/in/ is empty") {
		t.Errorf("the trial was %+v", first)
	}
	must(w.delete("p"))(w)
}

func TestASavepointThatNeverEndsDoesNotHoldUpADeletion(t *testing.T) {
	t.Parallel()
	fake := flinktest.NewFake(t, flinktest.Options{Settings: map[string]string{"execution.checkpointing.dir": "file:/checkpoints"}})
	id, proxy, w := fake.Submit(flinktest.Load{Name: "p"}), flinktest.NewProxy(t, fake.URL), newWorld(t, 1, 0, 0)
	fake.HoldSavepoints(id)
	stopping := raftstore.Pipeline{Wanted: raftstore.WantStopped, Retiring: true, Flink: raftstore.FlinkJob{ID: id}}
	w.hasSubmitted(proxy.URL, "", stopping)
	w.eventually("a savepoint is asked for", func() bool { return len(proxy.Mutations()) > 0 })
	outcome := must(w.delete("p"))(w)
	if sent := proxy.Mutations(); outcome.Warning != "" || sent[len(sent)-1] != "PATCH /jobs/"+id+"?mode=cancel" {
		t.Errorf("got %+v after %v", outcome, sent)
	}
}
