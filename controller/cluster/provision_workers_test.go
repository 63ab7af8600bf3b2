package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/controller/flink/flinktest"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

func (w *world) workerPool() workerPool { return workerPool{w.leader().leader.Load()} }

func (w *world) survey() provision.Survey {
	return must(w.workerPool().Survey(w.Context(), time.Minute))(w)
}

func TestWorkersAreWantedForTasksThatLackSlots(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	pending := counting("p", "count", "a")
	pending.Text = strings.Replace(pending.Text, "min: 1", "min: 9", 1)
	must(w.apply(submit(pending)))(t)
	w.eventually("three workers are wanted", func() bool {
		wanted := w.members().Wanted
		return wanted.Count == 3 && wanted.Reason == "the pipelines need 10 slots"
	})
	if wanted, byState, _ := w.leader().Census(); wanted != 3 || byState[stateReady] != 1 {
		t.Errorf("%d, %v", wanted, byState)
	}
	must(named(w, (*Controller).Stop, "p"))(t)
	if need := w.survey().Need; need != (provision.Need{}) {
		t.Errorf("a stopped pipeline needs %+v", need)
	}
}

func TestOnlyAPipelineThatIsScaledNeedsMoreThanItHas(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	w.load(950)
	w.edit()
	w.eventually("ten tasks of count are needed", func() bool { return w.survey().Need.Slots >= 11 })
	status := w.edit("steps:", "advise: true\nsteps:")
	survey := w.survey()
	if survey.Need != (provision.Need{Slots: status.Tasks}) || !strings.Contains(survey.Members[0].Held, "advice") {
		t.Errorf("%+v", survey)
	}
}

func TestASpareWorkerIsRemovableOnlyOnceItsStateHasMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 3, 4)
	status := w.run(5)
	spare, lead := helperOf(status), w.workers[status.Lead]
	member := func() provision.Member {
		members := w.survey().Members
		return members[slices.IndexFunc(members, func(m provision.Member) bool { return m.Name == spare })]
	}
	lead.set(func(s *script) { s.slow = true })
	w.check(w.workerPool().Drain(t.Context(), spare))
	w.eventually("its tasks are placed elsewhere", func() bool { return member().Tasks == 0 })
	if m := member(); m.State != provision.Spare || m.Removable || !w.leader().store.Export().Workers[spare].Spare {
		t.Errorf("%+v", m)
	}
	lead.set(func(s *script) { s.slow = false })
	w.eventually("it is removable", func() bool { return member().Removable })

	// The keeper has no provisioner, so it calls off a drain of its own, and none of the user's.
	w.eventually("it is recalled", func() bool { return member().State == provision.Ready })
	must(named(w, (*Controller).Drain, spare))(t)
	if w.check(w.workerPool().Recall(t.Context(), spare)); member().State != provision.Leaving {
		t.Errorf("%+v", member())
	}
}

func TestAWorkerThatComesBackAtAnotherAddressIsNotRefusedForItsSilentSelf(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	w.workers["w1"].set(func(s *script) { s.frozen = true })
	if moved := w.addWorker("w1", 4); w.members().Workers[0].Address != moved.self.Address {
		t.Errorf("%+v", w.members())
	}
}

func TestATaskManagerInUseIsHeld(t *testing.T) {
	t.Parallel()
	managers := []rest.TaskManager{{ID: "10.0.0.1:6122-abc", Slots: 4, FreeSlots: 1}, {ID: "idle", Slots: 4, FreeSlots: 4}}
	ours := flinkDemand{managed: true, slots: 7}
	for name, c := range map[string]struct {
		demand             flinkDemand
		state              rest.State
		restartJobs        bool
		usedGoes, idleGoes bool
	}{
		"by default":          {demand: ours, state: rest.Running, idleGoes: true},
		"restarts allowed":    {demand: ours, state: rest.Running, restartJobs: true, usedGoes: true, idleGoes: true},
		"a job that restarts": {demand: ours, state: "RESTARTING", restartJobs: true},
		"beside advice": {
			demand: flinkDemand{managed: true, advised: true, slots: 7},
			state:  rest.Running, restartJobs: true, idleGoes: true,
		},
	} {
		s := c.demand.survey([]rest.JobSummary{{State: c.state}}, managers, c.restartJobs)
		if used := s.Members[0]; used.Removable != c.usedGoes || s.Members[1].Removable != c.idleGoes ||
			used.Host != "10.0.0.1" || s.Need.Slots != 7 || s.Frozen != "" {
			t.Errorf("%s: %+v", name, s)
		}
	}
	if s := (&flinkDemand{advised: true}).survey(nil, managers, false); s.Frozen == "" {
		t.Errorf("advice alone changes the TaskManagers: %+v", s)
	}
}

func TestTaskManagersAreNeededForOurJobsAndForOthers(t *testing.T) {
	t.Parallel()
	w, flink := newWorld(t, 1, 0, 0), flinktest.NewFake(t, flinktest.Options{})
	flink.Submit(flinktest.Load{Name: "ours", Rates: []int{1}, Parallelism: 2})
	flink.Submit(flinktest.Load{Name: "theirs", Rates: []int{1}, Parallelism: 3})
	text := fmt.Sprintf("name: p\nflink: {url: %q, job: ours, vertices: {work: {parallelism: 9}}}", flink.URL)
	must(w.apply(submit(pipeline.Definition{Name: "p", File: "test.yaml", Directory: "/data", Text: text})))(t)
	w.eventually("twelve slots are needed", func() bool {
		survey, err := taskManagers{w.workerPool().leader, FlinkSupply{URL: flink.URL}}.Survey(t.Context(), time.Minute)
		return err == nil && survey.Need.Slots == 12
	})
}

func TestTheWorkerWithTheSpoolOfAFailedPipelineIsHeld(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 4)
	listening := counting("p", "count", "a")
	listening.Text = strings.Replace(listening.Text, "in.json, format: json, follow: true", `"tcp://:9000", format: json`, 1)
	must(w.apply(submit(listening)))(t)
	w.await(raftstore.Running, 0)
	w.workers["w1"].set(func(s *script) { s.report.State, s.report.Problem = transport.Failed, "the disk is full" })
	w.await(raftstore.Failed, 0)
	if survey := w.survey(); survey.Need != (provision.Need{}) || !strings.Contains(survey.Members[0].Held, "lose records") {
		t.Errorf("%+v", survey)
	}
}

func TestALeaderThatIsCutOffOffersNoWorkerForRemoval(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 2, 2, 4)
	must(named(w, (*Controller).Drain, "w2"))(t)
	workers := w.workerPool()
	w.kill(w.servers[slices.IndexFunc(w.servers, func(s *server) bool { return s.Controller != workers.Controller })])
	w.eventually("the survey fails", func() bool {
		_, err := workers.Survey(t.Context(), time.Minute)
		return err != nil
	})
}
