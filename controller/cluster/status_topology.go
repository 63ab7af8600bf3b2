package cluster

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/fleet"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
)

// outages holds for how long the loss of each domain would stop the pipeline that it would stop the longest.
type outages = map[placement.Domain]time.Duration

// Topology returns the workers by zone and rack, with their tasks and what losing each would cost.
func (c *Controller) Topology(ctx context.Context) (view.Topology, error) {
	return asLeader(ctx, c, func(ctx context.Context, l *leader) (view.Topology, error) {
		occupancy := view.Occupancy{
			Workers: l.workers(), Servers: l.servers.Statuses(ctx), Outages: l.prediction.refresh(l.predictOutages),
		}
		l.eachOnWorkers(func(spec *pipeline.Spec, record raftstore.Pipeline) {
			tenant := view.Placed{Name: spec.Name, Lead: record.Lead, Stages: record.Plan.Stages}
			for i, stage := range record.Plan.Stages {
				tenant.Least += min(stage.Parallelism, spec.Stages[i].Parallelism.Min)
			}
			occupancy.Pipelines = append(occupancy.Pipelines, tenant)
		})
		return occupancy.Topology(), nil
	})
}

// eachOnWorkers visits the pipelines that hold slots in order of name, until the term ends.
func (l *leader) eachOnWorkers(visit func(*pipeline.Spec, raftstore.Pipeline)) {
	for _, record := range inOrder(l.store.Export().Pipelines) {
		if record.Live() && !record.OnFlink() && l.term.Err() == nil {
			if spec, err := l.specOf(record); err == nil {
				visit(spec, record)
			}
		}
	}
}

func (l *leader) predictOutages() outages {
	worst := outages{}
	l.eachOnWorkers(func(spec *pipeline.Spec, record raftstore.Pipeline) {
		if record.Idle && l.pipelines() > fewPipelines {
			return
		}
		open, held := l.roster.fleet().OpenTo(record), fleet.Holdings(record)
		slots, struck := map[placement.Domain]int{}, map[placement.Domain]bool{}
		for _, worker := range open.Workers {
			own, rack, zone := (&view.WorkerStatus{Name: worker.Name, Zone: worker.Zone, Rack: worker.Rack}).Domains()
			for _, domain := range []placement.Domain{own, rack, zone} {
				if slots[domain] += worker.Free(); held[worker.Name] > 0 {
					struck[domain] = true
				}
			}
		}
		for domain := range struck {
			if problem, err := l.reconcilerOf(record).recoveryProblem(spec, record, open, slots[domain]); err == nil {
				recovery, _ := placement.PredictRecovery(problem, domain) // The stages fit without the domain.
				worst[domain] = max(worst[domain], recovery.Outage)
			}
		}
	})
	return worst
}
