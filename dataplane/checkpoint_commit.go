package dataplane

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/cputime"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

// A store or a server that does not answer is tried again, at first soon and then less often.
const firstRetry, lastRetry = 20 * time.Millisecond, 500 * time.Millisecond

// commit makes what a barrier sealed count, while records flow on.
type commit struct {
	*Job
	done chan struct{}
	// The rest is set for a checkpoint: all that it holds but the segments, and how to get those.
	manifest *checkpoint.Manifest
	whole    map[int]statemgr.Range
	workers  map[string]transport.Worker
	// cut is where the input stood, and cost what the checkpoint has taken so far.
	cut  checkpoint.CutPoint
	cost pipeline.CheckpointObservation
	// book is set if that is a group's.
	book *groupCommit
}

func (c *coordinator) startCommit(b *barrier) {
	started := &commit{Job: c.Job, done: make(chan struct{}), whole: b.whole, workers: c.roster.Workers}
	if b.cut {
		started.cut, started.cost.Stall, started.cost.Work = checkpoint.CutPoint{At: b.due}, b.stall, b.work
		for _, source := range c.sources {
			started.cut.Dealt += source.numbering.takenAtCut
		}
		if started.manifest = c.draft(b); c.members != nil {
			started.book = c.draftBook(b, started.manifest)
		}
	}
	c.committing = started
	c.threads.Go(func() {
		defer close(started.done)
		c.check(started.run())
	})
}

func (c *coordinator) draft(b *barrier) *checkpoint.Manifest {
	m := checkpoint.NewManifest(pipeline.RecordCounts{Read: c.read})
	for _, stage := range c.progress {
		switch {
		case stage.source != nil:
			state := stage.source.atCut()
			state.Ended = b.ended[stage.source]
			m.Sources[stage.head().StateKey()] = state
		case stage.keepsState():
			stage.Held = stage.held
			m.Aggregates[stage.head().StateKey()] = stage.KeyedState
		case stage.sink != nil:
			m.Sinks[stage.sink.key] = stage.sink.sealed
			m.Records.Add(stage.sink.sealedCounts)
		}
	}
	m.Records.Add(c.before)
	return m
}

// awaitCommit returns when the commit under way is over.
func (c *coordinator) awaitCommit() {
	if !c.threads.Receive(c.running, c.committing.done) {
		return
	}
	if committed := c.committing.manifest; committed != nil {
		for index := range c.committing.whole {
			c.progress[index].Ledger = committed.Aggregates[c.stages[index].head().StateKey()].Ledger
		}
		if committed.Group != nil {
			c.members.ledger = committed.Group.Ledger
		}
	}
	c.committing = nil
}

func (c *commit) run() error {
	var obsolete []string
	if c.manifest != nil {
		var err error
		if obsolete, err = c.checkpoint(); err != nil {
			return err
		}
		c.costs.Add(c.cost)
		c.costs.Stand(c.cut, &c.last)
	}
	// The rejects come first, so that no output is published whose missing records are not accounted for.
	for _, sink := range slices.Backward(c.sinks) {
		if err := sink.commit(); err != nil {
			return err
		}
	}
	for _, source := range c.sources {
		if source.position != nil {
			source.input.Release(source.position)
		}
	}
	for _, name := range obsolete {
		_ = c.store.Delete(c.running, name) // What is left is swept by the next attempt.
	}
	return nil
}

// checkpoint saves and commits the manifest, unless nothing has happened. It returns the blobs that are no longer needed.
func (c *commit) checkpoint() (obsolete []string, err error) {
	for _, sink := range c.sinks {
		if err := sink.sync(); err != nil {
			return nil, err
		}
	}
	pointer := pipeline.Checkpoint{Number: c.last.Pointer.Number + 1, Attempt: c.id.Attempt, At: time.Now()}
	if err := c.saveState(pointer.Number); err != nil {
		return nil, err
	}
	if err := c.saveBook(pointer.Number); err != nil {
		return nil, err
	}
	var data []byte
	c.cost.Work += cputime.Of(func() { data, err = json.Marshal(c.manifest) })
	if err != nil || bytes.Equal(data, c.last.Data) {
		return nil, err
	}
	if err := c.putManifest(c.id.Pipeline, c.manifest, data, &pointer); err != nil {
		return nil, err
	}
	if stale, err := c.count(pointer); err != nil {
		return nil, err
	} else if stale {
		return nil, ErrSuperseded
	}
	c.cost.Count, c.cost.Written, c.cost.Took = 1, pointer.Written, time.Since(c.cut.At)
	needed := c.manifest.Segments()
	obsolete = slices.DeleteFunc(c.last.Blobs(), func(name string) bool { return needed[name].Blob != "" })
	c.last = checkpoint.Committed{Pointer: pointer, Manifest: c.manifest, Data: data}
	return obsolete, nil
}

// putManifest stores the manifest of the pipeline with some id, which data is, and completes the pointer to it.
func (c *commit) putManifest(id string, m *checkpoint.Manifest, data []byte, pointer *pipeline.Checkpoint) error {
	m.Point(pointer, transport.Job{Pipeline: id, Attempt: c.id.Attempt}, data)
	return c.insist(func() error { return c.store.Put(c.running, pointer.Manifest, data) })
}

// count makes a checkpoint count, unless the attempt is stale.
func (c *commit) count(pointer pipeline.Checkpoint) (stale bool, err error) {
	if c.book != nil {
		return c.commitGroup(pointer)
	}
	err = c.insist(func() (err error) {
		stale, err = c.checkpoints.Commit(c.running, pointer)
		return err
	})
	return stale, err
}

// saveState has every worker save what its tasks cut, and enters that in the manifest.
func (c *commit) saveState(number uint64) error {
	if len(c.whole) == 0 {
		return nil
	}
	names, answers := slices.Sorted(maps.Keys(c.workers)), make([]saved, len(c.workers))
	err := c.threads.Each(c.running, len(names), len(names), func(_ context.Context, i int) (err error) {
		answers[i], err = c.saveAt(c.workers[names[i]], number)
		return err
	})
	for _, answer := range answers {
		c.cost.Work += answer.Work
	}
	for index, whole := range c.whole {
		var added []statemgr.Segment
		for _, answer := range answers {
			added = append(added, answer.Segments[index]...)
		}
		key := c.stages[index].head().StateKey()
		state := c.manifest.Aggregates[key]
		state.Ledger = state.Ledger.With(number, whole, added)
		c.manifest.Aggregates[key] = state
	}
	return err
}

// saveAt asks a worker again only if it has answered. A request that went unanswered may yet
// come, even after the next cut, which it would save under this number. So that ends the attempt.
func (c *commit) saveAt(worker transport.Worker, number uint64) (answer saved, _ error) {
	err := c.insist(func() (err error) {
		answer, err = saveOrder().to(c.running, c.part, worker, number)
		if worker.Name != c.worker && errors.Is(err, transport.ErrUnreachable) {
			c.end(err)
		}
		return err
	})
	return answer, err
}

// insist tries until it works or the job ends, and meanwhile keeps the reason for
// whoever asks. A job in one process has only its own disk to wait for, so it gives up at once.
func (j *Job) insist(try func() error) error {
	defer j.problem.Store(nil)
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		err := try()
		if err == nil || j.host == nil {
			return err
		}
		j.problem.Store(&err)
		if j.threads.Sleep(j.running, pause) != nil {
			return context.Cause(j.running)
		}
	}
}
