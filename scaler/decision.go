package scaler

import (
	"cmp"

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
	// Checkpoint changes only the checkpoint interval, for the recovery goal, and Tuned only settings, for a Tuning.
	Checkpoint Action = pipeline.CheckpointAction
	Tuned      Action = "tune"
	// Recovered leaves the plan alone and says how a recovery went.
	Recovered Action = "recovered"
)

// Decision is a policy's answer to one observation.
type Decision struct {
	Action Action
	// Stages is the new plan, and is empty for Keep, Hold and Recovered.
	Stages []pipeline.StagePlan
	// Settings goes with Stages, which are the old ones if only settings change. If it is nil, they stay.
	Settings *pipeline.Settings
	// Reason is one line for the user.
	Reason string
	// Numbers is empty for Keep.
	Numbers Numbers
}

// Next returns the plan that follows from a decision that has Stages.
func (d *Decision) Next(plan pipeline.Plan) pipeline.Plan {
	return pipeline.Plan{Epoch: plan.Epoch + 1, Stages: d.Stages, Settings: *cmp.Or(d.Settings, &plan.Settings)}
}

// Resizes reports whether the decision changes the stages of a pipeline that runs.
func (d *Decision) Resizes() bool {
	return len(d.Stages) > 0 && d.Action != Start && d.Action != Checkpoint && d.Action != Tuned
}

// Numbers is the evidence for a decision. Every number in it is finite, and rates are in records a second.
type Numbers struct {
	Sources []Demand `json:"sources,omitempty"`
	Stages  []Sizing `json:"stages,omitempty"`
	// Outlook is set where a change is a restart.
	Outlook *Outlook `json:"outlook,omitempty"`
	// Recovery is set in a Standing and for a change of settings, once a recovery can be predicted.
	Recovery *Recovery `json:"recovery,omitempty"`
}

// Demand is what a source that can tell asks of the pipeline.
type Demand struct {
	Stage    string  `json:"stage"`
	Arrivals float64 `json:"arrivals"`
	// Forecast is for a second ahead.
	Forecast forecast.Estimate `json:"forecast"`
	Backlog  float64           `json:"backlog"`
	// Stalled counts the records that wait in partitions that cannot be read. Backlog leaves them out.
	Stalled float64 `json:"stalled,omitempty"`
	// Held counts those that wait for other input to catch up in event time. Backlog leaves them out too.
	Held float64 `json:"held,omitempty"`
	// CatchUp is the seconds until the backlog is gone, or 0 if there is none or it is not shrinking.
	CatchUp float64 `json:"catch_up_seconds,omitempty"`
}

// Sizing is what the models say of a stage that they have seen at work.
type Sizing struct {
	Stage string `json:"stage"`
	// Rate is the input that the stage is sized for.
	Rate           float64 `json:"rate"`
	SecondsARecord float64 `json:"seconds_a_record"`
	SecondsAByte   float64 `json:"seconds_a_byte"`
	// Bend is the power of the number of tasks that the time of a record rises with.
	Bend float64 `json:"bend,omitempty"`
	// Load is the share of its time that the hottest task needs for Rate under the
	// old plan, Predicted the same under the new one, and Ceiling the most that the goal allows.
	Load      float64 `json:"load"`
	Predicted float64 `json:"predicted"`
	Ceiling   float64 `json:"ceiling,omitempty"`
	// HotKey is the commonest key of a keyed stage, and HotShare its part of the records.
	HotKey   string  `json:"hot_key,omitempty"`
	HotShare float64 `json:"hot_share,omitempty"`
	// Limit is what keeps the stage from meeting its demand, if anything does.
	Limit Limit `json:"limit,omitempty"`
	// Wanted is set to the size that the stage would take, if there are not the slots for it.
	Wanted int `json:"wanted,omitempty"`
	// Floor is the one in force, if any.
	Floor int `json:"floor,omitempty"`
	// Check is the verdict on the stage's last change before this decision, if it has had time to show.
	Check *Check `json:"check,omitempty"`
}

// Check compares the records a second that a stage was predicted to be able to take under a new plan with what it can.
type Check struct {
	Epoch     uint64  `json:"epoch"`
	Predicted float64 `json:"predicted"`
	Measured  float64 `json:"measured"`
	Held      bool    `json:"held"`
}

// Outlook is what the planner last worked out, for all sources together.
type Outlook struct {
	Arrivals float64 `json:"arrivals"`
	Backlog  float64 `json:"backlog"`
	// Capacity is the arrivals that the chosen plan can take. It is meant to last Seconds, in which the forecast reaches Peak.
	Capacity float64 `json:"capacity"`
	Seconds  float64 `json:"seconds"`
	Peak     float64 `json:"peak"`
	// Pause and Startup are the seconds that a restart takes.
	Pause   float64 `json:"pause_seconds"`
	Startup float64 `json:"startup_seconds"`
}
