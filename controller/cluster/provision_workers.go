package cluster

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// idleRoom is the slots that are wanted for all idle pipelines together: those that one needs to wake.
const idleRoom = 2

// replacement is about how long a lost machine takes to be replaced. A shorter recovery goal needs a spare one.
const replacement = 30 * time.Second

// workerPool is the workers as a provision.Fleet.
type workerPool struct{ *leader }

// Survey implements provision.Fleet.
func (w workerPool) Survey(ctx context.Context, horizon time.Duration) (provision.Survey, error) {
	workers, survey, held := w.roster.fleet(), provision.Survey{}, map[string]string{}
	anyIdle := slices.ContainsFunc(workers.Workers, func(worker fleet.Worker) bool { return worker.Idle > 0 })
	count := func(record raftstore.Pipeline) {
		// One that no longer parses cannot run, and one that runs has parsed.
		if spec, err := w.specOf(record); err == nil && spec.Flink == nil {
			hold(held, spec, record)
			switch {
			case record.Phase == raftstore.Failed:
			case record.Idle || !record.Live() && w.startsIdle(spec, &record):
				anyIdle = true
			default:
				addNeed(&survey.Need, spec, record, w.needsOf(record, horizon))
			}
		}
	}
	if w.eachActive(count); anyIdle {
		survey.Need.Slots += idleRoom
		w.eachIdleIfProvisioned(count)
	}
	for _, worker := range workers.Workers {
		member := provision.Member{
			Name: worker.Name, Zone: worker.Zone, Rack: worker.Rack, Slots: worker.Slots, Tasks: worker.Tasks, Cores: worker.Cores,
			State: supplyState(worker), InUse: worker.Tasks+worker.Idle > 0, Held: held[worker.Name],
		}
		member.Removable = member.State != provision.Ready && !worker.Needed && worker.Tasks == 0
		survey.Members = append(survey.Members, member)
	}
	w.trials.AddTrials(&survey)
	return w.vouch(ctx, survey)
}

// eachIdleIfProvisioned visits the idle pipelines, which may hold a machine, if any could be released.
func (w workerPool) eachIdleIfProvisioned(visit func(raftstore.Pipeline)) {
	if w.config.Workers.Provisioner == nil || len(w.roster.fleet().Workers) < 2 {
		return
	}
	for _, record := range w.store.Export().Pipelines {
		if record.Idle {
			visit(record)
		}
	}
}

// vouch adds the freeze to a survey, and lets it offer a machine for removal only if this server still leads.
// Raft fences no provisioner, and a later leader may have given tasks to a member that this one saw empty.
func (l *leader) vouch(ctx context.Context, survey provision.Survey) (provision.Survey, error) {
	if l.freeze() != nil {
		survey.Frozen = "scaling is frozen"
	}
	if slices.ContainsFunc(survey.Members, func(m provision.Member) bool { return m.Removable }) {
		return survey, l.store.Verify(ctx)
	}
	return survey, nil
}

func supplyState(worker fleet.Worker) provision.State {
	switch {
	case worker.Lost:
		return provision.Lost
	case worker.Spare:
		return provision.Spare
	case worker.Draining:
		return provision.Leaving
	default:
		return provision.Ready
	}
}

// needsOf returns what ALPS foresees for a pipeline, or nil.
func (l *leader) needsOf(record raftstore.Pipeline, horizon time.Duration) []scaler.Need {
	if advisor := l.reconcilerOf(record).seen.knownAdvisor(); advisor != nil && record.Live() {
		if needs := advisor.Needs(horizon); len(needs) == len(record.Plan.Stages) {
			return needs
		}
	}
	return nil
}

// addNeed adds what a pipeline needs. One that only takes advice needs what it has.
func addNeed(need *provision.Need, spec *pipeline.Spec, record raftstore.Pipeline, foreseen []scaler.Need) {
	if spec.Advise {
		if record.Live() {
			need.Slots += pipeline.CountTasks(record.Plan.Stages)
		}
		return
	}
	need.Survives = need.Survives || spec.Endless() && spec.Goals.Recovery < replacement
	chosen := view.Picture{Spec: spec, Record: record}
	for i, stage := range record.Plan.Stages {
		tasks := chosen.Wanted(i)
		if foreseen != nil {
			tasks, need.Cores = max(tasks, foreseen[i].Tasks), need.Cores+foreseen[i].Cores
		}
		if need.Slots, need.Apart = need.Slots+tasks, need.Apart+tasks/2; spec.Spread {
			need.Dealt = max(need.Dealt, stage.Parallelism)
		}
	}
}

// hold notes, by worker, why a pipeline's tasks must not be moved only to save a machine.
func hold(held map[string]string, spec *pipeline.Spec, record raftstore.Pipeline) {
	// The last lead of a pipeline that has failed or is recovering has the only copy of what came after the checkpoint.
	if stages := record.Plan.Stages; readsOnce(spec) && len(stages) > 0 && len(stages[0].Workers) > 0 {
		held[cmp.Or(record.Lead, stages[0].Workers[0])] = "reads for " + spec.Name + ", and a move could lose records"
	}
	if !record.Live() {
		return
	}
	for worker := range record.Crew {
		switch {
		case spec.Advise:
			held[worker] = "runs " + spec.Name + ", which only takes advice"
		case !spec.Endless():
			held[worker] = "runs " + spec.Name + ", whose input ends"
		}
	}
	for _, worker := range record.Placed {
		held[worker] = "has a task of " + spec.Name + " that was migrated there"
	}
}

// readsOnce reports whether a pipeline has input that another worker could not read again.
func readsOnce(spec *pipeline.Spec) bool {
	return slices.ContainsFunc(spec.Stages, func(stage *pipeline.Stage) bool {
		read, reads := stage.Steps[0].Operation.(*pipeline.Read)
		return reads && !read.Capabilities().Rewinds && !read.Capabilities().Acknowledges
	})
}

// Drain implements provision.Fleet.
func (w workerPool) Drain(ctx context.Context, name string) error {
	return w.ifIn(name, provision.Ready, func(worker fleet.Worker) error {
		if w.freeze() != nil {
			return nil
		}
		w.log.Info("draining a spare worker", "worker", name)
		return w.setDrain(ctx, raftstore.Worker{Worker: worker.Worker, Draining: true, Spare: true})
	})
}

// Recall implements provision.Fleet.
func (w workerPool) Recall(ctx context.Context, name string) error {
	return w.ifIn(name, provision.Spare, func(worker fleet.Worker) error {
		w.log.Info("calling off a drain", "worker", name)
		return w.setDrain(ctx, raftstore.Worker{Worker: worker.Worker})
	})
}

// Forget implements provision.Fleet.
func (w workerPool) Forget(ctx context.Context, name string) error {
	return w.ifIn(name, provision.Lost, func(fleet.Worker) error { return w.forgetWorker(ctx, name) })
}

// ifIn changes a worker, unless it has left the state in which it was surveyed.
func (w workerPool) ifIn(name string, state provision.State, change func(fleet.Worker) error) error {
	return w.exclusively(func() error {
		if worker, found := w.roster.fleet().Find(name); found && supplyState(worker) == state {
			return change(worker)
		}
		return nil
	})
}
