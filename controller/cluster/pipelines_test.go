package cluster

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/controller/monitor"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func errorOf[T any](_ T, err error) error { return err }

func (w *world) refused(kind error, words string, err error) {
	w.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		w.Errorf("got %v, want %v with %q", err, kind, words)
	}
}

func (w *world) metrics() string {
	page := httptest.NewRecorder()
	handler := monitor.Handler("", w.leader().Ready, w.leader().Metrics())
	handler.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

func TestAPipelineFromApplyToDelete(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 2, 8)
	first, job := w.run(4), w.job().Job
	if again := must(w.apply(submit(counting("p", "count", "a"))))(t); again[0].Effect != Unchanged || again[0].Revision != 1 {
		t.Errorf("a second apply gave %+v", again)
	}
	w.eventually("it has metrics", func() bool { return strings.Contains(w.metrics(), `parallelism{pipeline="p",stage="count"} 4`) })
	w.checkpoint(job, 1)
	must(named(w, (*Controller).Stop, "p"))(t)
	if stopped := w.status(); stopped.State != raftstore.Stopped || stopped.Tasks != 0 || w.checkpoint(job, 2) {
		t.Errorf("it stopped as %+v, or can still commit", stopped)
	}
	must(named(w, (*Controller).Start, "p"))(t)
	if second := w.await(raftstore.Running, first.Attempt); second.Stages[1].Parallelism != 4 || w.job().From.Number != 1 {
		t.Errorf("it started again as %+v from %+v", second, w.job().From)
	}

	w.check(w.blobs.Put(t.Context(), job.Pipeline+"/rejects-000000000002.jsonl", []byte("2\n")))
	w.check(w.blobs.Put(t.Context(), job.Pipeline+"/rejects-000000000001.jsonl", []byte("1\n")))
	var rejects bytes.Buffer
	if w.check(w.leader().Rejects(t.Context(), "p", &rejects)); rejects.String() != "1\n2\n" {
		t.Errorf("its rejects are %q", &rejects)
	}

	must(w.delete("p"))(t)
	w.refused(view.ErrNotFound, "no pipeline", errorOf(named(w, (*Controller).Status, "p")))
	if left := must(w.blobs.List(t.Context(), job.Pipeline+"/"))(t); len(left) > 0 || strings.Contains(w.metrics(), `"p"`) {
		t.Errorf("it left %v, or metrics", left)
	}
	if w.run(1); w.job().Pipeline == job.Pipeline || w.job().From.Number != 0 {
		t.Errorf("its namesake runs as %+v", w.job())
	}
}

func TestAnEditKeepsStateSizesAndPins(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 2, 8)
	first := w.run(5)
	w.checkpoint(w.job().Job, 7)
	must(w.apply(submit(counting("p", "renamed", "a"))))(t)
	edited := w.await(raftstore.Running, first.Attempt)
	if stage := edited.Stages[1]; stage.Name != "renamed" || stage.Parallelism != 5 || !stage.Pinned || w.job().From.Number != 7 {
		t.Errorf("got %+v from %+v", stage, w.job().From)
	}

	rekeyed := submit(counting("p", "renamed", "b"))
	w.refused(view.ErrConflict, "--discard-state", errorOf(w.apply(rekeyed)))
	if plan := must(w.leader().Plan(t.Context(), rekeyed))(t); !plan[0].StateLost || plan[0].Revision != 2 {
		t.Errorf("the plan is %+v", plan)
	}
	rekeyed.DiscardState = true
	must(w.apply(rekeyed))(t)
	if w.await(raftstore.Running, edited.Attempt); w.job().From.Number != 7 {
		t.Error("the positions went with the state")
	}
	if again := must(w.apply(rekeyed))(t); again[0].Effect != Unchanged {
		t.Errorf("discarding again gave %+v", again)
	}
}

func TestAFailedPipelineNeverStartsEmptyUnasked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	end := func(state transport.JobState) {
		w.workers["w1"].set(func(s *script) { s.report = transport.Report{State: state, Problem: "damaged"} })
	}
	w.run(1)
	w.checkpoint(w.job().Job, 3)
	end(transport.Failed)
	if failed := w.await(raftstore.Failed, 0); failed.Problem != "damaged" {
		t.Errorf("got %+v", failed)
	}
	must(named(w, (*Controller).Start, "p"))(t)
	if w.await(raftstore.Running, 1); w.job().From.Number != 3 {
		t.Error("start dropped the checkpoint")
	}
	end(transport.Failed)
	w.await(raftstore.Failed, 1)
	reset := submit(counting("p", "count", "a"))
	reset.DiscardState = true
	must(w.apply(reset))(t)
	if w.await(raftstore.Running, 2); w.job().From.Number != 0 || !w.checkpoint(w.job().Job, 1) {
		t.Error("the checkpoint was not replaced")
	}
	end(transport.Interrupted)
	if w.await(raftstore.Running, 3); w.job().From.Number != 1 {
		t.Error("the reset applied twice")
	}
	end(transport.Finished)
	w.await(raftstore.Finished, 3)
}

