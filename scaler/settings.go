package scaler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler/recovery"
)

// Tuning is what trials have shown to be enough for the present load. Its zero value asks for nothing.
type Tuning struct {
	// Settings give way to those of the file, and their Checkpoint can only shorten the interval.
	Settings pipeline.Settings
	// Ceilings holds the most tasks of each stage, or 0. They hold neither against a floor nor after a failure.
	Ceilings []int
	// Reason is one line for the user.
	Reason string
}

// Tune holds until it is next called. Before the first call, the settings of the plan are left as they are.
func (a *ALPS) Tune(tuning Tuning) {
	a.tuning = copied(a.tuning, &tuning)
	for i, s := range a.stages {
		if s.tuned = 0; i < len(tuning.Ceilings) {
			s.tuned = tuning.Ceilings[i]
		}
	}
}

// resettle returns the decision, if any, that is due while the stages stay as they are.
func (a *ALPS) resettle(plan pipeline.Plan) Decision {
	c := &a.chiron
	if c.unreported {
		c.unreported = false
		return Decision{Action: Recovered, Reason: DescribeOutcome(&c.model.Last)}
	}
	wanted := a.wantedSettings(plan.Settings)
	if wanted == plan.Settings || c.recovering != nil || wanted == a.askedSettings && a.engine.now-a.settingsAskedAt < repeatAfter {
		return Decision{}
	}
	a.askedSettings, a.settingsAskedAt = wanted, a.engine.now
	decision := Decision{Stages: slices.Clone(plan.Stages), Settings: new(plan.Settings)}
	decision.Numbers.Recovery = c.predict(wanted.Checkpoint)
	switch r := decision.Numbers.Recovery; {
	case r != nil && wanted.Checkpoint != plan.Settings.Checkpoint && wanted.Checkpoint == c.interval:
		decision.Action, decision.Settings.Checkpoint = Checkpoint, wanted.Checkpoint
		decision.Reason = fmt.Sprintf("checkpoints every %v → %v: %s",
			c.effective(plan.Settings.Checkpoint), c.effective(wanted.Checkpoint), c.explainInterval(r))
	case a.asked == "" && a.tuning != nil:
		decision.Action, *decision.Settings = Tuned, wanted
		decision.Reason = cmp.Or(a.tuning.Reason, "back to the usual settings")
	default:
		return Decision{}
	}
	return decision
}

func (a *ALPS) wantedSettings(present pipeline.Settings) pipeline.Settings {
	c, wanted := &a.chiron, present
	if wanted.Checkpoint = c.interval; a.tuning != nil {
		wanted = a.tuning.Settings
		if wanted.Checkpoint == 0 || wanted.Checkpoint >= c.effective(c.interval) {
			wanted.Checkpoint = c.interval
		}
	}
	if wanted = c.spec.Settings.Or(wanted); c.effective(wanted.Checkpoint) == c.effective(present.Checkpoint) {
		wanted.Checkpoint = present.Checkpoint
	}
	return wanted
}

func (c *chiron) explainInterval(r *Recovery) string {
	load := "at " + FormatCount(c.rate) + "/s"
	if c.ahead > notable*c.rate {
		load += ", forecast up to " + FormatCount(c.ahead) + "/s"
	}
	choice := c.choice()
	switch goal, worst := c.spec.Goals.Recovery, choice.Worst(choice.Expected, duration(r.Interval)); {
	case r.Interval <= r.Affords:
		return fmt.Sprintf("%s, that is the longest that keeps the recovery goal of %v safe", load, goal)
	case worst <= goal.Seconds():
		return fmt.Sprintf("%s, a recovery could take %s, which leaves little of the goal of %v", load, formatSeconds(worst), goal)
	case r.Interval > recovery.DefaultInterval.Seconds():
		return fmt.Sprintf("%s, the recovery goal of %v is at risk, but more checkpoints would cost too much", load, goal)
	default:
		return fmt.Sprintf("%s, the recovery goal of %v is at risk, and more checkpoints would hardly help", load, goal)
	}
}
