package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// The controls that keep ALPS from acting.
const (
	controlFrozen = "frozen"
	controlAdvice = "advice"
	controlPinned = "pinned"
)

// Explanation says why a pipeline runs as it does.
type Explanation struct {
	Name      string         `json:"name"`
	Now       []Cause        `json:"now" doc:"Why nothing is being done, the most decisive cause first"`
	Numbers   scaler.Numbers `json:"numbers" doc:"The evidence for that"`
	Tuning    *Tuning        `json:"tuning,omitempty" doc:"Absent unless its file has tuning: auto"`
	Decisions []Decision     `json:"decisions" doc:"The recent ones, the oldest first"`
}

// Cause is one reason why the controller is not changing a pipeline.
type Cause struct {
	State  string `json:"state" doc:"One of the controls, grouped, a state of the scaler, or that of a pipeline that does not run"`
	Reason string `json:"reason"`
}

// Decision is an entry of the log, with how it turned out.
type Decision struct {
	raftstore.Decision
	Checks map[string]scaler.Check `json:"checks,omitempty" doc:"By stage, whether the predicted capacity came about"`
}

// Predicts reports whether the decision is a change that ALPS made, and so has a prediction to check.
func (d *Decision) Predicts() bool {
	action := scaler.Action(d.Action)
	return action == scaler.Grow || action == scaler.Shrink || action == scaler.Repartition
}

// Explanation says why the pipeline is not being changed now, and gives its recent decisions.
func (p *Picture) Explanation() Explanation {
	return Explanation{
		Name: p.Record.Definition.Name, Now: p.causes(), Numbers: p.standing().Numbers, Tuning: p.Tuning,
		Decisions: checked(p.Record.Decisions, slices.Concat(p.Readings.Verdicts, VerdictsIn(p.Standing.Numbers))),
	}
}

// controls returns what the user has done to keep ALPS from acting, the widest first.
func (p *Picture) controls() []Cause {
	var causes []Cause
	if p.Freeze != nil {
		ending := cmp.Or(untilClause(p.Freeze.Until), " until tsalps unfreeze")
		causes = append(causes, Cause{controlFrozen, "all scaling is frozen" + ending})
	}
	if p.Spec.Advise {
		reason := cmp.Or(p.Record.Flink.Rival, "its file asks for advice, so decisions are recorded and not applied")
		causes = append(causes, Cause{controlAdvice, reason})
	}
	for _, stage := range p.Spec.Stages {
		if tasks := p.Record.Pins[stage.Name]; tasks > 0 {
			causes = append(causes, Cause{controlPinned, Pin{stage, tasks, p.Record.PinsUntil[stage.Name]}.String()})
		}
	}
	return causes
}

// causes says why nothing is being done now.
func (p *Picture) causes() []Cause {
	causes, record, standing := p.controls(), &p.Record, p.standing()
	switch {
	case record.Phase != raftstore.Running:
		return append([]Cause{notRunning(record.Phase, record.Problem)}, causes...)
	case p.current() && p.Seen.Silent:
		return append(causes, Cause{string(scaler.Blind), "keeping the plan until there are measurements: " + p.Seen.Problem})
	case standing.State == "":
		return append(causes, Cause{string(scaler.Learning), "it has not been observed yet"})
	}
	present := Cause{string(standing.State), standing.Reason}
	if standing.State == scaler.Asking && p.handsOff() {
		present.Reason = "if it were free to, it would change this: " + present.Reason
	}
	shortages := p.shortages()
	if causes = append(causes, shortages...); standing.State == scaler.Steady && len(shortages) > 0 {
		return causes
	}
	return append(causes, present)
}

func notRunning(state raftstore.Phase, problem string) Cause {
	return Cause{string(state), cmp.Or(problem, "it is not running")}
}

func (p *Picture) shortages() (causes []Cause) {
	if !p.planned() {
		return nil
	}
	for i, stage := range p.Record.Plan.Stages {
		if wanted := p.Wanted(i); wanted > stage.Parallelism {
			reason := fmt.Sprintf("%s has %d of the %d tasks that are wanted, for lack of slots", stage.Name, stage.Parallelism, wanted)
			causes = append(causes, Cause{string(scaler.Limited), reason})
		}
	}
	return causes
}

func (p *Picture) handsOff() bool { return p.Freeze != nil || p.Spec.Advise }

// Verdict says whether the prediction for one stage held.
type Verdict struct {
	Stage string
	scaler.Check
}

// VerdictsIn returns those among some numbers.
func VerdictsIn(numbers scaler.Numbers) (verdicts []Verdict) {
	for _, sizing := range numbers.Stages {
		if sizing.Check != nil {
			verdicts = append(verdicts, Verdict{sizing.Stage, *sizing.Check})
		}
	}
	return verdicts
}

// checked returns the decisions, each with the verdicts on its predictions. A verdict
// comes after its decision, so it is found in the numbers of a later one, or is among those known.
func checked(decisions []raftstore.Decision, known []Verdict) []Decision {
	for _, decision := range decisions {
		var numbers scaler.Numbers
		if json.Unmarshal(decision.Numbers, &numbers) == nil {
			known = append(known, VerdictsIn(numbers)...)
		}
	}
	verdicts := map[uint64]map[string]scaler.Check{}
	for _, verdict := range known {
		if verdicts[verdict.Epoch] == nil {
			verdicts[verdict.Epoch] = map[string]scaler.Check{}
		}
		verdicts[verdict.Epoch][verdict.Stage] = verdict.Check
	}
	all := make([]Decision, len(decisions))
	for i, decision := range decisions {
		if all[i].Decision = decision; all[i].Predicts() {
			all[i].Checks = verdicts[decision.Epoch]
		}
	}
	return all
}
