package view

import (
	"cmp"
	"slices"

	"github.com/tsalps/tsalps/raftstore"
)

// A member is heavy if it takes heavyShare of its group's time, and heavyTimes an even share.
const heavyShare, heavyTimes = 0.05, 5

// Membership is what a group says of the pipelines that run in it.
type Membership struct {
	Count    int           `json:"count"`
	Shapes   int           `json:"shapes" doc:"How many differ in more than names, literals, topics and destinations"`
	Stopped  int           `json:"stopped"`
	Failed   int           `json:"failed"`
	Troubled int           `json:"troubled" doc:"How many others are sick, and wait out a trouble of their own"`
	Sick     []SickMember  `json:"sick" doc:"Some of the failed and the troubled"`
	Heavy    []HeavyMember `json:"heavy" doc:"Those that take the most time, the heaviest first"`
}

// SickMember is a member with a problem of its own.
type SickMember struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// HeavyMember is a member that takes much of its group's time.
type HeavyMember struct {
	Name  string  `json:"name"`
	Share float64 `json:"share" doc:"Its part of the group's time, from 0 to 1"`
}

// membership needs the Census of a group.
func (p *Picture) membership() *Membership {
	m := &Membership{Count: p.Census.Members, Stopped: p.Census.Stopped, Sick: []SickMember{}, Heavy: []HeavyMember{}}
	seen := p.Readings.Group
	if seen == nil {
		return m
	}
	if m.Shapes = seen.Shapes; !p.current() {
		return m
	}
	for _, sick := range seen.Sick {
		if m.Sick = append(m.Sick, SickMember{sick.Name, sick.Cause}); sick.Failed {
			m.Failed++
		}
	}
	// The job learns of a change after the log.
	m.Failed = min(m.Failed, m.Count-m.Stopped)
	m.Troubled = min(seen.SickCount, m.Count-m.Stopped) - m.Failed
	for _, heavy := range seen.Heavy {
		if heavy.Share >= max(heavyShare, heavyTimes/float64(max(m.Count, 1))) {
			m.Heavy = append(m.Heavy, HeavyMember{heavy.Name, heavy.Share})
		}
	}
	slices.SortFunc(m.Sick, func(a, b SickMember) int { return cmp.Compare(a.Name, b.Name) })
	return m
}

// Group is a group's picture with its summary, from which those of its members follow.
type Group struct {
	*Picture
	Summary Summary
}

// AsGroup prepares the picture of a group for telling of its members.
func (p *Picture) AsGroup() *Group { return &Group{Picture: p, Summary: p.Summary()} }

// Notable returns the names of the sick and the heavy members.
func (g *Group) Notable() (names []string) {
	for _, sick := range g.Summary.Members.Sick {
		names = append(names, sick.Name)
	}
	for _, heavy := range g.Summary.Members.Heavy {
		names = append(names, heavy.Name)
	}
	return names
}

// AddGroup counts a group's load and tasks once, and each of its members as a pipeline.
func (t *Totals) AddGroup(g *Group) {
	t.addWork(&g.Summary)
	members := g.Summary.Members
	usual := g.Member(&raftstore.Member{Goal: g.Spec.Goals.Latency}, Figures{})
	t.count(members.Stopped, raftstore.Stopped, Idle)
	t.count(members.Failed, raftstore.Failed, Sick)
	t.count(members.Troubled, usual.State, Sick)
	t.count(members.Count-members.Stopped-members.Failed-members.Troubled, usual.State, usual.Health.Level)
}
