package directory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// mostGroups is how many an overview shows.
	mostGroups = 20
	// A survey of more than surveyCrowd jobs stands for surveyRest times as long as it took, so that watching costs 5% of a core.
	surveyCrowd, surveyRest = 1000, 20
)

// survey is how all jobs are doing. It is never changed.
type survey struct {
	totals view.Totals
	freeze *raftstore.Freeze
	// alone has the pipelines that are in no group, in order of name, and labels those of each.
	alone  []view.Summary
	labels []label.Set
	groups map[string]*view.Group
}

// surveyed is the last survey, which stands until due.
type surveyed struct {
	sync.Mutex
	last *survey
	due  time.Time
}

func (d *Directory) survey() *survey {
	d.surveyed.Lock()
	defer d.surveyed.Unlock()
	began := time.Now()
	if began.Before(d.surveyed.due) {
		return d.surveyed.last
	}
	s, names := &survey{totals: view.Totals{Levels: map[string]int{}}, groups: map[string]*view.Group{}}, d.jobs.Names()
	for _, name := range names {
		switch picture, _, _ := d.sketch(name); {
		case picture == nil:
		case picture.Record.Group:
			s.groups[name], s.freeze = picture.AsGroup(), picture.Freeze
			s.totals.AddGroup(s.groups[name])
		default:
			s.alone, s.freeze = append(s.alone, picture.Summary()), picture.Freeze
			s.labels = append(s.labels, picture.Spec.Written().Labels)
			s.totals.Add(&s.alone[len(s.alone)-1])
		}
	}
	if d.surveyed.last = nil; len(names) > surveyCrowd {
		d.surveyed.last, d.surveyed.due = s, began.Add(surveyRest*time.Since(began))
	}
	return s
}

// Overview sums up all pipelines, and lists the first of those that the query finds.
func (d *Directory) Overview(ctx context.Context, query view.Query) (view.Overview, error) {
	admits, err := query.Filter()
	if err != nil {
		return view.Overview{}, err
	}
	s := d.survey()
	overview := view.Overview{Totals: s.totals, Freeze: s.freeze, Groups: s.firstGroups()}
	var found finding
	if query == (view.Query{Limit: query.Limit}) {
		found = finding{count: s.totals.Pipelines - len(s.alone), first: d.firstMembers(query.Limit)}
	} else {
		found = d.search(query, query.Limit, func(m *raftstore.Member) bool { return admits(m.Name(), m.Labels) })
	}
	var alone []*view.Summary
	for i := range s.alone {
		if summary := &s.alone[i]; admits(summary.Name, s.labels[i]) {
			alone = append(alone, summary)
		}
	}
	overview.Matches = found.count + len(alone)
	slices.SortStableFunc(alone, func(a, b *view.Summary) int { return cmp.Compare(a.Health.Rank, b.Health.Rank) })

	page := d.summaries(ctx, d.withNotable(found.first, s, admits), s.groups)
	for _, summary := range alone[:min(len(alone), query.Limit)] {
		page = append(page, *summary)
	}
	slices.SortFunc(page, func(a, b view.Summary) int {
		return cmp.Or(cmp.Compare(a.Health.Rank, b.Health.Rank), cmp.Compare(b.Share, a.Share), byName(a, b))
	})
	overview.Pipelines = page[:min(len(page), query.Limit)]
	return overview, nil
}

func (s *survey) firstGroups() []view.Summary {
	groups := slices.SortedFunc(maps.Values(s.groups), func(a, b *view.Group) int {
		return cmp.Or(cmp.Compare(a.Summary.Health.Rank, b.Summary.Health.Rank),
			cmp.Compare(b.Census.Members, a.Census.Members), byName(a.Summary, b.Summary))
	})
	first := make([]view.Summary, min(len(groups), mostGroups))
	for i := range first {
		first[i] = groups[i].Summary
	}
	return first
}

func (d *Directory) firstMembers(most int) (first []*raftstore.Member) {
	for member := range d.store.Members("") {
		if len(first) == most {
			break
		}
		first = append(first, member)
	}
	return first
}

// withNotable returns some members, and those of the sick and the heavy ones that pass a test.
func (d *Directory) withNotable(
	some []*raftstore.Member, s *survey, admits func(string, label.Set) bool,
) []*raftstore.Member {
	members := make(map[string]*raftstore.Member, len(some))
	for _, member := range some {
		members[member.Name()] = member
	}
	for _, group := range s.groups {
		for _, name := range group.Notable() {
			if member, exists := d.store.Member(name); exists && admits(name, member.Labels) {
				members[name] = member
			}
		}
	}
	return slices.Collect(maps.Values(members))
}
