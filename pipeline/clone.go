package pipeline

import "slices"

// Clone copies the steps and stages, but not their operations.
func (s *Spec) Clone() *Spec {
	twin := *s
	twin.Steps, twin.Stages = copies(s.Steps), copies(s.Stages)
	for _, stage := range twin.Stages {
		stage.Steps, stage.From = twins(stage.Steps, s.Steps, twin.Steps), twins(stage.From, s.Stages, twin.Stages)
	}
	for _, step := range twin.Steps {
		step.From, step.To = twins(step.From, s.Steps, twin.Steps), twins(step.To, s.Steps, twin.Steps)
		step.Stage = twin.Stages[slices.Index(s.Stages, step.Stage)]
	}
	return &twin
}

func copies[T any](originals []*T) (copied []*T) {
	for _, original := range originals {
		copied = append(copied, new(*original))
	}
	return copied
}

// twins returns the copies of some of the originals.
func twins[T any](some, originals, copied []*T) (found []*T) {
	for _, original := range some {
		found = append(found, copied[slices.Index(originals, original)])
	}
	return found
}
