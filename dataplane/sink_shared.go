package dataplane

import (
	"context"
	"errors"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file/filesink"
	"github.com/tsalps/tsalps/dataplane/driver"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// membersKey names the shared sink of a group, in checkpoints too.
const membersKey = "members"

// sharedSink is the one sink of a group.
type sharedSink struct {
	*depot.Depot
	destinations *driver.Destinations
	// alone says that the job is in one process.
	alone bool
}

// openShared returns the group's sink as a checkpoint left it, with no members yet.
func (j *Job) openShared(resume connector.Resume, options Options) (*sharedSink, error) {
	rows, disk, err := j.openDepot(j.running, "rows", resume)
	if err != nil {
		return nil, err
	}
	j.depot = rows
	group := driver.Group{Environment: j.environment(options), Resume: j.resume(nil), Existing: options.Existing, Disk: disk}
	return &sharedSink{rows, driver.NewDestinations(j.running, group), j.host == nil}, nil
}

// openDepot returns one of a group's depots, and the disk of its files, which is nil in a job that takes no checkpoints.
func (j *Job) openDepot(
	ctx context.Context, name string, resume connector.Resume,
) (_ *depot.Depot, disk *filesink.Disk, _ error) {
	options := depot.Options{Name: name, Store: j.store, Insist: j.insist, Hurry: j.hurry}
	if j.store != nil {
		disk = new(filesink.Disk)
		options.Settle = disk.Sync
	}
	// A job that ends well closes its sinks afterwards, and a depot then still has files to finish.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		if _, well := errors.AsType[concluded](context.Cause(ctx)); !well {
			cancel()
		}
	})
	opened, err := depot.Open(lasting, options, resume)
	return opened, disk, interrupting(err)
}

// Seal ends a job in one process once all its members have failed, as when the reader of its output has left.
func (s *sharedSink) Seal() ([]byte, error) {
	if err := s.Failure(); err != nil && s.alone {
		return nil, err
	}
	return s.Depot.Seal()
}

// put adds or changes a member. steps are the write steps of its shape, and writes its own.
func (s *sharedSink) put(number uint64, steps []*pipeline.Step, writes []*pipeline.Write) {
	all := make([]depot.Destination, len(writes))
	for i, write := range writes {
		all[i] = s.destinations.Of(steps[i], write)
	}
	s.Put(number, all...)
}

// lingers reports whether a barrier that would be the last has to be followed by others, for the sake of a group's sink.
// The first of them brings it the last rows, and some destinations need a checkpoint or two before they show those.
func (c *coordinator) lingers(b *barrier) bool {
	if c.depot == nil || c.store == nil {
		return false
	}
	drained := true
	for _, sink := range c.sinks {
		if output, ok := sink.output.(interface{ Drain(finished bool) bool }); ok {
			drained = output.Drain(b.finished() && !c.stopping.Load()) && drained
		}
	}
	if !c.flushed {
		c.flushed = true
		c.hurry()
		return true
	}
	return !drained
}

// HasBacklogAt reports whether rows of a group's members wait for their destinations in a checkpoint.
func HasBacklogAt(ctx context.Context, store blob.Store, at pipeline.Checkpoint) (bool, error) {
	saved, err := checkpoint.Load(ctx, store, at)
	if err != nil {
		return false, err
	}
	return depot.HasBacklog(ctx, store, connector.Resume{State: saved.Sinks[membersKey]})
}
