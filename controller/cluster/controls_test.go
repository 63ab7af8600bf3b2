package cluster

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// edit applies p with each of some texts replaced by the one after it.
func (w *world) edit(replacements ...string) view.Status {
	w.Helper()
	definition := counting("p", "count", "a")
	definition.Text = strings.NewReplacer(replacements...).Replace(definition.Text)
	must(w.apply(submit(definition)))(w)
	return w.await(raftstore.Running, 0)
}

// load has so many records arrive in each observation, whichever worker leads.
func (w *world) load(arrivals int64) {
	for _, worker := range w.workers {
		worker.set(func(s *script) { s.arrivals = arrivals })
	}
}

func (w *world) explain() view.Explanation { return must(named(w, (*Controller).Explain, "p"))(w) }

func (w *world) awaitCause(state, words string) {
	w.Helper()
	w.eventually(fmt.Sprintf("p is %s with %q", state, words), func() bool {
		return slices.ContainsFunc(w.explain().Now, func(c view.Cause) bool {
			return c.State == state && strings.Contains(c.Reason, words)
		})
	})
}

func (w *world) awaitCount(what string, holds func(view.StageStatus) bool) {
	w.Helper()
	w.eventually("count "+what, func() bool {
		status := w.status()
		return status.State == raftstore.Running && status.Settled && holds(status.Stages[1])
	})
}

func (w *world) decided(action string) (decisions []view.Decision) {
	return slices.DeleteFunc(w.explain().Decisions, func(d view.Decision) bool { return d.Action != action })
}

func (w *world) freeze(period string) (view.Outcome, error) {
	return ask(w, func(ctx context.Context, c *Controller) (view.Outcome, error) {
		return c.Freeze(ctx, view.Expiry{For: period})
	})
}

// changeLeader kills the leader, and starts it again once there is another. A lone server succeeds itself.
// A test of what a leader keeps in memory needs that, since a busy machine can bring about an election among several.
func (w *world) changeLeader() {
	old := w.leader()
	if w.kill(old); len(w.servers) > 0 {
		w.leader()
	}
	w.check(w.addServer(old.name, old.directory))
}

func TestAdviceChangesNothingThroughEditsElectionsAndRestarts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, 2, 16)
	w.edit("steps:", "advise: true\nsteps:")
	first := w.edit("steps:", "advise: true\nsteps:", "min: 1", "min: 3")
	w.load(10)
	w.awaitCount("is advised its minimum", func(s view.StageStatus) bool { return s.Advised == 3 })
	w.load(600)
	advised := func(s view.StageStatus) bool { return s.Advised >= 6 }
	w.awaitCount("is advised more", advised)
	w.changeLeader()
	w.awaitCount("is advised by the next leader", advised)
	w.addWorker("w3", 64)
	servers := slices.Clone(w.servers)
	survivor := w.leader()
	for _, s := range servers {
		w.kill(s)
	}
	must(raftstore.Recover(survivor.directory))(t)
	w.check(w.addServer(survivor.name, survivor.directory))
	w.awaitCount("is advised after a restart", advised)
	w.awaitCause("advice", "not applied")

	last := w.status()
	if advice := w.decided("advise"); len(advice) == 0 || advice[0].Sizes["count"] != 3 {
		t.Errorf("it was advised %+v", advice)
	}
	if last.Epoch != first.Epoch || last.Stages[1].Parallelism != 1 || w.workers[last.Lead].read().applied > 0 {
		t.Errorf("it was changed from %+v to %+v", first, last)
	}
	w.edit("min: 1", "min: 3")
	w.awaitCount("grows once it may", func(s view.StageStatus) bool { return s.Parallelism >= 6 && s.Advised == 0 })
}

