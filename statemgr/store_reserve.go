package statemgr

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

// Reserve has an empty store make room for its share of so many keys, which is the key groups that it holds. A restore
// otherwise spends half its time growing tables. It reserves nothing where rows are not keys, or memory is short.
func (s *Store) Reserve(keys int, holds func(group int) bool) {
	collects := slices.ContainsFunc(s.form.aggregates, func(a aggregate) bool { return a.collects })
	if s.shards != nil || s.form.Series != nil || len(s.form.Keys) == 0 || collects {
		return
	}
	shares, total := make([]float64, Shards>>s.form.shift()), 0.0
	for group := range pipeline.KeyGroups {
		if share := float64(keys) / pipeline.KeyGroups; holds(group) {
			shares[ShardOf(group)>>s.form.shift()] += share
			total += share
		}
	}
	if total <= float64(s.mostUnsharded()) {
		return
	}
	s.shards = make([]*shard, len(shares))
	for index, share := range shares {
		if share == 0 {
			continue
		}
		// Keys fall on a shard by chance, and hardly ever more than so many standard deviations beyond its share.
		const deviations = 4
		home := s.shard(index)
		home.table().(*Table).reserve(int(share + deviations*math.Sqrt(share)))
		if home.weigh(); s.tenant != nil && s.tenant.account.tight() {
			s.Clear()
			return
		}
	}
}

// reserve has an empty table take the memory of so many groups.
func (t *Table) reserve(groups int) {
	t.setGroups(groups)
	t.setGroups(0)
	t.grouper.last().reserve(groups)
}

func (d *dictionary) reserve(keys int) {
	d.Slots, d.Keys = touched[uint32](1<<bits.Len(uint(keys*3/2))), slices.Grow(d.Keys, keys)
}
