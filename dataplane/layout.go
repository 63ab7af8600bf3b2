package dataplane

import (
	"context"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
)

// layout is a stage's plan, with its tasks. It never changes; a new plan brings a new one.
type layout struct {
	tasks []*task
	// owners is nil unless the stage is keyed.
	owners       partitioner.Owners
	partitioning pipeline.Partitioning
}

// sameOwners reports whether each key group has the same task in both layouts.
func (l *layout) sameOwners(other *layout) bool {
	return other != nil && slices.Equal(l.tasks, other.tasks) && slices.Equal(l.owners, other.owners)
}

// Apply changes the plan while records flow. Senders follow the new plan from
// their next batch, which is safe because any task may accumulate any key. State
// moves to its new owners at the next barrier, which Apply asks for but does not
// wait for. Applying the plan in force again does nothing; an older one is refused.
func (j *Job) Apply(_ context.Context, plan pipeline.Plan) error {
	if err := j.checkPlan(plan); err != nil {
		return err
	}
	j.planning.Lock()
	defer j.planning.Unlock()
	if plan.Epoch < j.epoch {
		return fmt.Errorf("the plan of epoch %d is stale: epoch %d is in force", plan.Epoch, j.epoch)
	}
	if plan.Epoch > j.epoch {
		j.adopt(plan)
		j.wantBarrier()
	}
	return nil
}

func (j *Job) adopt(plan pipeline.Plan) {
	j.epoch = plan.Epoch
	for i, stage := range j.stages {
		stage.adopt(plan.Stages[i])
	}
}

func (s *stage) adopt(plan pipeline.StagePlan) {
	s.lock.Lock()
	defer s.lock.Unlock()
	next, current := &layout{partitioning: plan.Partitioning}, s.layout.Load()
	if s.aggregation != nil {
		next.owners = slices.Clone(partitioner.OwnersOf(plan))
	}
	if current != nil {
		kept := min(len(current.tasks), plan.Parallelism)
		next.tasks, s.retired = slices.Clone(current.tasks[:kept]), append(s.retired, current.tasks[kept:]...)
	}
	for len(next.tasks) < plan.Parallelism {
		task := newTask(s, len(next.tasks))
		if task.keyed != nil {
			task.keyed.owning = next
		}
		next.tasks = append(next.tasks, task)
	}
	// Keeping an equal layout keeps what senders have learned about hot keys.
	if !next.sameOwners(current) || next.partitioning != current.partitioning {
		s.layout.Store(next)
	}
}

func (j *Job) checkPlan(plan pipeline.Plan) error {
	if len(plan.Stages) != len(j.stages) {
		return fmt.Errorf("the plan has %d stages and the pipeline has %d", len(plan.Stages), len(j.stages))
	}
	for i, stage := range j.stages {
		planned := plan.Stages[i]
		keyed := planned.Partitioning == pipeline.Hash || planned.Partitioning == pipeline.TSA
		switch {
		case planned.Name != stage.Name:
			return fmt.Errorf("the plan has stage %s where the pipeline has %s", planned.Name, stage.Name)
		case planned.Parallelism < 1 || planned.Parallelism > pipeline.MaxParallelism:
			return fmt.Errorf("stage %s cannot have %d tasks", stage.Name, planned.Parallelism)
		case keyed != (stage.aggregation != nil):
			return fmt.Errorf("stage %s cannot have the partitioning %q", stage.Name, planned.Partitioning)
		case len(planned.Owners) > 0 &&
			(len(planned.Owners) != pipeline.KeyGroups || int(slices.Max(planned.Owners)) >= planned.Parallelism):
			return fmt.Errorf("the plan does not give each key group of stage %s to one of its tasks", stage.Name)
		}
	}
	return nil
}