func TestAFinishedPipelineSaysHowToRunItAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	w.run(1)
	edit := submit(counting("p", "renamed", "a"))
	if plan := must(w.leader().Plan(t.Context(), edit))(t); plan[0].Warning != "" {
		t.Errorf("an edit of a running pipeline gave %+v", plan)
	}
	w.workers["w1"].set(func(s *script) { s.report = transport.Report{State: transport.Finished} })
	w.await(raftstore.Finished, 0)
	if outcome := must(named(w, (*Controller).Start, "p"))(t); !strings.Contains(outcome.Warning, "delete it") {
		t.Errorf("start gave %+v", outcome)
	}
	if changes := must(w.apply(edit))(t); !strings.Contains(changes[0].Warning, "delete it") {
		t.Errorf("an edit gave %+v", changes)
	}
}

func TestARequestThatCannotBeMetChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	w.run(2)
	before := w.record()
	stdin, rival, outdated := counting("q", "count", "a"), counting("q", "count", "a"), submit(counting("p", "other", "a"))
	stdin.Text = strings.Replace(strings.Replace(stdin.Text, "in.json", `"-"`, 1), "follow: true,", "", 1)
	rival.Text = strings.Replace(rival.Text, "url: q/", "url: p/", 1)
	outdated.Revision = new(uint64)

	w.refused(view.ErrInvalid, "standard input", errorOf(w.apply(submit(stdin))))
	w.refused(view.ErrConflict, "both write", errorOf(w.apply(submit(counting("r", "count", "a"), rival))))
	w.refused(view.ErrConflict, "revision 1", errorOf(w.apply(outdated)))
	w.refused(view.ErrConflict, "5 slots", errorOf(w.rescale("count", 4)))
	w.refused(view.ErrInvalid, "from 1 to 32", errorOf(w.rescale("count", 33)))
	w.refused(view.ErrNotFound, "no step", errorOf(w.rescale("sum", 2)))
	w.refused(view.ErrNotFound, "no task", errorOf(w.migrate("count/2", "w1")))
	w.refused(view.ErrNotFound, "no worker", errorOf(w.migrate("count/0", "w9")))
	w.refused(view.ErrConflict, "last worker", errorOf(named(w, (*Controller).Drain, "w1")))
	w.refused(view.ErrConflict, "still runs", errorOf(named(w, (*Controller).Remove, "w1")))
	w.refused(view.ErrConflict, "last server", errorOf(named(w, (*Controller).Remove, "s1")))
	if _, answer := w.startWorker("w1", 4); !strings.Contains(answer.Refusal, "another --name") {
		t.Errorf("a second w1 got %+v", answer)
	}
	listed := must(ask(w, func(ctx context.Context, c *Controller) ([]view.Summary, error) { return c.List(ctx, view.Query{}) }))(t)
	if !reflect.DeepEqual(before, w.record()) || len(listed) != 1 {
		t.Errorf("the cluster changed to %+v", listed)
	}
}

func TestSlotsAreTakenAsTheyCome(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 1)
	must(w.apply(submit(counting("p", "count", "a"))))(t)
	w.eventually("it says why it waits", func() bool { return strings.Contains(w.status().Problem, "at least 2 slots") })
	w.addWorker("w2", 4)
	lead := w.workers[w.await(raftstore.Running, 0).Lead]
	lead.set(func(s *script) { s.arrivals = 1500 })
	w.eventually("it takes what there is, and wants more", func() bool {
		stage := w.status().Stages[1]
		return stage.Parallelism == 4 && stage.Wanted >= 15
	})
	w.addWorker("w3", 64)
	w.eventually("it has what it wants", func() bool { return w.status().Stages[1].Parallelism >= 15 })
}

func TestMigrateAndDrain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 3, 8)
	first := w.run(2)
	target := helperOf(first)
	must(w.migrate("count/0", target))(t)
	if crowded := must(w.migrate("count/1", target))(t); crowded.Warning == "" || w.status().Attempt != first.Attempt {
		t.Errorf("got %+v and %+v", crowded, w.status())
	}
	must(w.migrate("in/0", target))(t)
	if moved := w.status(); moved.Lead != target || tasksOn(moved, target) != 3 || moved.State != raftstore.Running {
		t.Errorf("the move of the lead gave %+v", moved)
	}
	must(named(w, (*Controller).Drain, target))(t)
	if must(w.rescale("count", 9))(t); tasksOn(w.status(), target) > 0 {
		t.Errorf("the drained worker has tasks: %+v", w.status())
	}
}

func TestAPipelineThatWaitsForSlotsNamesTheDrainedWorkers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	w.run(2)
	w.addWorker("empty", 8)
	must(named(w, (*Controller).Drain, "empty"))(t)
	_ = w.workers[w.status().Lead].node.Close()
	w.eventually("it waits, and says why", func() bool { return strings.HasSuffix(w.record().Problem, "restart the drained empty") })
}
