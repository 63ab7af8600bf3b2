package statemgr

import (
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline/record"
)

// tableKeys is the keys of a table.
type tableKeys struct {
	grouper grouper
	// whole marks the keys that are known to have no rows on disk. It may be shorter than the keys are many.
	whole []bool
}

func (k *tableKeys) keys() *tableKeys { return k }

func (k *tableKeys) isWhole(key uint32) bool { return int(key) < len(k.whole) && k.whole[key] }

func (k *tableKeys) markWhole(keys ...uint32) {
	k.whole = resized(k.whole, k.grouper.size())
	for _, key := range keys {
		k.whole[key] = true
	}
}

// known returns the rows of partials whose keys it has.
func (k *tableKeys) known(partials *record.Batch, arena *record.Arena) []uint32 {
	keys := k.grouper.find(partials.Columns, partials.Rows, arena)
	rows := keys[:0]
	for row, key := range keys {
		if key != Missing {
			rows = append(rows, uint32(row))
		}
	}
	return rows
}

// prints returns that of each key.
func (k *tableKeys) prints(keys []uint32, arena *record.Arena) []uint32 {
	prints := arena.Indexes(len(keys))[:0]
	mark := arena.Mark()
	for some := range slices.Chunk(keys, rowsOf(k.grouper.textSize().widest)) {
		columns, hashes := arena.Columns(len(k.grouper)), arena.Words(len(some))
		k.grouper.export(some, columns, arena)
		partitioner.HashKeys(columns, hashes)
		for _, hash := range hashes {
			prints = append(prints, uint32(hash))
		}
		arena.Release(mark)
	}
	return prints
}
