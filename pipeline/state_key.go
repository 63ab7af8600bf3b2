package pipeline

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tsalps/tsalps/pipeline/digest"
	"github.com/tsalps/tsalps/pipeline/record"
)

// StateKey names the step's saved state, and is empty if it has none. It is unique in the pipeline, safe to
// show and to put in a file's name, and stays the same through the edits after which that state is still right.
func (s *Step) StateKey() string { return s.stateKey }

// trait is one thing that a step's state depends on. Values are part of the stored
// format: spelling one differently loses the state of every running pipeline.
type trait struct{ name, value string }

func (s *Step) traits() []trait {
	switch operation := s.Operation.(type) {
	case interface{ traits() []trait }:
		return operation.traits()
	case keyed:
		return slices.Concat(operation.traits(s), []trait{{"input's being endless", strconv.FormatBool(s.Endless)}}, s.lagTraits())
	default:
		return nil
	}
}

func spellFields(fields record.Schema) string {
	var spelled strings.Builder
	for _, field := range fields {
		fmt.Fprintf(&spelled, "%q: %s, ", field.Name, field.Type)
	}
	return spelled.String()
}

// plainStateKey is the key of a step that has no twin.
func (s *Step) plainStateKey() string {
	var values []string
	for _, t := range s.traits() {
		values = append(values, t.value)
	}
	if values == nil {
		return ""
	}
	return s.Operation.Kind() + "-" + digest.Of(values...)
}

// assignStateKeys tells twins, which are steps with equal traits, apart by what they write to, then by what
// they read, then by their durations, then by their other settings and the steps before them.
// No twin keeps the plain key, or another's state could pass to it.
func (s *Spec) assignStateKeys() {
	plain, lineage := map[*Step]string{}, map[*Step]string{}
	for _, step := range s.Steps {
		step.stateKey = step.plainStateKey()
		plain[step] = strings.TrimPrefix(step.stateKey, step.Operation.Kind()+"-")
		ancestry := []string{step.settings()}
		for _, from := range step.From {
			ancestry = append(ancestry, lineage[from])
		}
		lineage[step] = digest.Of(ancestry...)
	}
	ends := func(next func(*Step) []*Step) func(*Step) string {
		return func(step *Step) string {
			var keys []string
			for _, end := range endsOf(step, next) {
				keys = append(keys, plain[end])
			}
			slices.Sort(keys)
			return digest.Of(keys...)
		}
	}
	s.separateTwins(ends(func(step *Step) []*Step { return step.To }))
	s.separateTwins(ends(func(step *Step) []*Step { return step.From }))
	s.separateTwins((*Step).durations)
	s.separateTwins(func(step *Step) string { return lineage[step] })
	// Twins that are alike in all of that hold the same state, so any order will do.
	seen := map[string]int{}
	s.separateTwins(func(step *Step) string {
		seen[step.stateKey]++
		return strconv.Itoa(seen[step.stateKey])
	})
}

func (s *Spec) separateTwins(mark func(*Step) string) {
	holders := map[string]int{}
	for _, step := range s.Steps {
		holders[step.stateKey]++
	}
	for _, step := range s.Steps {
		if step.stateKey == "" || holders[step.stateKey] == 1 {
			continue
		}
		if own := mark(step); own != "" {
			step.stateKey = step.Operation.Kind() + "-" + digest.Of(step.stateKey, own)
		}
	}
}

// endsOf returns the steps at which the paths from start end.
func endsOf(start *Step, next func(*Step) []*Step) []*Step {
	reached, seen := []*Step{start}, map[*Step]bool{}
	for i := 0; i < len(reached); i++ {
		for _, step := range next(reached[i]) {
			if !seen[step] {
				reached, seen[step] = append(reached, step), true
			}
		}
	}
	return slices.DeleteFunc(reached, func(step *Step) bool { return len(next(step)) > 0 })
}

// settings spells what a step does to its records, which leaves out its name, its inputs and how it is run.
func (s *Step) settings() string {
	parts := []string{s.Operation.Kind()}
	for _, t := range s.traits() {
		parts = append(parts, t.value)
	}
	if operation, ok := s.Operation.(configured); ok {
		parts = append(parts, operation.settings(s)...)
	}
	if durations := s.durations(); durations != "" {
		parts = append(parts, durations)
	}
	return digest.Of(parts...)
}
