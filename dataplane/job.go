// Package dataplane is the built-in engine: it runs a pipeline under a plan that
// can change while records flow.
//
// A reader cuts each source into chunks and deals them to the tasks of its
// stage. A task is a mailbox and its state; it runs the fused steps of its stage
// on one message at a time, and its outlets put the results in the mailboxes of
// later stages. Mailboxes are bounded, so a slow sink slows the source. Whatever
// concerns all tasks at once, such as closing windows or moving state, is done by
// a barrier that one goroutine walks through the stages.
//
// Locks are leaves, with one exception: a reader holds source.dealing while it
// waits for room in a mailbox. docs/architecture.md follows a record through.
package dataplane

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// abortGrace is how long an aborted job waits for a sink that is stuck in a write.
const abortGrace = time.Second

// Options connect a job to its process.
type Options struct {
	Stdin io.Reader
	// Stdout must be safe for concurrent use if several steps write to it.
	Stdout io.Writer
	// Existing says what becomes of an earlier run's output.
	Existing file.Existing
}

// Job is a running pipeline. Its methods are safe for concurrent use.
type Job struct {
	spec    *pipeline.Spec
	needs   step.Analysis
	stages  []*stage
	stageOf map[*pipeline.Stage]*stage
	sinks   map[*pipeline.Step]*sink
	rejects *rejects

	// running ends when the job has finished or failed, and reading when it is stopped too.
	running, reading context.Context
	end              context.CancelCauseFunc
	stopReading      context.CancelFunc
	// wanted asks for a barrier. Requests that come during one share the next.
	wanted chan struct{}
	done   chan struct{}
	err    error

	planning sync.Mutex
	epoch    uint64

	meter jobMeter
	// scratch lends arenas to tasks while they work, and parcels to batches between tasks.
	scratch, parcels arenaPool
}

// finished ends a job's context when all went well.
type finished struct{}

func (finished) Error() string { return "the pipeline has finished" }

// Start opens a pipeline's sources and sinks and runs it. If it fails, nothing was read or overwritten.
func Start(spec *pipeline.Spec, plan pipeline.Plan, options Options) (*Job, error) {
	job := &Job{
		spec: spec, needs: step.Analyse(spec),
		stageOf: map[*pipeline.Stage]*stage{}, sinks: map[*pipeline.Step]*sink{},
		wanted: make(chan struct{}, 1), done: make(chan struct{}),
	}
	job.running, job.end = context.WithCancelCause(context.Background())
	job.reading, job.stopReading = context.WithCancel(job.running)
	for _, declared := range spec.Stages {
		job.stageOf[declared] = newStage(job, declared)
		job.stages = append(job.stages, job.stageOf[declared])
	}
	if err := job.checkPlan(plan); err != nil {
		job.end(err)
		return nil, err
	}
	if err := job.connect(options); err != nil {
		job.end(err)
		return nil, err
	}
	job.setClocks()
	job.adopt(plan)
	job.meter.start()
	for _, stage := range job.stages {
		if stage.source != nil {
			go stage.source.read()
		}
	}
	go job.coordinate()
	go job.finish()
	return job, nil
}

// Stop ends the input early. What has been read goes through, open windows are written, and the output is committed.
func (j *Job) Stop() { j.stopReading() }

// Abort fails the job with cause, and discards the output that has not been committed.
func (j *Job) Abort(cause error) { j.end(cause) }

// Wait returns when the job has ended, with the reason if it failed.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}

// finish closes the outputs once the job has ended.
func (j *Job) finish() {
	defer close(j.done)
	<-j.running.Done()
	if cause := context.Cause(j.running); !errors.Is(cause, finished{}) {
		j.err = cause
	}
	if j.err == nil {
		j.err = j.rejects.close()
	}
	for _, step := range j.spec.Steps {
		if sink := j.sinks[step]; sink != nil && j.err == nil {
			j.err = sink.close()
		}
	}
	if j.err == nil {
		return
	}

	var closing sync.WaitGroup
	for _, sink := range j.sinks {
		closing.Go(sink.abort)
	}
	// The rejects are kept, since they may explain the failure. That failure is the one to report.
	closing.Go(func() { _ = j.rejects.close() })
	closed := make(chan struct{})
	go func() {
		closing.Wait()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(abortGrace):
	}
}

// check aborts the job if err is set.
func (j *Job) check(err error) {
	if err != nil {
		j.end(err)
	}
}

type arenaPool struct{ pool sync.Pool }

func (p *arenaPool) get() *record.Arena {
	if arena, ok := p.pool.Get().(*record.Arena); ok {
		return arena
	}
	return new(record.Arena)
}

func (p *arenaPool) put(arena *record.Arena) {
	arena.Reset()
	p.pool.Put(arena)
}
