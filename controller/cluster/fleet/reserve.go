package fleet

import (
	"math"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// Reserve returns what a running pipeline would have after the loss of the worst of its workers, while so many slots
// are spare. All pipelines on that worker would need new ones, and each gets its part of those that are then left.
func (f Fleet) Reserve(spec *pipeline.Spec, record *raftstore.Pipeline, spare int) scaler.Reserve {
	usable, cores := 0, 0
	for i := range f.Workers {
		if worker := &f.Workers[i]; worker.Usable() {
			usable, cores = usable+1, cores+worker.Cores
		}
	}
	reserve := scaler.Reserve{Spare: spare, Silence: health.Silence}
	if reserve.Alone = usable < 2; record.Idle {
		reserve.Spare = 0
	}
	if reserve.Alone || record.Idle {
		return reserve
	}
	reserve.Cores = cores
	for name := range record.Crew {
		worker, _ := f.Find(name)
		part := float64(countOn(record.Plan.Stages, name)) / float64(max(worker.Tasks, 1))
		if left := float64(spare - worker.Free() - worker.Tasks); part > 0 {
			reserve.Spare, reserve.Cores = min(reserve.Spare, int(math.Floor(left*part))), min(reserve.Cores, cores-worker.Cores)
		}
	}
	canSpare := 0
	for i, stage := range record.Plan.Stages {
		canSpare += max(stage.Parallelism-spec.Stages[i].Parallelism.Min, 0)
	}
	if reserve.Spare+canSpare < 0 {
		return scaler.Reserve{Alone: true, Silence: health.Silence}
	}
	return reserve
}

func countOn(stages []pipeline.StagePlan, worker string) (tasks int) {
	for _, stage := range stages {
		for _, name := range stage.Workers {
			if name == worker {
				tasks++
			}
		}
	}
	return tasks
}
