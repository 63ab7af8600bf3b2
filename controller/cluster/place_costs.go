package cluster

import (
	"fmt"

	"github.com/tsalps/tsalps/scaler/placement"
)

// costFile names the cost file in errors.
const costFile = "the cost file"

func (l *leader) costs() (placement.Costs, error) {
	return placement.ParseCosts(costFile, []byte(l.store.Settings().Costs))
}

// costWarning names the first worker or step of the cost file that the cluster does not have, if there is one.
func (l *leader) costWarning() string {
	if l.store.Settings().Costs == "" {
		return ""
	}
	costs, err := l.costs()
	if err == nil {
		err = costs.CheckNames(l.names())
	}
	if err == nil {
		return ""
	}
	return fmt.Sprintf("an entry has no effect in %v", err)
}

// names returns those of all workers, and of the steps of all pipelines.
func (l *leader) names() (workers, steps []string) {
	for _, worker := range l.roster.fleet().Workers {
		workers = append(workers, worker.Name)
	}
	for _, record := range l.store.Export().Pipelines {
		if spec, err := l.specOf(record); err == nil {
			for _, step := range spec.Steps {
				steps = append(steps, step.Name)
			}
		}
	}
	return workers, steps
}
