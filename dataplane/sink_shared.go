package dataplane

import (
	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline"
)

// sharedSink is the one sink of a group.
type sharedSink struct {
	*depot.Depot
	destinations *destinations
}

// openShared returns the group's sink as a checkpoint left it, with no members yet.
func (j *Job) openShared(resume connector.Resume, options Options) (*sharedSink, error) {
	disk := new(file.Disk)
	box, err := depot.Open(j.running, depot.Options{Store: j.store, Insist: j.insist, Hurry: j.hurry, Settle: disk.Sync}, resume)
	if err != nil {
		return nil, interruptionOf(err)
	}
	j.depot = box
	return &sharedSink{box, newDestinations(j, disk, options)}, nil
}

// interruptionOf tells a fault that passes from one that is the pipeline's.
func interruptionOf(err error) error {
	if _, passes := err.(*connector.Postponement); passes { //nolint:errorlint // It is never wrapped.
		return &Interruption{Cause: err}
	}
	return err
}

// put adds or changes a member. steps are the write steps of its shape, and writes its own.
func (s *sharedSink) put(number uint64, steps []*pipeline.Step, writes []*pipeline.Write) {
	all := make([]depot.Destination, len(writes))
	for i, write := range writes {
		all[i] = s.destinations.of(steps[i], write)
	}
	s.Put(number, all...)
}

// lingers reports whether a barrier that would be the last has to be followed by others, for the sake of a group's sink.
// The first of them brings it the last rows, and some destinations need a checkpoint or two before they show those.
func (c *coordinator) lingers(b *barrier) bool {
	if c.depot == nil || c.store == nil {
		return false
	}
	drained := c.depot.Drain(b.finished() && !c.stopping.Load())
	if !c.flushed {
		c.flushed = true
		c.hurry()
		return true
	}
	return !drained
}
