package pipeline

import (
	"slices"
	"strings"
	"time"
)

// Comparison is what an edit does to a pipeline.
type Comparison struct {
	// Steps holds the steps of the edited pipeline in order, and then those that were removed.
	Steps     []StepChange `json:"steps"`
	StateLost bool         `json:"state_lost"`
}

// StepChange is what an edit does to one step.
type StepChange struct {
	Name string `json:"name"`
	// Was is its earlier name, if that was another.
	Was    string `json:"was,omitempty"`
	Kind   string `json:"kind"`
	Change Change `json:"change"`
	State  Fate   `json:"state"`
	// Reason says why its state is lost.
	Reason string `json:"reason,omitempty"`
}

// Change says how a step differs after an edit.
type Change string

// The changes. A step has Changed if its name, its settings or the steps that it reads have.
const (
	Added     Change = "added"
	Removed   Change = "removed"
	Changed   Change = "changed"
	Unchanged Change = "unchanged"
)

// Fate says what becomes of a step's state in an edit.
type Fate string

// The fates.
const (
	StateKept Fate = "kept"
	StateNew  Fate = "new"
	StateLost Fate = "lost"
	Stateless Fate = "none"
)

// Compare says what replacing before, which is nil for a new pipeline, with after does to each step.
func Compare(before, after *Spec) Comparison {
	if before == nil {
		before = &Spec{}
	}
	earlier, removed := pairSteps(before.Steps, after.Steps)
	var changes []StepChange
	for _, step := range after.Steps {
		changes = append(changes, changeOf(step, earlier))
	}
	for _, step := range removed {
		change := StepChange{Name: step.Name, Kind: step.Operation.Kind(), Change: Removed, State: Stateless}
		if step.stateKey != "" {
			change.State, change.Reason = StateLost, "the step is removed"
		}
		changes = append(changes, change)
	}
	lost := slices.ContainsFunc(changes, func(c StepChange) bool { return c.State == StateLost })
	return Comparison{Steps: changes, StateLost: lost}
}

// pairSteps finds the earlier self of each step, by the surest likeness first, and returns the steps left over.
func pairSteps(before, after []*Step) (earlier map[*Step]*Step, removed []*Step) {
	earlier, removed = map[*Step]*Step{}, slices.Clone(before)
	for _, likeness := range []func(*Step) string{
		(*Step).StateKey,
		func(s *Step) string { return s.settings() + s.Name },
		(*Step).settings,
		func(s *Step) string { return s.Operation.Kind() + " " + s.Name },
	} {
		candidates, paired := map[string][]*Step{}, map[*Step]bool{}
		for _, step := range removed {
			like := likeness(step)
			candidates[like] = append(candidates[like], step)
		}
		for _, step := range after {
			if like := likeness(step); earlier[step] == nil && like != "" && len(candidates[like]) > 0 {
				earlier[step], candidates[like] = candidates[like][0], candidates[like][1:]
				paired[earlier[step]] = true
			}
		}
		removed = slices.DeleteFunc(removed, func(step *Step) bool { return paired[step] })
	}
	return earlier, removed
}

func changeOf(step *Step, earlier map[*Step]*Step) StepChange {
	change := StepChange{Name: step.Name, Kind: step.Operation.Kind(), Change: Changed}
	was := earlier[step]
	switch {
	case was == nil:
		change.Change = Added
	case was.Name != step.Name:
		change.Was = was.Name
	case was.settings() == step.settings() && was.tuning() == step.tuning() &&
		was.floors == step.floors && was.access() == step.access() &&
		slices.EqualFunc(was.From, step.From, func(old, from *Step) bool { return earlier[from] == old }):
		change.Change = Unchanged
	}
	switch {
	case step.stateKey == "":
		change.State = Stateless
	case was == nil:
		change.State = StateNew
	case was.stateKey == step.stateKey:
		change.State = StateKept
	default:
		change.State, change.Reason = StateLost, whyLost(was, step)
	}
	return change
}

// tuning is how the user asked for a step to be run.
type tuning struct {
	cost         time.Duration
	parallelism  Bounds
	partitioning Partitioning
}

func (s *Step) tuning() tuning {
	if s.Stage.Steps[0] != s {
		return tuning{}
	}
	return tuning{s.Cost, s.Stage.Parallelism, s.Stage.Partitioning}
}

func whyLost(was, step *Step) string {
	var changed []string
	old, now := was.traits(), step.traits()
	for _, t := range slices.Concat(now, old) {
		if slices.Contains(old, t) != slices.Contains(now, t) && !slices.Contains(changed, t.name) {
			changed = append(changed, t.name)
		}
	}
	if len(changed) == 0 {
		return "another step has or had the same kind of state, and what tells the two apart changed"
	}
	return "its " + strings.Join(changed, " and ") + " changed"
}

// access stands for the credentials and options of a step that reads or writes. No state depends on them.
func (s *Step) access() string {
	switch operation := s.Operation.(type) {
	case *Read:
		return operation.options
	case *Write:
		return operation.options
	default:
		return ""
	}
}
