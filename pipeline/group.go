package pipeline

import (
	"cmp"
	"fmt"
	"slices"
)

// Grouped is the work of all members of a group, from their first keyed steps on.
type Grouped struct{}

// Kind implements Operation.
func (*Grouped) Kind() string { return "members" }

// GroupDefinition returns the definition of a group, which reads what the pipeline first reads.
func GroupDefinition(name string, first Definition) Definition {
	first.Name, first.Group = name, true
	return first
}

// group returns the Spec of a group that has s as a member.
func (s *Spec) group(name string) (*Spec, error) {
	at := slices.IndexFunc(s.Steps, func(step *Step) bool { return len(step.From) == 0 })
	if at < 0 {
		return nil, fmt.Errorf("the group %q has no source", name)
	}
	first, anySize := s.Steps[at], Bounds{Min: 1, Max: MaxParallelism}
	read := &Step{Name: "read", Operation: first.Operation, Output: first.Output, Endless: first.Endless, stateKey: first.stateKey}
	members := &Step{Name: "members", Operation: &Grouped{}, From: []*Step{read}, Input: read.Output, Endless: read.Endless}
	read.To = []*Step{members}
	read.Stage = &Stage{Name: read.Name, Steps: []*Step{read}, Parallelism: anySize, Partitioning: None}
	members.Stage = &Stage{
		Name: members.Name, Steps: []*Step{members}, From: []*Stage{read.Stage}, Parallelism: anySize, Partitioning: Hash,
	}
	named := s.Rejection.placeFor(s.Name, name)
	rejection := Rejection{Action: Keep, Place: cmp.Or(named, s.Rejection.Place), ByMember: named != nil}
	return &Spec{
		Name: name, Group: true, Goals: s.Goals, Rejection: rejection,
		Steps: []*Step{read, members}, Stages: []*Stage{read.Stage, members.Stage},
	}, nil
}
