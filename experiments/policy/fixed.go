// Package policy holds the scaling policies that ALPS is compared with. Each
// is a controller.Policy, so it runs in the same loop and on the same engine.
package policy

import (
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// Fixed keeps the plan that a run starts with.
type Fixed struct{}

// Decide implements controller.Policy.
func (Fixed) Decide(pipeline.Plan, *pipeline.Observation) scaler.Decision { return scaler.Decision{} }
