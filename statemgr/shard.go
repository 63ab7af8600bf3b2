package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline/record"
)

// So many runs of one level are merged into one of the next: soon where keys are looked up in each, and else only to save disk.
const searchedFanIn, blindFanIn = 8, 128

// leastQuota is about a page.
const leastQuota = 256

// shard is the state of some key groups: a table in memory, and what has been spilled.
type shard struct {
	form   *Form
	tenant *Tenant
	// hot is nil while nothing is in memory.
	hot  table
	cold cold
	// quota is the size at which the table is written to disk and used again, or 0 if it never is.
	quota int
	lease
}

func (s *shard) len() int {
	if s.hot == nil {
		return s.cold.rows
	}
	return s.hot.Len() + s.cold.rows
}

func (s *shard) table() table {
	if s.hot == nil {
		s.hot = s.tenant.newTable(s.form)
	}
	return s.hot
}

func (s *shard) merge(partials *record.Batch, arena *record.Arena) {
	s.table().Merge(partials, arena)
	s.recycle(arena)
}

func (s *shard) hotBytes() int {
	if s.hot == nil {
		return 0
	}
	return s.hot.bytes()
}

// weigh tells the tenant what the shard takes now.
func (s *shard) weigh() {
	if s.tenant != nil {
		s.tenant.charge(&s.tenant.shards, s, s.hotBytes())
	}
}

// trim spills a table that no result needs yet, once it is so large that its next doubling would break the budget.
func (s *shard) trim(arena *record.Arena) {
	if !s.busy && !s.form.takesTurns() && int64(s.bytes) > s.tenant.account.room()/4 {
		s.spill(arena)
	}
}

func (s *shard) dropHot() {
	s.hot = nil
	s.weigh()
}

func (s *shard) clear() {
	s.dropHot()
	s.cold.clear()
}

func (s *shard) spill(arena *record.Arena) {
	if table, ok := s.hot.(*Table); ok && !s.form.takesTurns() {
		s.quota = max(max(s.quota, table.Len())*3/4, leastQuota)
	}
	written := &pageRun{}
	s.spillTo(written, arena)
	s.addRun(written, arena)
}

// recycle keeps a table within its quota. Quotas shrink until the tables fit the room together, and from then on spilling
// makes no garbage. A table is half empty on average that way, which suits only state that no result needs yet.
func (s *shard) recycle(arena *record.Arena) {
	if s.quota == 0 || s.hot.Len() < s.quota {
		return
	}
	if !s.tenant.account.tight() {
		s.quota += s.quota / 4
		return
	}
	written := &pageRun{}
	written.write(s.hot, s.tenant, arena)
	s.hot.reset()
	s.addRun(written, arena)
}

func (s *shard) addRun(written *pageRun, arena *record.Arena) {
	if s.cold.add(written); len(s.cold.runs) >= blindFanIn {
		s.tidy(blindFanIn, arena)
	}
}

func (s *shard) spillTo(run *pageRun, arena *record.Arena) {
	run.write(s.hot, s.tenant, arena)
	s.dropHot()
}

// tidy merges runs that are many or sparse.
func (s *shard) tidy(fanIn int, arena *record.Arena) {
	crowd, level := s.cold.crowd(fanIn)
	if crowd.runs == nil {
		return
	}
	defer s.unpin(s.pin())
	merged, merging := &pageRun{level: level}, &shard{form: s.form, tenant: s.tenant, cold: crowd}
	for slice := range slicesOf(s.portions(crowd.weight(End, 0))) {
		merging.fetch(choice{span: slice, all: true}, arena)
		merging.spillTo(merged, arena)
	}
	s.cold.add(merged)
}

// portions returns in how many pieces state of some weight is brought into memory.
func (s *shard) portions(weight int) int { return 1 + weight/s.tenant.account.Portion() }

