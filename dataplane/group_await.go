package dataplane

import (
	"slices"

	"github.com/tsalps/tsalps/dataplane/member"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// await has the steps on one clock that wait for a first record begin to, once their source has been heard.
func (g *groupState) await(clock *member.Clock, heard map[member.Hearing]step.Heard) {
	begun := false
	for _, each := range heard {
		begun = begun || each.Begun()
	}
	if len(g.awaited) == 0 || !begun {
		return
	}
	keys := map[*member.Kind][]int64{}
	g.awaited = slices.DeleteFunc(g.awaited, func(key int64) bool {
		m, use := g.table.At(key), g.table.UseOf(key)
		now := use != nil && m.Clock == clock && heard[use.Kind.Hearing()].Begun()
		if now && g.holds(m) {
			keys[use.Kind] = append(keys[use.Kind], key)
		}
		return now || use == nil
	})
	for kind, owners := range keys {
		arena, since := g.task.arena, max(heard[kind.Hearing()].First, clock.Before)
		for some := range slices.Chunk(owners, pipeline.MaxBatch) {
			mark := arena.Mark()
			g.pass(kind, new(kind.Await([]record.Column{{Type: record.Int, Ints: some}}, since, arena)))
			arena.Release(mark)
		}
	}
}
