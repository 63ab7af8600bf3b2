package statemgr

import (
	"errors"
	"slices"

	"github.com/tsalps/tsalps/partitioner"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const (
	// smallRows is a state that is saved whole rather than in pieces.
	smallRows = 4096
	// Amplification is about how many rows checkpoints write, in the long run, for each that is journalled.
	Amplification = 3
	// groupStride is less than the key groups of any shard.
	groupStride = 8
)

// Ledger lists the segments from which an aggregate's state can be rebuilt.
//
// Each checkpoint adds the journals, and the whole state of the next few shards
// in turn. A segment is dropped once every shard has been saved whole since. So
// there is no compaction to wait for, and what a checkpoint costs follows what changed.
type Ledger struct {
	Segments []Segment `json:"segments"`
	// Saved holds, for each shard, the number of the checkpoint that last saved it whole.
	Saved [Shards]uint64 `json:"saved"`
	// Next is the shard whose turn it is, and Latest the last checkpoint that added anything.
	Next   int    `json:"next"`
	Latest uint64 `json:"latest"`
}

// Segment is a blob with blocks that the tasks of one worker cut for one checkpoint.
type Segment struct {
	Blob       string `json:"blob"`
	Checkpoint uint64 `json:"checkpoint"`
	Rows       int    `json:"rows"`
	Bytes      int    `json:"bytes"`
	Checksum   uint64 `json:"checksum"`
	// Whole and Unwritten are the rows in blocks of those kinds, and Groups the key groups that were saved whole.
	// They serve only estimates.
	Whole     int `json:"whole,omitempty"`
	Unwritten int `json:"unwritten,omitempty"`
	Groups    int `json:"groups,omitempty"`
}

// Tally notes the kinds of the blocks that the segment was joined from.
func (s *Segment) Tally(blocks []Block) {
	for i := range blocks {
		switch blocks[i].kind {
		case blockWhole:
			s.Whole += blocks[i].rows
		case blockUnwritten:
			s.Unwritten += blocks[i].rows
		}
	}
}

// Rows estimates how many rows a replay of all the segments yields.
func (l *Ledger) Rows() int64 {
	rows, groups := 0, l.groups()
	for _, segment := range l.Segments {
		older := 0
		for checkpoint, count := range groups {
			if checkpoint < segment.Checkpoint {
				older += count
			}
		}
		rows += (segment.Rows - segment.Whole - segment.Unwritten) * older / pipeline.KeyGroups
		rows += segment.Whole * groups[segment.Checkpoint] / max(segment.Groups, 1)
		if segment.Checkpoint == l.Latest {
			rows += segment.Unwritten
		}
	}
	return int64(rows)
}

// groups counts the key groups, roughly, by the checkpoint that last saved them whole.
func (l *Ledger) groups() map[uint64]int {
	groups := map[uint64]int{}
	for group := 0; group < pipeline.KeyGroups; group += groupStride {
		groups[l.Saved[ShardOf(group)]] += groupStride
	}
	return groups
}

// Choose returns the shards that the next checkpoint should save whole, given the
// rows that the aggregate holds and has journalled. It keeps the ledger within about
// three times the state, at a cost that follows the changes.
func (l *Ledger) Choose(held, journalled int, overflowed bool) Range {
	if overflowed || held <= journalled+smallRows {
		return AllShards()
	}
	stored, count := 0, 1
	for _, segment := range l.Segments {
		stored += segment.Rows
	}
	if stored > 2*held {
		if held <= Amplification*journalled {
			return AllShards() // That writes no more, and leaves the least to restore.
		}
		count += 2 * Shards / coarseShards * journalled / held
	}
	return Range{From: l.Next, To: min(l.Next+count*coarseShards, Shards)}
}

// With returns the ledger after a checkpoint that added these segments and saved these shards whole.
func (l *Ledger) With(checkpoint uint64, whole Range, added []Segment) Ledger {
	next := Ledger{Saved: l.Saved, Next: whole.To % Shards, Latest: checkpoint}
	for shard := whole.From; shard < whole.To; shard++ {
		next.Saved[shard] = checkpoint
	}
	oldest := slices.Min(next.Saved[:])
	next.Segments = slices.Concat(l.Segments, added)
	for i, groups := len(l.Segments), next.groups()[checkpoint]; i < len(next.Segments); i++ {
		next.Segments[i].Groups = groups
	}
	next.Segments = slices.DeleteFunc(next.Segments, func(s Segment) bool { return s.Checkpoint < oldest })
	return next
}

// Replay yields the partials of one segment that still count, with the key group
// of each row, for the key groups that are wanted. A batch lives until the next.
// formOf tells the form of a block from its rows, or returns nil to have it skipped.
func (l *Ledger) Replay(
	formOf func(*record.Batch) *Form, segment Segment, data []byte, wanted []bool, arena *record.Arena,
	yield func(partials *record.Batch, groups []uint16),
) error {
	for mark := arena.Mark(); len(data) > 0; arena.Release(mark) {
		kind := data[0]
		partials, rest, err := record.Decode(data[1:], arena)
		if err != nil {
			return err
		}
		form := formOf(&partials)
		if data = rest; form == nil {
			continue
		} else if !form.Fits(&partials) {
			return errors.New("it does not hold this step's state")
		}
		if kind != blockUnwritten {
			form.Unchanged(&partials, arena)
		}
		rows, groups := arena.Indexes(partials.Rows)[:0], arena.Buckets(partials.Rows)[:0]
		for row, hash := range form.Hashes(&partials, arena) {
			if group := partitioner.GroupOf(hash); wanted[group] && l.counts(kind, segment.Checkpoint, ShardOf(group)) {
				rows, groups = append(rows, uint32(row)), append(groups, uint16(group))
			}
		}
		if len(rows) > 0 {
			kept := partials.Take(rows, arena)
			yield(&kept, groups)
		}
	}
	return nil
}

func (l *Ledger) counts(kind byte, checkpoint uint64, shard int) bool {
	switch kind {
	case blockAdded:
		return checkpoint > l.Saved[shard]
	case blockWhole:
		return checkpoint == l.Saved[shard]
	default:
		return checkpoint == l.Latest
	}
}