// fetch brings rows back into memory. Other shards make room for them.
func (s *shard) fetch(chosen choice, arena *record.Arena) {
	defer s.unpin(s.pin())
	s.cold.take(chosen, s.tenant, arena, func(partials *record.Batch, dues []int64) bool {
		s.table().takeBack(partials, dues, arena)
		return true
	})
	s.weigh()
	s.tenant.balance(arena)
}

// turn calls use with one table after another. Each key that has work before a frontier is in one
// of them, with all its rows. At End, all is forgotten. It reports whether use asked for more.
func (s *shard) turn(frontier int64, arena *record.Arena, use func(table) bool) bool {
	defer s.unpin(s.pin())
	if s.cold.rows == 0 {
		return s.offer(frontier, use)
	}
	return s.coldTurn(frontier, arena, use)
}

func (s *shard) offer(frontier int64, use func(table) bool) bool {
	if s.hot == nil || !isDue(s.hot.earliest(), frontier) {
		return true
	}
	more := s.tenant.intact() && use(s.hot)
	if frontier == End {
		s.tenant.keepSpare(s.form, s.hot)
		s.hot = nil
	}
	s.weigh()
	return more
}

func (s *shard) coldTurn(frontier int64, arena *record.Arena, use func(table) bool) bool {
	defer arena.Release(arena.Mark())
	incomplete := s.incompleteKeys(frontier)
	if len(incomplete) == 0 && !isDue(s.cold.earliest, frontier) {
		return s.offer(frontier, use)
	}
	// Once the keys are as many as the pages, all of those are read however few the runs are.
	if fanIn := blindFanIn; frontier != End {
		if len(incomplete) > 0 && len(incomplete) < s.cold.pageCount() {
			fanIn = searchedFanIn
		}
		s.tidy(fanIn, arena)
	}
	portions := s.portions(s.cold.weight(frontier, len(incomplete)))
	if portions == 1 {
		var prints []uint32
		if len(incomplete) > 0 {
			prints = s.hot.keys().prints(incomplete, arena)
			s.hot.keys().markWhole(incomplete...)
		}
		s.fetchDue(allPrints(), frontier, prints, arena)
		return s.offer(frontier, use)
	}
	// It is too much for one table. With all on disk, a slice at a time can be fetched, used and put back.
	s.spill(arena)
	kept := &pageRun{}
	defer s.cold.add(kept)
	for slice := range slicesOf(portions) {
		if s.fetchDue(slice, frontier, nil, arena); !s.offer(frontier, use) {
			return false
		}
		s.spillTo(kept, arena)
	}
	return true
}

// incompleteKeys returns the keys in memory that are due and may have more rows on disk. At End, all rows are fetched anyway.
func (s *shard) incompleteKeys(frontier int64) []uint32 {
	if s.hot == nil || frontier == End || s.hot.earliest() >= frontier {
		return nil
	}
	return slices.DeleteFunc(s.hot.dueKeys(frontier), s.hot.keys().isWhole)
}

// fetchDue fetches the keys of a span that are due, and those with some prints.
func (s *shard) fetchDue(within span, frontier int64, prints []uint32, arena *record.Arena) {
	if frontier == End && s.hot == nil && s.form.Series == nil && s.hasOversizedKey(within) {
		s.fetchOversized(within, arena)
		return
	}
	chosen := choice{span: within, all: frontier == End}
	if !chosen.all {
		chosen.prints = s.cold.appendDue(prints, within, frontier, s.tenant, arena)
		slices.Sort(chosen.prints)
	}
	s.fetch(chosen, arena)
}

// drain yields what the shard holds, and frees it, until enough says so. It reports whether all was yielded.
func (s *shard) drain(arena *record.Arena, yield func(*record.Batch) bool, enough func() bool) bool {
	defer s.unpin(s.pin())
	more := s.hot == nil || s.hot.exportAll(arena, yield)
	s.dropHot()
	return more && s.cold.take(choice{span: allPrints(), all: true}, s.tenant, arena, func(partials *record.Batch, _ []int64) bool {
		return yield(partials) && !enough()
	})
}
