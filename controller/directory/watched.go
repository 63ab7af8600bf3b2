package directory

import (
	"context"
	"slices"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/label"
	"github.com/tsalps/tsalps/raftstore"
)

const (
	// A member has metrics of its own if it has this label, or if its group has at most smallGroup members.
	watchLabel, smallGroup = "metrics=true", 10
	// mostWatched bounds the series of a scrape.
	mostWatched = 1000
)

// Watched returns what has metrics of its own: every job and group, and the members that are chosen, sick or heavy.
func (d *Directory) Watched(ctx context.Context) ([]view.Summary, error) {
	labelled, err := view.Query{Selector: watchLabel}.Filter()
	if err != nil {
		return nil, err
	}
	s := d.survey()
	chosen := d.search(watchLabel, mostWatched, func(m *raftstore.Member) bool {
		return labelled(m.Name(), m.Labels) || d.store.Census(m.Group).Members <= smallGroup
	})
	members := d.withNotable(chosen.first, s, func(string, label.Set) bool { return true })
	watched := slices.Concat(s.alone, d.summaries(ctx, members, s.groups))
	for _, group := range s.groups {
		watched = append(watched, group.Summary)
	}
	// A scrape fails if it has a series twice, as it could of one that has just been lifted out.
	slices.SortStableFunc(watched, byName)
	return slices.CompactFunc(watched, func(a, b view.Summary) bool { return a.Name == b.Name }), nil
}
