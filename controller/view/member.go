package view

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

// grouped is the Cause for which a member is not scaled by itself.
const grouped = "grouped"

// Figures is what a group's job says of one member. They are zero if it could not be asked.
type Figures = pipeline.MemberFigures

// Sharing says what a pipeline shares with others, or why it shares nothing.
type Sharing struct {
	With         int     `json:"with" doc:"How many other pipelines share its source, tasks and checkpoints"`
	Alike        int     `json:"alike" doc:"How many of those share its code too"`
	BusySeconds  float64 `json:"busy_seconds,omitempty" doc:"The time that it has taken since its group last started"`
	BacklogBytes int64   `json:"backlog_bytes,omitempty" doc:"The output that waits on disk for its destinations"`
	Alone        string  `json:"alone,omitempty" doc:"Why it is in no group"`
}

// whyAlone says why a pipeline is in no group.
func (p *Picture) whyAlone() string {
	if p.Spec.Alone != "" {
		return p.Spec.Alone
	}
	for _, decision := range p.Record.Decisions {
		if decision.Action == "lift" {
			return decision.Reason
		}
	}
	return "too few others read its source when it started"
}

// Member sums up one. Its rate, latency, lag and checkpoint are those of the group, which also has the tasks.
func (g *Group) Member(member *raftstore.Member, figures Figures) Summary {
	s := g.Summary
	s.Name, s.Labels, s.Revision, s.Group = member.Name(), labelsOf(member.Labels), member.Revision, g.Summary.Name
	s.Goal, s.Records = member.Goal.Seconds(), recordsOf(figures.Records)
	s.Members, s.Tasks, s.Spark, s.Saving, s.LastDecision = nil, 0, nil, nil, nil
	for _, heavy := range g.Summary.Members.Heavy {
		if heavy.Name == s.Name {
			s.Share = heavy.Share
		}
	}
	switch sick := figures.Sick; {
	case member.Wanted == raftstore.WantStopped:
		s.end(raftstore.Stopped, "")
	case sick != nil && sick.Failed:
		s.end(raftstore.Failed, sick.Cause)
	case sick != nil:
		// The job does not say which step it is.
		trouble := pipeline.Trouble{Step: "a connector", Cause: sick.Cause, Since: sick.Since}
		if sick.Stays {
			trouble.Step = "lifting it out"
		}
		s.Troubles = append(slices.Clip(s.Troubles), trouble)
	}
	s.Health = g.health(&s)
	return s
}

// end has a member no longer take part in what its group does.
func (s *Summary) end(state raftstore.Phase, problem string) {
	s.State, s.Problem, s.Troubles, s.Warnings, s.Rate, s.Latency, s.Lag = state, problem, nil, nil, 0, 0, nil
}

// MemberStatus describes one by its own steps. Each of its stages is one task, which is its part of a task of the group.
func (g *Group) MemberStatus(member *raftstore.Member, spec *pipeline.Spec, figures Figures) Status {
	status := g.Status()
	status.Summary, status.Sources, status.Forecast, status.StateSize = g.Member(member, figures), nil, nil, nil
	status.Sharing = &Sharing{
		With: g.Census.Members - 1, Alike: max(figures.Alike-1, 0),
		BusySeconds: figures.Busy.Seconds(), BacklogBytes: figures.BacklogBytes,
	}
	status.Now = g.memberCauses(&status.Summary)
	shared := status.Stages
	status.Stages = make([]StageStatus, len(spec.Stages))
	for i, specified := range spec.Stages {
		stage, host := outline(specified), at(at(shared, 0).Tasks, 0)
		stage.Parallelism, stage.Wanted, stage.Partitioning = 1, 1, pipeline.None
		if len(specified.From) > 0 {
			stage.Partitioning, host = pipeline.Hash, at(at(shared, 1).Tasks, figures.Task)
		}
		if host.ID != "" && status.State != raftstore.Stopped && status.State != raftstore.Failed {
			stage.Tasks = []TaskStatus{{ID: TaskID(stage.Name, 0), Worker: host.Worker}}
		}
		status.Stages[i] = stage
	}
	return status
}

// MemberExplanation is that of the group, whose size is what the controller decides on.
func (g *Group) MemberExplanation(member *raftstore.Member, figures Figures) Explanation {
	explanation, summary := g.Explanation(), g.Member(member, figures)
	explanation.Name, explanation.Now = summary.Name, g.memberCauses(&summary)
	return explanation
}

func (g *Group) memberCauses(s *Summary) []Cause {
	if s.State != g.Summary.State {
		return []Cause{notRunning(s.State, s.Problem)}
	}
	reason := "it runs in the group " + s.Group + ", which is scaled as a whole; it is lifted out if it grows hot or is rescaled"
	if s.State != raftstore.Running {
		return append(g.causes(), Cause{grouped, reason})
	}
	return append([]Cause{{grouped, reason}}, g.causes()...)
}
