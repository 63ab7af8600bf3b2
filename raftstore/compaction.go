package raftstore

import (
	"sync/atomic"

	"github.com/tsalps/tsalps/pipeline/threads"
)

// Work is counted in members, of which an entry of the log or a job's record is worth entryWork.
const entryWork = 32

// compaction asks for a snapshot once the log would take longer to replay than the state. So many members
// are not packed for the sake of a few checkpoints, and a storm of edits cannot pile up a long log.
type compaction struct {
	// work is that of the entries since the last snapshot.
	work atomic.Int64
	due  chan struct{}
}

// noteEntry needs the mutex. The members count twice, so that the batch which brings them does not call for a snapshot.
func (m *machine) noteEntry(c *command) {
	work := entryWork*(1+len(c.unpacked.Pipelines)/2) + len(c.unpacked.Members) + len(c.unpacked.Removed)
	state := entryWork*len(m.Pipelines) + 2*(m.members.Len()+len(m.staged.Members))
	if m.compaction.work.Add(int64(work)) > int64(max(state, entryWork*logEntries)) {
		threads.Wake(m.compaction.due)
	}
}

// compact takes the snapshots. One that is due at the end is taken too, or short runs would let the log grow for ever.
func (s *Store) compact() {
	for {
		select {
		case <-s.machine.compaction.due:
			_ = s.raft.Snapshot().Error() // More entries call for another.
		case <-s.closing:
			if len(s.machine.compaction.due) == 0 {
				return
			}
		}
	}
}

// begin is told of each snapshot. It needs the machine to be between two entries.
func (c *compaction) begin() {
	c.work.Store(0)
	select {
	case <-c.due:
	default:
	}
}
