package grouping

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// LiftAction is that of the decision by which a member leaves its group.
const LiftAction = "lift"

// A member is hot once it has taken hotCores of a core, and hotShare of its group's time, for hotAfter.
const (
	hotCores, hotShare = 0.3, 0.25
	hotAfter           = 3 * time.Second
	// One that is still in its group is named again after hotAgain, since what kept it there may have passed.
	hotAgain = 5 * time.Minute
)

// Lift returns the batch that has a member leave its group at the next checkpoint, to run alone from there.
func Lift(known Known, member *raftstore.Member, reason string, terms Terms) (raftstore.Batch, error) {
	if member.Successor != nil {
		return raftstore.Batch{}, nil
	}
	for _, place := range member.Claims {
		if shares := known.Claimants(place); len(shares) > 1 || shares[0].Pipelines > 1 {
			return raftstore.Batch{}, view.Conflict("%q cannot leave its group, since others there write to %q too: "+
				"give it a path of its own first", member.Name(), place)
		}
	}
	group, _ := known.Pipeline(member.Group)
	leaving, err := lifted(&group, member, member.Definition, reason, terms)
	if err != nil {
		return raftstore.Batch{}, err
	}
	group, _ = revive(group)
	group.Decisions = []raftstore.Decision{{Action: LiftAction, Reason: member.Name() + " is to run alone: " + reason}}
	return raftstore.Batch{Pipelines: []raftstore.Pipeline{group}, Members: []*raftstore.Member{leaving}}, nil
}

// LiftHot is Lift for a member that has grown hot. If it cannot leave, the batch only records why.
func LiftHot(known Known, member *raftstore.Member, reason string, terms Terms) raftstore.Batch {
	batch, err := Lift(known, member, reason, terms)
	if err != nil {
		group, _ := known.Pipeline(member.Group)
		group.Decisions = []raftstore.Decision{{Action: string(scaler.Hold), Reason: fmt.Sprintf("%v (%s)", err, reason)}}
		batch.Pipelines = []raftstore.Pipeline{group}
	}
	return batch
}

// Shelved returns a member that is to leave its group and then rest, with its state and its place in the input.
// It is nil for one that has no state, or that could not go on from there.
func Shelved(known Known, member *raftstore.Member, terms Terms) *raftstore.Member {
	if member.Successor == nil {
		group, _ := known.Pipeline(member.Group)
		spec, err := member.Definition.Parse()
		if err != nil || blank(&group) || !spec.Endless() || !spec.Reads()[0].Capabilities().Rewinds {
			return nil
		}
		batch, err := Lift(known, member, "the file no longer has it", terms)
		if err != nil {
			return nil
		}
		member = batch.Members[0]
	}
	shelved := *member
	shelved.Wanted = raftstore.WantStopped
	return &shelved
}

// lifted returns a member whose successor has a definition.
func lifted(
	group *raftstore.Pipeline, member *raftstore.Member, definition pipeline.Definition, reason string, terms Terms,
) (*raftstore.Member, error) {
	switch {
	case member.Held:
		return nil, view.Conflict("%q is still catching up with %s: try again when it has", member.Name(), group.Follows)
	case group.Phase == raftstore.Finished:
		return nil, view.Conflict("%q has finished in a group, which it can no longer leave: delete it, and apply it anew",
			member.Name())
	}
	spec, err := definition.Parse()
	if err != nil {
		return nil, err
	}
	successor := raftstore.Pipeline{Definition: definition, Revision: member.Revision, Claims: ClaimsOf(spec)}
	before, err := member.Definition.Parse()
	if err != nil {
		return nil, err
	}
	if !before.Reads()[0].Capabilities().Rewinds && KeepsInput(pipeline.Compare(before, spec)) {
		successor.Follows, successor.Source = member.Group, group.Source
	}
	if member.Successor != nil {
		successor.ID = member.Successor.ID
	} else {
		successor.ID = terms.NewID()
	}
	successor.Plan = pipeline.Plan{Epoch: 1, Stages: scaler.FirstStages(spec, terms.Cores)}
	successor.Decisions = []raftstore.Decision{{
		Epoch: 1, Action: LiftAction, Reason: fmt.Sprintf("lifted out of %s with its state: %s", member.Group, reason),
	}}
	leaving := *member
	leaving.Successor = &successor
	return &leaving, nil
}

// KeepsInput reports whether a pipeline goes on from where it was in some source, after an edit.
func KeepsInput(edit pipeline.Comparison) bool {
	return slices.ContainsFunc(edit.Steps, func(step pipeline.StepChange) bool {
		return step.Kind == new(pipeline.Read).Kind() && step.State == pipeline.StateKept
	})
}

// Grounded returns the batch that calls off the lifts which a group's job has refused. An edit that asked for one is undone.
func Grounded(known Known, observation *pipeline.GroupObservation) (batch raftstore.Batch) {
	var refusals []raftstore.Decision
	for _, sick := range observation.Sick {
		member, exists := known.Member(sick.Name)
		if !sick.Stays || !exists || member.Successor == nil {
			continue
		}
		staying := *member
		if spec, err := member.Definition.Parse(); err == nil {
			staying.Labels, staying.Goal = spec.Labels, spec.Goals.Latency
		}
		staying.Successor, batch.Members = nil, append(batch.Members, &staying)
		refusals = append(refusals, raftstore.Decision{Action: string(scaler.Hold), Reason: staysPrefix(sick.Name) + sick.Cause})
	}
	if len(refusals) > 0 {
		group, _ := known.Pipeline(batch.Members[0].Group)
		group.Decisions = refusals
		batch.Pipelines = []raftstore.Pipeline{group}
	}
	return batch
}

func staysPrefix(name string) string { return name + ": " }

// WhyStaying returns the refusal of a member's last lift.
func WhyStaying(known Known, member *raftstore.Member) error {
	group, _ := known.Pipeline(member.Group)
	for _, decision := range slices.Backward(group.Decisions) {
		if strings.HasPrefix(decision.Reason, staysPrefix(member.Name())) {
			return view.Conflict("%s", decision.Reason)
		}
	}
	return view.Conflict("%q stays in its group: 'tsalps explain %s' says why", member.Name(), member.Group)
}

// HotMembers follows the heaviest members of a group from one observation to the next. Its zero value is ready.
type HotMembers struct {
	// spells says by number how long each has been hot. named says when Observe last returned each, by clock.
	spells, named map[uint64]time.Duration
	clock         time.Duration
}

// Observe returns a member that has been hot for long enough, and why it should run alone.
func (h *HotMembers) Observe(observation *pipeline.Observation) (name, reason string) {
	earlier := h.spells
	h.spells, h.clock = nil, h.clock+observation.Interval
	maps.DeleteFunc(h.named, func(_ uint64, at time.Duration) bool { return h.clock-at > hotAgain })
	for _, heavy := range observation.Group.Heavy {
		if heavy.Share < hotShare || heavy.Cores < hotCores || h.named[heavy.Number] > 0 {
			continue
		}
		if h.spells == nil {
			h.spells = map[uint64]time.Duration{}
		}
		if h.spells[heavy.Number] = earlier[heavy.Number] + observation.Interval; h.spells[heavy.Number] < hotAfter || name != "" {
			continue
		}
		if h.named == nil {
			h.named = map[uint64]time.Duration{}
		}
		h.named[heavy.Number] = h.clock
		name, reason = heavy.Name, fmt.Sprintf("it takes %.0f%% of the group's time, which is %.1f cores", 100*heavy.Share, heavy.Cores)
	}
	return name, reason
}
