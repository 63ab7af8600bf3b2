package dataplane

import (
	"slices"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/pipeline/record"
)

// await has the steps on one clock that wait for a first record begin to, once their source has been heard.
func (g *groupState) await(clock *member.Clock, tidings *member.Tidings) {
	if len(g.awaited) == 0 || !tidings.Begun() {
		return
	}
	keys := map[*member.Kind][]int64{}
	g.awaited = slices.DeleteFunc(g.awaited, func(key int64) bool {
		m, use := g.table.Owner(key)
		now := m != nil && m.Clock == clock && use.Kind.Hearing() == tidings.Hearing
		if now && g.holds(m) {
			keys[use.Kind] = append(keys[use.Kind], key)
		}
		return now || m == nil
	})
	arena, since := g.task.arena, max(tidings.First, clock.Before)
	for kind, owners := range keys {
		for some := range slices.Chunk(owners, mostBatchRows) {
			mark := arena.Mark()
			g.pass(kind, new(kind.Await([]record.Column{{Type: record.Int, Ints: some}}, since, arena)))
			arena.Release(mark)
		}
	}
}
