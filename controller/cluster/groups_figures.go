package cluster

import (
	"context"
	"sync"

	"github.com/tsalps/tsalps/controller/cluster/rejects"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// Archive reads what the job of a group has stored about its members, in formats that are the engine's.
type Archive struct {
	// Counts returns those that a checkpoint has, by number.
	Counts func(context.Context, blob.Store, pipeline.Checkpoint) (map[uint64]pipeline.RecordCounts, error)
	// HasBacklog reports whether rows wait for their destinations in a checkpoint.
	HasBacklog func(context.Context, blob.Store, pipeline.Checkpoint) (bool, error)
	Rejects    rejects.Picker
}

// lastCounts is what the checkpoint of a group that does not run was found to have.
type lastCounts struct {
	sync.Mutex
	checkpoint uint64
	byNumber   map[uint64]pipeline.RecordCounts
}

// Figures asks the group's job or, if that does not run, its checkpoint.
func (j jobs) Figures(ctx context.Context, group string, numbers []uint64) []view.Figures {
	record, err := j.find(group)
	if err != nil {
		return nil
	}
	r := j.reconcilerOf(record)
	if record.Phase == raftstore.Running && !r.seen.latest().Silent {
		asked := transport.Inquiry{Job: record.Job(), Members: numbers}
		if figures, err := askLead(ctx, j.leader, record, j.calls.figures, asked); err == nil {
			r.seen.counts.forget()
			return figures
		}
	}
	counts, figures := j.countsAt(ctx, &r.seen.counts, record.Checkpoint), make([]view.Figures, len(numbers))
	for i, number := range numbers {
		figures[i].Records = counts[number]
	}
	return figures
}

func (c *lastCounts) forget() {
	c.Lock()
	defer c.Unlock()
	c.checkpoint, c.byNumber = 0, nil
}

// countsAt returns earlier counts, or none, while the store cannot be read.
func (l *leader) countsAt(
	ctx context.Context, last *lastCounts, checkpoint pipeline.Checkpoint,
) map[uint64]pipeline.RecordCounts {
	last.Lock()
	defer last.Unlock()
	blobs, err := l.blobs()
	if err != nil || checkpoint.Number == 0 || checkpoint.Number == last.checkpoint {
		return last.byNumber
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if counts, err := l.config.Archive.Counts(ctx, blobs, checkpoint); err == nil {
		last.checkpoint, last.byNumber = checkpoint.Number, counts
	}
	return last.byNumber
}