func TestAFreezeStopsScalingButNotRecoveryOrTheUser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, 2, 4)
	w.run(2)
	w.refused(view.ErrInvalid, "no length of time", errorOf(w.freeze("-1h")))
	must(w.freeze(""))(t)
	must(w.rescale("count", 6))(t)
	must(w.rescale("count", 0))(t)
	w.load(10)
	w.changeLeader()
	w.awaitCount("would shrink", func(s view.StageStatus) bool { return s.Advised > 0 && s.Parallelism == 6 })
	frozen := w.status()
	if frozen.Now[0].State != "frozen" || !slices.Equal(frozen.Controls, []string{"frozen"}) || w.members().Freeze == nil {
		t.Errorf("it is frozen as %+v", frozen)
	}

	_ = w.workers[helperOf(frozen)].node.Close()
	w.awaitCount("recovers on what is left", func(s view.StageStatus) bool { return s.Parallelism == 3 && s.Wanted == 6 })
	w.addWorker("w3", 4)
	w.awaitCount("gets back what it lost", func(s view.StageStatus) bool { return s.Parallelism == 6 })
	if shrunk, withheld := w.decided("shrink"), w.decided("withhold"); len(shrunk) > 0 || len(withheld) == 0 {
		t.Errorf("it shrank %v, and withheld %v", shrunk, withheld)
	}

	var backup bytes.Buffer
	w.check(w.leader().Backup(t.Context(), &backup))
	other := newWorld(t, 1, 0, 0)
	if must(other.leader().Restore(t.Context(), &backup))(t); other.status().Freeze == nil {
		t.Error("a restore ended the freeze")
	}
	if must(other.leader().Unfreeze(t.Context()))(t); other.status().Freeze != nil {
		t.Error("it cannot be undone")
	}
	must(w.freeze("10ms"))(t)
	w.awaitCount("shrinks once the freeze has expired", func(s view.StageStatus) bool { return s.Parallelism == 1 })
}

func TestAPinExpiresUnderAnyLeaderAndName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 3, 1, 8)
	w.run(1)
	pinFor := func(step string, tasks int, period string) (view.Outcome, error) {
		return ask(w, func(ctx context.Context, c *Controller) (view.Outcome, error) {
			return c.Rescale(ctx, "p", view.Rescaling{Step: step, Tasks: tasks, Expiry: view.Expiry{For: period}})
		})
	}
	w.refused(view.ErrInvalid, "only a pin", errorOf(pinFor("count", 0, "1h")))
	must(pinFor("count", 4, "2d"))(t)
	w.load(10)
	if until := w.edit("name: count", "name: tally").Stages[1].PinnedUntil; time.Until(until).Round(time.Hour) != 48*time.Hour {
		t.Errorf("after an edit it is pinned until %v", until)
	}
	w.awaitCause("pinned", "tally is pinned to 4 tasks until")
	if must(pinFor("tally", 4, ""))(t); !w.status().Stages[1].PinnedUntil.IsZero() {
		t.Error("a pin for good kept the end of the one before")
	}
	must(pinFor("tally", 4, "300ms"))(t)
	w.changeLeader()
	w.awaitCount("is handed back", func(s view.StageStatus) bool { return !s.Pinned && s.Parallelism == 1 })
	if ended := w.decided("unpin"); len(ended) != 1 {
		t.Errorf("the pin ended as %v", ended)
	}
}

func TestExplainSaysWhyNothingIsDoneAndWhatCameOfEachDecision(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 16)
	lead := w.workers[w.edit("max: 32", "max: 6").Lead]
	w.load(300)
	w.eventually("a prediction has held", func() bool {
		return slices.ContainsFunc(w.decided("grow"), func(d view.Decision) bool { return d.Checks["count"].Held })
	})
	w.awaitCause("steady", "")

	lead.set(func(s *script) { s.backlog = 300_000 })
	w.eventually("it says when the backlog will be gone", func() bool {
		sources := w.status().Sources
		return len(sources) == 1 && sources[0].CatchUp > 80 && sources[0].CatchUp < 120
	})
	w.load(900)
	w.awaitCause("limited", "parallelism")

	trouble, watermark := pipeline.Trouble{Step: "write", Cause: "the disk is full"}, pipeline.Watermark{HeldBy: "partition 3"}
	warnings := []string{"messages were lost"}
	lead.set(func(s *script) {
		s.troubles, s.warnings, s.watermark = []pipeline.Trouble{trouble}, warnings, &watermark
	})
	w.awaitCause("troubled", trouble.Cause)
	status := w.status()
	if !slices.Equal(status.Troubles, []pipeline.Trouble{trouble}) || !slices.Equal(status.Warnings, warnings) ||
		*status.Stages[1].Watermark != watermark {
		t.Errorf("its status is %+v", status)
	}
	lead.set(func(s *script) { s.mute = true })
	w.awaitCause("blind", "does not report")
	lead.set(func(s *script) { s.mute = false })
	must(named(w, (*Controller).Stop, "p"))(t)
	w.awaitCause("stopped", "")
}
