// Package directory tells of pipelines alike whether they are jobs of their own or members of a group,
// for a cluster and for a lone run.
//
// There may be a million members, so an answer costs what it shows. Only a search walks
// them all, and what it found is kept until one of them changes.
package directory

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/history"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// Jobs is whoever runs the groups, and the pipelines that are in none.
type Jobs interface {
	// Names returns theirs in order.
	Names() []string
	// Sketch gathers what a summary needs. A job that is there has a picture even with an error, which then says that
	// its file no longer parses. The advisor is nil until the job has a plan.
	Sketch(name string) (*view.Picture, *controller.Advisor, error)
	// Figures returns those of some members of a group in the same order, or fewer if they are not to be had.
	Figures(ctx context.Context, group string, numbers []uint64) []view.Figures
}

// Directory is safe for concurrent use.
type Directory struct {
	store    *raftstore.Store
	jobs     Jobs
	surveyed surveyed
	searches searches
}

// New returns a directory of the jobs, and of the members that the store has.
func New(store *raftstore.Store, jobs Jobs) *Directory { return &Directory{store: store, jobs: jobs} }

// sketch adds to that of a group what the store knows of its members.
func (d *Directory) sketch(name string) (*view.Picture, *controller.Advisor, error) {
	picture, advisor, err := d.jobs.Sketch(name)
	if picture != nil && picture.Record.Group {
		picture.Census = d.store.Census(name)
	}
	return picture, advisor, err
}

// subject is a pipeline that a user names.
type subject struct {
	// Picture and advisor are those of its job, which for a member is the group.
	*view.Picture
	advisor *controller.Advisor
	member  *raftstore.Member
}

// JobOf returns the name of the job that runs a pipeline and, if that is a group, the member.
func (d *Directory) JobOf(name string) (job string, member *raftstore.Member) {
	if member, grouped := d.store.Member(name); grouped {
		return member.Group, member
	}
	return name, nil
}

func (d *Directory) find(name string) (s subject, err error) {
	name, s.member = d.JobOf(name)
	s.Picture, s.advisor, err = d.sketch(name)
	return s, err
}

func (d *Directory) detail(ctx context.Context, name string) (s subject, figures view.Figures, err error) {
	if s, err = d.find(name); err != nil {
		return s, figures, err
	}
	if s.advisor != nil {
		s.advisor.Detail(s.Picture)
	}
	if s.member != nil {
		figures = d.figures(ctx, []*raftstore.Member{s.member})[0]
	}
	return s, figures, nil
}

// Picture returns all that is known of a job.
func (d *Directory) Picture(name string) (*view.Picture, error) {
	picture, advisor, err := d.sketch(name)
	if err == nil && advisor != nil {
		advisor.Detail(picture)
	}
	return picture, err
}

// Status describes one pipeline, or a group.
func (d *Directory) Status(ctx context.Context, name string) (view.Status, error) {
	s, figures, err := d.detail(ctx, name)
	switch {
	case err != nil:
		return view.Status{}, err
	case s.member == nil:
		return s.Status(), nil
	}
	spec, err := s.member.Latest().Parse()
	if err != nil {
		return view.Status{}, err
	}
	return s.AsGroup().MemberStatus(s.member, spec, figures), nil
}

// Explain says why a pipeline is not being changed now, and returns its recent decisions.
func (d *Directory) Explain(ctx context.Context, name string) (view.Explanation, error) {
	switch s, figures, err := d.detail(ctx, name); {
	case err != nil:
		return view.Explanation{}, err
	case s.member == nil:
		return s.Explanation(), nil
	default:
		return s.AsGroup().MemberExplanation(s.member, figures), nil
	}
}

// planned is find for a pipeline that must have its advisor.
func (d *Directory) planned(name string) (subject, error) {
	s, err := d.find(name)
	if err == nil && s.advisor == nil {
		err = view.NoPlan(name)
	}
	return s, err
}

// Timeline goes back by span, or with 0 as far as is known. That of a member is its group's.
func (d *Directory) Timeline(name string, span time.Duration) (view.Timeline, error) {
	s, err := d.planned(name)
	if err != nil {
		return view.Timeline{}, err
	}
	return s.advisor.Timeline(span, s.Record.Phase == raftstore.Running), nil
}

// History returns the arrivals that a pipeline or its group has seen, or been told of.
func (d *Directory) History(name string) (history.History, error) {
	s, err := d.planned(name)
	if err != nil {
		return history.History{}, err
	}
	return history.Of(s.advisor.History()), nil
}
