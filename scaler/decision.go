package scaler

import (
	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline"
)

// Action is what a decision does.
type Action string

// The actions. A decision that changes several stages has the first of Grow, Shrink and Repartition that it holds.
const (
	// Keep leaves the plan alone and has nothing to say.
	Keep Action = ""
	// Hold leaves the plan alone and says why a change would not help.
	Hold Action = "hold"
	// Start is the plan that a run begins with.
	Start       Action = "start"
	Grow        Action = "grow"
	Shrink      Action = "shrink"
	Repartition Action = "repartition"
)

// Decision is a policy's answer to one observation.
type Decision struct {
	Action Action
	// Stages is the new plan, and is empty for Keep and Hold.
	Stages []pipeline.StagePlan
	// Reason is one line for the user.
	Reason  string
	Numbers Numbers
}

// Numbers is the evidence for a decision. Every number in it is finite, and rates are in records a second.
type Numbers struct {
	Sources []Demand `json:"sources,omitempty"`
	Stages  []Sizing `json:"stages,omitempty"`
}

// Demand is what a source that can tell asks of the pipeline.
type Demand struct {
	Stage    string            `json:"stage"`
	Arrivals float64           `json:"arrivals"`
	Forecast forecast.Estimate `json:"forecast"`
	Backlog  float64           `json:"backlog"`
}

// Sizing is what the models say of a stage that they have seen at work.
type Sizing struct {
	Stage string `json:"stage"`
	// Rate is the input that the stage is sized for.
	Rate           float64 `json:"rate"`
	SecondsARecord float64 `json:"seconds_a_record"`
	SecondsAByte   float64 `json:"seconds_a_byte"`
	// Load is the share of its time that the hottest task needs for Rate under
	// the old plan, and Predicted the same under the new one.
	Load      float64 `json:"load"`
	Predicted float64 `json:"predicted"`
	// HotKey is the commonest key of a keyed stage, and HotShare its part of the records.
	HotKey   string  `json:"hot_key,omitempty"`
	HotShare float64 `json:"hot_share,omitempty"`
	// Limit is what keeps the stage from meeting its demand, if anything does.
	Limit Limit `json:"limit,omitempty"`
	// Wanted is set to the size that the stage would take, if there are not the slots for it.
	Wanted int `json:"wanted,omitempty"`
}
