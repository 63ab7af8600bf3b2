package statemgr

import (
	"iter"

	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// Shorter batches are combined before they are journalled. Longer ones come from a combiner.
	directRows = 256
	// mostJournalBytes bounds a journal while checkpoints cannot be taken, unless more state than that is on disk.
	mostJournalBytes = 64 << 20
)

// Journal records the partials that a task receives between checkpoints. Since
// partials merge, it does not matter which task got them or where they have
// moved since: the journals of all tasks together are what changed.
type Journal struct {
	form   *Form
	tenant *Tenant
	// recent is nil until it is needed.
	recent *Table
	blocks []Block
	// size is that of all the blocks, and inMemory that of blocks[spilled:].
	rows, size, inMemory, spilled int
	// overflowed says that the journal was given up, so the next checkpoint has to save everything.
	overflowed bool
	// futile says that the journal is expected to be no smaller than the state, so it is given up from the start.
	futile bool
	lease
}

// NewJournal returns an empty journal. One that is dropped has to be cleared.
func (t *Tenant) NewJournal(form *Form) *Journal { return &Journal{form: form, tenant: t} }

// Add records partials that hold only their own text.
func (j *Journal) Add(partials *record.Batch, arena *record.Arena) {
	switch {
	case j.overflowed || j.futile:
		j.rows, j.overflowed = j.rows+partials.Rows, true
	case partials.Rows >= directRows || !j.form.Combines():
		j.append(blockAdded, partials)
	default:
		if j.recent == nil {
			j.recent = newTable(j.form, true)
		}
		if j.recent.Merge(partials, arena); j.recent.Full() {
			j.flush(arena)
		}
	}
	if _, disk := j.tenant.Bytes(); j.size > mostJournalBytes && 2*int64(j.size) > disk {
		rows, _ := j.Size()
		j.Clear()
		j.rows, j.overflowed = rows, true
	}
	j.weigh()
	j.tenant.balance(arena)
}

// Forgo has the journal only count its rows until it is cut or cleared, so that the next checkpoint saves everything.
func (j *Journal) Forgo() { j.futile = true }

// Size returns the number of rows recorded, and whether some are missing.
func (j *Journal) Size() (rows int, overflowed bool) {
	if j.recent == nil {
		return j.rows, j.overflowed
	}
	return j.rows + j.recent.Len(), j.overflowed
}

// Crowded reports whether the journal is half way to being given up.
func (j *Journal) Crowded() bool { return j.size > mostJournalBytes/2 }

// Clear forgets what was recorded.
func (j *Journal) Clear() {
	for i := range j.blocks {
		j.blocks[i].Release()
	}
	*j = Journal{form: j.form, tenant: j.tenant, lease: j.lease}
	j.weigh()
}

func (j *Journal) append(kind byte, partials *record.Batch) {
	const headBytes = 256
	data := partials.Encode(append(make([]byte, 0, headBytes+partials.Size()*9/8), kind))
	j.blocks, j.rows = append(j.blocks, Block{kind: kind, data: data, rows: partials.Rows}), j.rows+partials.Rows
	j.size, j.inMemory = j.size+len(data), j.inMemory+cap(data)
}

func (j *Journal) flush(arena *record.Arena) {
	if j.recent != nil {
		for partials := range j.recent.Drain(arena) {
			j.append(blockAdded, partials)
		}
	}
}

func (j *Journal) weigh() {
	if j.tenant == nil {
		return
	}
	bytes := j.inMemory
	if j.recent != nil {
		bytes += j.recent.bytes()
	}
	j.tenant.charge(&j.tenant.passing, j, bytes)
}

func (j *Journal) spill(arena *record.Arena) {
	j.flush(arena)
	for ; j.spilled < len(j.blocks); j.spilled++ {
		if block := &j.blocks[j.spilled]; block.data != nil {
			block.stored, _ = j.tenant.put(block.data) // If that fails, no checkpoint follows.
			block.data = nil
		}
	}
	j.recent, j.inMemory = nil, 0
	j.weigh()
}

// Cut returns a task's part of a checkpoint: what was recorded, and all that
// the stores hold of some shards. The journal starts afresh. Each block has to be released.
func (j *Journal) Cut(stores iter.Seq[*Store], whole Range, arena *record.Arena) []Block {
	recorded, held := j.rows, 0
	if whole == AllShards() {
		j.Clear()
	}
	j.flush(arena)
	for store := range stores {
		for shard := range all(store.within(whole, arena)) {
			held += shard.len()
			j.save(shard, blockWhole, arena)
		}
		if j.form.TracksChanges {
			for shard := range all(store.shards) {
				j.save(shard, blockUnwritten, arena)
			}
		}
	}
	if whole == AllShards() {
		j.futile = recorded > 2*held+fullGroups
	}
	// The budget hears no more of the blocks, so where memory is short the state would fill their room before they are saved.
	if _, disk := j.tenant.Bytes(); disk > 0 && j.inMemory > j.tenant.account.Portion() {
		j.spill(arena)
	}
	blocks := j.blocks
	// A task that retires after this leaves nothing in the budget.
	j.recent, j.blocks, j.rows, j.size, j.inMemory, j.spilled = nil, nil, 0, 0, 0, 0
	j.weigh()
	j.tenant.seal()
	return blocks
}

// save adds all of a shard, or the groups that are unwritten.
func (j *Journal) save(s *shard, kind byte, arena *record.Arena) {
	for p := range s.cold.pages {
		if kind == blockWhole || p.earliest == unwrittenDue {
			j.blocks = append(j.blocks, blockOf(p, kind, j.form))
		}
	}
	if s.hot == nil {
		return
	}
	add := func(partials *record.Batch) bool {
		if kind == blockUnwritten {
			blank := j.form.blank(partials, arena)
			partials = &blank
		}
		j.append(kind, partials)
		j.weigh()
		j.tenant.balance(arena)
		return true
	}
	defer s.unpin(s.pin())
	if kind == blockWhole {
		s.hot.exportAll(arena, add)
	} else {
		table := s.hot.(*Table)
		table.conclude(table.changes.list, arena, add)
	}
}
