package checkpoint

import (
	"context"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// SegmentBytes is the size from which a cut is saved as several segments.
const SegmentBytes = 4 << 20

// Cut is what some tasks of a stage cut for a checkpoint.
type Cut struct {
	Blocks []statemgr.Block
	// Segments are the blocks that are in the store already.
	Segments []statemgr.Segment
}

// Save turns the blocks that are left into segments. After an error it may be called again.
func (cut *Cut) Save(ctx context.Context, store blob.Store, checkpoint uint64, nameOf func(segment int) string) error {
	var buffer []byte
	for len(cut.Blocks) > 0 {
		data, rows, rest, err := statemgr.Join(buffer, cut.Blocks, SegmentBytes)
		if err != nil {
			return err
		}
		name := nameOf(len(cut.Segments))
		if err := store.Put(ctx, name, data); err != nil {
			return err
		}
		segment := statemgr.Segment{Blob: name, Checkpoint: checkpoint, Rows: rows, Bytes: len(data), Checksum: xxh3.Hash(data)}
		joined := cut.Blocks[:len(cut.Blocks)-len(rest)]
		segment.Tally(joined)
		for i := range joined {
			joined[i].Release()
		}
		cut.Blocks, cut.Segments, buffer = rest, append(cut.Segments, segment), data
	}
	return nil
}
