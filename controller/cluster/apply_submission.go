package cluster

import (
	"github.com/tsalps/tsalps/pipeline"
)

// Submission is the pipelines of one file, to plan or apply.
type Submission struct {
	Pipelines pipeline.Definitions `json:"pipelines"`
	// Modules holds the WebAssembly modules that the pipelines name, by hash. One that the cluster has may be left out.
	Modules map[string][]byte `json:"modules,omitempty"`
	// DiscardState allows an edit that loses state. A failed pipeline that the edit would cost
	// no state loses its whole checkpoint instead, which is the way out of a damaged one.
	DiscardState bool `json:"discard_state,omitempty"`
	// Revision, if set, must be the present one of each pipeline; that of a new pipeline is 0.
	Revision *uint64 `json:"revision,omitempty"`
	// Prune deletes the pipelines that Selector matches and that are not submitted. It needs a Selector.
	Prune    bool   `json:"prune,omitempty"`
	Selector string `json:"selector,omitempty"`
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
	Name   string `json:"name"`
	Effect Effect `json:"effect"`
	// Revision is the present one: before the change from Plan, and after it from Apply.
	Revision uint64 `json:"revision"`
	// Steps is left out where more than 20 pipelines are submitted, unless state is lost.
	Steps     []pipeline.StepChange `json:"steps"`
	StateLost bool                  `json:"state_lost"`
}
