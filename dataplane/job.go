package dataplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/connector/depot"
	"github.com/tsalps/tsalps/dataplane/connector/mqtt"
	"github.com/tsalps/tsalps/dataplane/tap"
	"github.com/tsalps/tsalps/pipeline"
)

// abortGrace is how long a job that has ended waits for a source or a sink that is stuck.
const abortGrace = time.Second

// Job is a running pipeline, as its lead sees it. Its methods are safe for concurrent use.
type Job struct {
	*part
	sources []*source
	// sinks ends with that of the rejects.
	sinks []*sink
	// depot is a group's sink. topics is the filters of its members, if it reads MQTT.
	depot  *depot.Depot
	topics *mqtt.Topics
	// members is nil unless the job is that of a group.
	members *membership
	// absorbing is held while a group takes in a younger one. Two at once would move each other's meeting points.
	absorbing sync.Mutex
	// invitation is what other workers are sent.
	invitation  invitation
	checkpoints *Checkpoints

	// stopping says that the sources are being stopped before their end, and suspending that a later attempt goes on from there.
	stopping, suspending atomic.Bool
	// hurried says that a sink wants a checkpoint before it is due.
	hurried atomic.Bool
	// turnedOver says that a followed file has come, gone or been truncated since the last seal.
	turnedOver atomic.Bool
	// wanted asks for a barrier. Requests that come during one share the next.
	// stirred asks for one soon, and may do so for every chunk.
	wanted, stirred chan struct{}
	// fed says that a source has read something.
	fed chan struct{}
	// loans hands the coordinator to whoever asks between two barriers.
	loans chan *coordinator

	// observing keeps the roster and epoch still during an observation.
	observing  sync.Mutex
	observedAt time.Time
	epoch      uint64
	settled    atomic.Uint64
	// before is what earlier attempts did, and restored how this one got their state.
	before   pipeline.RecordCounts
	restored pipeline.Restore
	// last is the latest checkpoint, and belongs to the commit under way. problem is what holds that up.
	last    checkpoint.Committed
	problem atomic.Pointer[error]

	costs   checkpoint.Costs
	samples tap.Samples

	done chan struct{}
	err  error
}

// concluded ends a job's context when all went well.
type concluded struct{ finished bool }

func (concluded) Error() string { return "the job has ended" }

// Live reports whether the job reads something that is endless or cannot be read again. Such a job commits its output as it goes.
func (j *Job) Live() bool {
	return slices.ContainsFunc(j.sources, func(s *source) bool { return s.stage.head().Endless || s.URL == pipeline.StandardStream })
}

// Stop ends the input early. What has been read goes through, and the output is committed. A job
// that takes checkpoints takes a last one, to go on from; any other writes its open windows.
func (j *Job) Stop() { j.StopFor(nil) }

// StopFor is Stop for a job that makes way for next, an edit that this worker is to lead, unless that is nil.
// The sockets and pipes that next reads in the same way stay open.
func (j *Job) StopFor(next *pipeline.Spec) {
	j.suspending.Store(j.store != nil)
	j.stopping.Store(true)
	for _, source := range j.sources {
		if next != nil && source.passesTo(next) {
			source.leave()
		} else {
			source.stop()
		}
	}
	j.threads.Go(j.abandonIfStuck)
}

// Abort fails the job with cause, and discards the output that has not been sealed.
func (j *Job) Abort(cause error) { j.end(cause) }

// Wait returns when the job has ended, with the reason if it failed.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}

// Done is closed when Wait would return.
func (j *Job) Done() <-chan struct{} { return j.done }

// Finished reports whether the job has ended with all its input read.
func (j *Job) Finished() bool { return errors.Is(context.Cause(j.running), concluded{finished: true}) }

// Problem returns what keeps a checkpoint from being committed, if anything does.
func (j *Job) Problem() error {
	if problem := j.problem.Load(); problem != nil {
		return fmt.Errorf("checkpoints are held up: %w", *problem)
	}
	return nil
}

// Warnings describes input that the sources have accepted so far but probably misread.
func (j *Job) Warnings() []string {
	warnings := j.tableWarnings()
	for _, source := range j.sources {
		for _, warning := range source.warnings() {
			warnings = append(warnings, fmt.Sprintf("step %s: %s", source.stage.Name, warning))
		}
	}
	return warnings
}

// finish closes the sources and sinks once the job has ended.
func (j *Job) finish(closing *sync.WaitGroup) {
	defer close(j.done)
	<-j.running.Done()
	if _, ok := errors.AsType[concluded](context.Cause(j.running)); !ok {
		j.err = context.Cause(j.running)
	}
	for _, sink := range slices.Backward(j.sinks) {
		if j.err == nil {
			j.err = sink.close()
		}
	}
	for _, sink := range j.sinks {
		if sink.stage == j.rejects() && j.store == nil && j.err != nil {
			j.salvageRejects()
		} else {
			closing.Go(sink.abort)
		}
	}
	graciously(closing.Wait)
}

// graciously waits for work, but no longer than abortGrace.
func graciously(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	select {
	case <-done:
	case <-time.After(abortGrace):
	}
}
