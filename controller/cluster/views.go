package cluster

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// Submission is the pipelines of one file, to plan or apply.
type Submission struct {
	Pipelines []pipeline.Definition `json:"pipelines"`
	// DiscardState allows an edit that loses state. A failed pipeline that the edit would cost
	// no state loses its whole checkpoint instead, which is the way out of a damaged one.
	DiscardState bool `json:"discard_state,omitempty"`
	// Revision, if set, must be the present one of each pipeline; that of a new pipeline is 0.
	Revision *uint64 `json:"revision,omitempty"`
}

// Effect is what a submission does to a pipeline.
type Effect string

// The effects.
const (
	Create    Effect = "create"
	Update    Effect = "update"
	Unchanged Effect = "unchanged"
	// Reset starts a failed pipeline again with no state, from the start of its input.
	Reset Effect = "reset"
)

// Change is what a submission would do, or did, to one pipeline.
type Change struct {
	Name   string `json:"name"`
	Effect Effect `json:"effect"`
	// Revision is the present one: before the change from Plan, and after it from Apply.
	Revision  uint64                `json:"revision"`
	Steps     []pipeline.StepChange `json:"steps"`
	StateLost bool                  `json:"state_lost"`
}

// Summary is a pipeline in brief.
type Summary struct {
	Name     string          `json:"name"`
	State    raftstore.Phase `json:"state"`
	Revision uint64          `json:"revision"`
	// Problem says why it is not running, or is not making checkpoints.
	Problem string                `json:"problem,omitempty"`
	Records pipeline.RecordCounts `json:"records"`
	// Tasks counts those that hold a slot.
	Tasks int `json:"tasks"`
}

// Status is a pipeline in full.
type Status struct {
	Summary
	// Lead is the worker that reads the sources and writes the sinks.
	Lead    string `json:"lead,omitempty"`
	Attempt uint64 `json:"attempt"`
	// Epoch is that of the plan, and Settled says that all state has reached its owners under it.
	Epoch      uint64            `json:"epoch"`
	Settled    bool              `json:"settled"`
	Checkpoint *CheckpointStatus `json:"checkpoint,omitempty"`
	// Restore is set if the present attempt loaded a checkpoint.
	Restore *RestoreStatus `json:"restore,omitempty"`
	// ExpectedOutage is for how many seconds output would stop if the worst of its workers to lose were killed.
	// It is absent unless the pipeline runs, and the other workers have the slots to go on with it.
	ExpectedOutage float64       `json:"expected_outage_seconds,omitempty"`
	Stages         []StageStatus `json:"stages"`
}

// CheckpointStatus describes the last checkpoint. Written is the part of its bytes that is new in it.
type CheckpointStatus struct {
	Number  uint64    `json:"number"`
	At      time.Time `json:"at"`
	Bytes   int64     `json:"bytes"`
	Written int64     `json:"written"`
}

// RestoreStatus is what it took to load a checkpoint.
type RestoreStatus struct {
	Rows    int64   `json:"rows"`
	Bytes   int64   `json:"bytes"`
	Seconds float64 `json:"seconds"`
}

// StageStatus is how one stage runs.
type StageStatus struct {
	Name        string   `json:"name"`
	Steps       []string `json:"steps"`
	Parallelism int      `json:"parallelism"`
	// Wanted is more than Parallelism while slots are lacking.
	Wanted       int                   `json:"wanted"`
	Pinned       bool                  `json:"pinned"`
	Partitioning pipeline.Partitioning `json:"partitioning"`
	// Tasks is empty unless the pipeline holds slots.
	Tasks []TaskStatus `json:"tasks"`
}

// TaskStatus is where one task runs.
type TaskStatus struct {
	ID     string `json:"id"`
	Worker string `json:"worker"`
	// StateRows is the number of keys and windows that it holds.
	StateRows int64 `json:"state_rows"`
}

// Explanation holds a pipeline's recent decisions, the oldest first.
type Explanation struct {
	Name      string               `json:"name"`
	Decisions []raftstore.Decision `json:"decisions"`
}

// Outcome says what a request did, for the user.
type Outcome struct {
	Message string `json:"message"`
	Warning string `json:"warning,omitempty"`
}

// Members lists the servers and the workers by name.
type Members struct {
	Leader  string         `json:"leader"`
	Servers []ServerStatus `json:"servers"`
	Workers []WorkerStatus `json:"workers"`
	// Store is the URL of the checkpoint store; empty means the servers' disks.
	Store string `json:"store,omitempty"`
	// Warning names an entry of the cost file that has no effect.
	Warning string `json:"warning,omitempty"`
}

// ServerStatus is a member of the Raft group.
type ServerStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	// State is "leader", "follower", "joining" (it has no vote yet) or "lost".
	State string `json:"state"`
}

// WorkerStatus is a worker that has registered.
type WorkerStatus struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Zone    string `json:"zone"`
	Rack    string `json:"rack"`
	// State is "ready", "draining", "drained" or "lost".
	State string `json:"state"`
	Slots int    `json:"slots"`
	Tasks int    `json:"tasks"`
	Cores int    `json:"cores"`
}
