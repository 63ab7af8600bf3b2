package pipeline

// KeyGroups is the number of groups that keys hash to. A group is the unit of ownership and migration.
const KeyGroups = 4096

// Plan says how a pipeline runs. Its results never depend on it.
type Plan struct {
	// Epoch rises with every change, so that an engine can refuse a stale plan.
	Epoch uint64 `json:"epoch"`
	// Stages matches Spec.Stages.
	Stages []StagePlan `json:"stages"`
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
}
