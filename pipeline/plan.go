package pipeline

// KeyGroups is the number of groups that keys hash to. A group is the unit of ownership and migration.
const KeyGroups = 4096

// CheckpointAction names the decision that changes only the checkpoint interval of a Plan.
const CheckpointAction = "checkpoint"

// Plan says how a pipeline runs. Its results never depend on it.
type Plan struct {
	// Epoch rises with every change, so that an engine can refuse a stale plan.
	Epoch uint64 `json:"epoch"`
	// Stages matches Spec.Stages.
	Stages []StagePlan `json:"stages"`
	// Settings that are not set are the engine's to choose.
	Settings Settings `json:"settings,omitzero"`
}

// StagePlan says how one stage runs.
type StagePlan struct {
	Name        string `json:"name"`
	Parallelism int    `json:"parallelism"`
	// Partitioning is None, Hash or TSA.
	Partitioning Partitioning `json:"partitioning"`
	// Owners gives the task that owns each key group of a keyed stage. Empty
	// means that the groups are dealt to the tasks in turn.
	Owners []uint16 `json:"owners,omitempty"`
	// Workers names the worker of each task. It is empty when all run in one process.
	Workers []string `json:"workers,omitempty"`
}

// CountTasks returns how many tasks the stages have together.
func CountTasks(stages []StagePlan) (tasks int) {
	for _, stage := range stages {
		tasks += stage.Parallelism
	}
	return tasks
}

// Lead returns the worker of the first task of the first stage. It also reads the
// sources, writes the sinks and starts the barriers, so it is the costly one to move.
func (p *Plan) Lead() string {
	if workers := p.Stages[0].Workers; len(workers) > 0 {
		return workers[0]
	}
	return ""
}
