package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// Outcome says what a request did, for the user.
type Outcome struct {
	Message string   `json:"message"`
	Warning string   `json:"warning,omitempty"`
	Freed   []string `json:"freed,omitempty" doc:"The workers that a rescale left with no task of the pipeline"`
}

// AllAre is the outcome of a request for the pipelines that a selector matches, which is refused if there are none.
func AllAre(count int, state string) (Outcome, error) {
	switch count {
	case 0:
		return Outcome{}, NotFound("no pipeline has such labels: tsalps list shows those that there are")
	case 1:
		return Outcome{Message: "1 pipeline is " + state}, nil
	default:
		return Outcome{Message: fmt.Sprintf("%d pipelines are %s", count, state)}, nil
	}
}

// Expiry says how long a pin or a freeze lasts.
type Expiry struct {
	For string `json:"for,omitempty" example:"2h" doc:"Left out, it lasts until it is undone"`
}

// end returns when something that begins now expires, or zero if it does not.
func (e Expiry) end(now time.Time) (time.Time, error) {
	if e.For == "" {
		return time.Time{}, nil
	}
	period, err := pipeline.ParsePeriod(e.For)
	if err != nil {
		return time.Time{}, Invalid("%w", err)
	}
	return now.Add(period).UTC(), nil
}

// Freeze returns one that begins now.
func (e Expiry) Freeze(now time.Time) (raftstore.Freeze, error) {
	until, err := e.end(now)
	return raftstore.Freeze{Since: now, Until: until}, err
}

// Frozen is the outcome of putting a freeze in force, or with the zero one of ending it.
func Frozen(freeze raftstore.Freeze) Outcome {
	if freeze.Since.IsZero() {
		return Outcome{Message: "scaling is not frozen"}
	}
	return Outcome{Message: "scaling is frozen" + untilClause(freeze.Until)}
}

// Rescaling asks for the size of a step's stage.
type Rescaling struct {
	Step  string `json:"step"`
	Tasks int    `json:"tasks" minimum:"0" doc:"0 hands the stage back to the controller"`
	Expiry
}

// Pin returns what the rescaling means for a pipeline, if its file allows that.
func (r Rescaling) Pin(spec *pipeline.Spec, now time.Time) (Pin, error) {
	until, err := r.end(now)
	if err != nil {
		return Pin{}, err
	}
	if r.Tasks == 0 && !until.IsZero() {
		return Pin{}, Invalid("only a pin can expire: give a number of tasks, or no time")
	}
	step, err := FindStep(spec, r.Step)
	if err != nil {
		return Pin{}, err
	}
	if bounds := step.Stage.Parallelism; r.Tasks != 0 && bounds.Clamp(r.Tasks) != r.Tasks {
		return Pin{}, Invalid("%s may have from %d to %d tasks, not %d: its parallelism in the file sets the bounds",
			step.Stage.Name, bounds.Min, bounds.Max, r.Tasks)
	}
	return Pin{Stage: step.Stage, Tasks: r.Tasks, Until: until}, nil
}

// FindStep returns the step that a user names.
func FindStep(spec *pipeline.Spec, name string) (*pipeline.Step, error) {
	var names []string
	for _, step := range spec.Steps {
		if step.Name == name {
			return step, nil
		}
		names = append(names, step.Name)
	}
	return nil, NotFound("%q has no step %q: its steps are %s", spec.Name, name, strings.Join(names, ", "))
}

// Pin is a size that the user chooses, or with no tasks the end of one.
type Pin struct {
	Stage *pipeline.Stage
	Tasks int
	Until time.Time
}

func (p Pin) String() string {
	switch p.Tasks {
	case 0:
		return p.Stage.Name + " is sized by the controller"
	case 1:
		return p.Stage.Name + " is pinned to 1 task" + untilClause(p.Until)
	default:
		return fmt.Sprintf("%s is pinned to %d tasks%s", p.Stage.Name, p.Tasks, untilClause(p.Until))
	}
}

// PinExpired is the reason for the end of a pin that has had its time.
func PinExpired(stage string) string {
	return fmt.Sprintf("the pin of %s has expired, so it is sized by the controller", stage)
}

func untilClause(until time.Time) string {
	if until.IsZero() {
		return ""
	}
	return " until " + until.UTC().Format(time.DateTime+" MST")
}
