// Package top is the live screen of a cluster's pipelines. A board holds what
// is known and where the user is, and draws that with no clock and no I/O.
package top

import (
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/controller/view"
)

// mostListed is the length of the list. Beyond it, there is the search.
const mostListed = 500

// Source is what top asks.
type Source interface {
	Overview(context.Context, view.Query) (view.Overview, error)
	Status(ctx context.Context, name string) (view.Status, error)
	Explain(ctx context.Context, name string) (view.Explanation, error)
}

// Focus is what the user looks at: the pipeline of a name or, with none, those that a selector and a search find.
type Focus struct{ Name, Selector, Search string }

// Snapshot is what one frame shows: the overview, or one pipeline with its decisions.
type Snapshot struct {
	At time.Time `json:"at"`
	*view.Overview
	Pipeline *view.Status `json:"pipeline,omitempty"`
	// Decisions has the latest first.
	Decisions []view.Decision `json:"decisions,omitempty"`

	focus Focus
}

// Take asks about what is in focus.
func Take(ctx context.Context, source Source, focus Focus) (Snapshot, error) {
	name := focus.Name
	if name == "" {
		overview, err := source.Overview(ctx, view.Query{Selector: focus.Selector, Search: focus.Search, Limit: mostListed})
		return Snapshot{At: time.Now(), Overview: &overview, focus: focus}, err
	}
	status, err := source.Status(ctx, name)
	if err != nil {
		return Snapshot{}, err
	}
	explanation, err := source.Explain(ctx, name)
	slices.Reverse(explanation.Decisions)
	return Snapshot{At: time.Now(), Pipeline: &status, Decisions: explanation.Decisions, focus: focus}, err
}

// Lines draws the whole snapshot, with nothing chosen.
func (s *Snapshot) Lines(medium display.Medium) []string {
	if s.Pipeline != nil {
		return append([]string{medium.Line(s.title()...), ""}, s.detail(medium)...)
	}
	lines := append([]string{medium.Line(s.title()...), ""}, s.overview(medium, s.rows(), nil)...)
	if s.Matches > len(s.Pipelines) {
		lines = append(lines, medium.Line(display.Faint.Sprintf("and %d more", s.Matches-len(s.Pipelines))))
	}
	return lines
}

// rows returns the groups, unless some pipelines are searched for, and then the pipelines.
func (s *Snapshot) rows() []view.Summary {
	switch {
	case s.Overview == nil:
		return nil
	case s.focus != Focus{}:
		return s.Pipelines
	default:
		return slices.Concat(s.Groups, s.Pipelines)
	}
}

func (s *Snapshot) ago(then time.Time) string {
	age := max(s.At.Sub(then), 0)
	for _, unit := range []time.Duration{time.Hour, time.Minute} {
		if age >= unit {
			return display.Span(age.Truncate(unit).Seconds())
		}
	}
	return age.Truncate(time.Second).String()
}
