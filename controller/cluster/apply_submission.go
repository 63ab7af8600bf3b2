package cluster

import (
	"github.com/tsalps/tsalps/pipeline"
)

// Submission is the pipelines of one file, to plan or apply.
type Submission struct {
	Pipelines pipeline.Definitions `json:"pipelines"`
	Modules   map[string][]byte    `json:"modules,omitempty" doc:"The WebAssembly modules that the cluster lacks, by hash"`

	DiscardState bool `json:"discard_state,omitempty" doc:"Allows a loss of state or rows, or else resets a failed pipeline"`

	Revision *uint64 `json:"revision,omitempty" doc:"If set, must be the present one of each pipeline; 0 for a new one"`
	Prune    bool    `json:"prune,omitempty" doc:"Deletes those that the selector matches and that are not submitted"`
	Selector string  `json:"selector,omitempty"`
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
	// Delete is for a pipeline that is pruned.
	Delete Effect = "delete"
)

// Change is what a submission would do, or did, to one pipeline.
type Change struct {
	Name      string                `json:"name"`
	Effect    Effect                `json:"effect"`
	Revision  uint64                `json:"revision" doc:"The present one: before the change in a plan, and after it in an apply"`
	Steps     []pipeline.StepChange `json:"steps" doc:"Left out where over 20 pipelines are submitted, unless state is lost"`
	StateLost bool                  `json:"state_lost"`
	Warning   string                `json:"warning,omitempty"`
}
