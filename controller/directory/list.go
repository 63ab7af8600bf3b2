package directory

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/raftstore"
)

// mostFigures is how many members a job is asked about at once.
const mostFigures = 10_000

// List returns a page of pipelines in order of name. Groups are not among them.
func (d *Directory) List(ctx context.Context, query view.Query) ([]view.Summary, error) {
	admits, err := query.Filter()
	if err != nil {
		return nil, err
	}
	limit, page := cmp.Or(query.Limit, math.MaxInt), []view.Summary{}
	var members []*raftstore.Member
	for member := range d.store.Members(query.After) {
		if admits(member.Name(), member.Labels) {
			if members = append(members, member); len(members) == limit {
				break
			}
		}
	}
	for _, name := range d.jobs.Names() {
		if len(page) == limit || len(members) == limit && name > members[limit-1].Name() {
			break
		}
		if name <= query.After {
			continue
		}
		picture, _, _ := d.jobs.Sketch(name)
		if picture != nil && !picture.Record.Group && admits(name, picture.Spec.Written().Labels) {
			page = append(page, picture.Summary())
		}
	}
	page = append(page, d.summaries(ctx, members, map[string]*view.Group{})...)
	slices.SortStableFunc(page, byName)
	// One that is lifted out meanwhile is seen as a member and then as a job.
	page = slices.CompactFunc(page, func(a, b view.Summary) bool { return a.Name == b.Name })
	return page[:min(len(page), limit)], nil
}

func byName(a, b view.Summary) int { return cmp.Compare(a.Name, b.Name) }

// summaries asks each group for the figures of its members. It sketches those groups that are not among the known.
func (d *Directory) summaries(ctx context.Context, members []*raftstore.Member, known map[string]*view.Group) []view.Summary {
	byGroup := map[string][]*raftstore.Member{}
	for _, member := range members {
		byGroup[member.Group] = append(byGroup[member.Group], member)
	}
	summaries := make([]view.Summary, 0, len(members))
	for name, all := range byGroup {
		group := known[name]
		if group == nil {
			picture, _, _ := d.sketch(name)
			if picture == nil {
				picture = view.Unstarted(name)
			}
			group = picture.AsGroup()
		}
		for some := range slices.Chunk(all, mostFigures) {
			for i, figures := range d.figures(ctx, some) {
				summaries = append(summaries, group.Member(some[i], figures))
			}
		}
	}
	return summaries
}

// figures returns those of some members of one group.
func (d *Directory) figures(ctx context.Context, members []*raftstore.Member) []view.Figures {
	numbers, figures := make([]uint64, len(members)), make([]view.Figures, len(members))
	for i, member := range members {
		numbers[i] = member.Number
	}
	copy(figures, d.jobs.Figures(ctx, members[0].Group, numbers))
	return figures
}
