package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/controller/flink/trials"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// FlinkSupply is where the TaskManagers of one Flink cluster come from.
type FlinkSupply struct {
	provision.Supply
	// URL is the cluster's, as pipelines name it.
	URL string
	// RestartJobs lets one that is in use go, if the tasks fit on the others. Its jobs then start again from their checkpoints.
	RestartJobs bool
}

// taskManagers is those of a Flink cluster as a provision.Fleet. Flink cannot drain one, and forgets it by itself.
type taskManagers struct {
	*leader
	supply FlinkSupply
}

func (taskManagers) Drain(context.Context, string) error  { return nil }
func (taskManagers) Recall(context.Context, string) error { return nil }
func (taskManagers) Forget(context.Context, string) error { return nil }

// flinkDemand is what the pipelines on one Flink cluster ask of it.
type flinkDemand struct {
	// access is that of any one of them, or nil if there is none.
	access *pipeline.Flink
	// slots is what the pipelines that are managed want, and trials wait for, and jobs has their ids.
	slots            int
	jobs             []string
	managed, advised bool
}

// Survey implements provision.Fleet.
func (t taskManagers) Survey(ctx context.Context, horizon time.Duration) (provision.Survey, error) {
	demand := t.demand(horizon)
	if demand.access == nil {
		return provision.Survey{}, fmt.Errorf("no pipeline names %s, so its TaskManagers are left alone", t.supply.URL)
	}
	client, err := rest.New(*demand.access, rest.ReadOnly)
	if err != nil {
		return provision.Survey{}, err
	}
	defer client.Close()
	jobs, err := client.Jobs(ctx)
	if err != nil {
		return provision.Survey{}, err
	}
	// Other jobs need what they hold. The slots in use would not tell that while one of ours is changing size.
	for _, listed := range jobs {
		if listed.State.Ended() || slices.Contains(demand.jobs, listed.ID) {
			continue
		}
		job, err := client.Job(ctx, listed.ID)
		if err != nil {
			return provision.Survey{}, err
		}
		demand.slots += job.Slots(job.Sizes())
	}
	managers, err := client.TaskManagers(ctx)
	if err != nil {
		return provision.Survey{}, err
	}
	return t.vouch(ctx, demand.survey(jobs, managers, t.supply.RestartJobs))
}

func (t taskManagers) demand(horizon time.Duration) (demand flinkDemand) {
	for _, record := range t.store.Export().Pipelines {
		spec, err := t.specOf(record)
		if err != nil || spec.Flink == nil || spec.Flink.URL != t.supply.URL {
			continue
		}
		if environment, tunes := t.flinkTrials.Load(record.Definition.Name); tunes {
			demand.slots += environment.(*trials.Environment).Awaited()
		}
		if demand.access = spec.Flink; spec.Advise || record.Flink.Rival != "" {
			demand.advised = true
			continue
		}
		demand.managed = true
		demand.add(record, t.needsOf(record, horizon))
	}
	return demand
}

// flinkReserve returns how many slots a provisioner may still add to the Flink cluster at url.
func (l *leader) flinkReserve(url string) int {
	i := slices.IndexFunc(l.config.TaskManagers, func(supply FlinkSupply) bool { return supply.URL == url })
	if i < 0 || l.leader.Load() != l { // The keepers are there once it has taken office.
		return 0
	}
	return l.flinkKeepers[i].Report().Reserve
}

func (d *flinkDemand) add(record raftstore.Pipeline, foreseen []scaler.Need) {
	for i, need := range foreseen {
		name := record.Plan.Stages[i].Name
		record.Owed = raftstore.With(record.Owed, name, max(record.Owed[name], need.Tasks))
	}
	if slots := record.FlinkSlots(); slots > 0 {
		d.slots, d.jobs = d.slots+slots, append(d.jobs, record.Flink.ID)
	}
}

func (d *flinkDemand) survey(jobs []rest.JobSummary, managers []rest.TaskManager, restartJobs bool) provision.Survey {
	// A job that restarts holds no slot for a moment, and needs them all.
	unsettled := slices.ContainsFunc(jobs, func(job rest.JobSummary) bool { return job.State != rest.Running && !job.State.Ended() })
	survey := provision.Survey{Need: provision.Need{Slots: d.slots}}
	if !d.managed {
		survey.Frozen = "its pipelines only take advice"
	}
	for _, manager := range managers {
		member := provision.Member{Name: manager.ID, Slots: manager.Slots, Tasks: manager.Slots - manager.FreeSlots}
		// Unless it is given one, a TaskManager's id is HOST:PORT-HASH.
		if port := strings.LastIndex(manager.ID, ":"); port > 0 {
			member.Host = strings.Trim(manager.ID[:port], "[]")
		}
		switch {
		case member.Tasks > 0 && (!restartJobs || d.advised):
			member.Held = "is in use, and its jobs would restart"
		case unsettled:
			member.Held = "may be needed by a job that is starting"
		}
		member.Removable = member.Held == ""
		survey.Members = append(survey.Members, member)
	}
	if unsettled {
		survey.Need.Slots = max(survey.Need.Slots, 1)
	}
	return survey
}
