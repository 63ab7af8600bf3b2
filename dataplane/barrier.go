package dataplane

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/step"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// commitInterval is how often the output of an endless pipeline becomes visible.
const commitInterval = time.Second

// coordinator walks barriers through a job's stages, one at a time.
//
// A barrier enters a stage once every stage that feeds it has passed it, so in
// each mailbox it lies behind all that was sent before it. Records do not wait
// for it. In a keyed stage it has two phases: every task settles its state with
// the owners, and then every task writes what is due. In any stage each task
// ends by flushing its combiners.
type coordinator struct {
	job    *Job
	stages []*progress
	// nextCommit is zero if the output is committed only at the end.
	nextCommit time.Time
}

// progress is how far barriers have brought a stage.
type progress struct {
	*stage
	sources []*source
	// ended is set once the stage has seen all its input.
	ended bool
	// closedUntil is the end of the last window that was written.
	closedUntil int64
	// nextEmit is zero unless the stage writes the rows that changed.
	nextEmit time.Time
}

// wantBarrier asks for a barrier that starts after this call.
func (j *Job) wantBarrier() {
	select {
	case j.wanted <- struct{}{}:
	default:
	}
}

func (j *Job) coordinate() {
	c, now := coordinator{job: j}, time.Now()
	for _, stage := range j.stages {
		p := &progress{stage: stage, sources: stage.sources(), closedUntil: record.NoTime}
		if stage.aggregation != nil && stage.aggregation.EmitsChanges() {
			p.nextEmit = now.Add(stage.aggregation.Emit)
		}
		c.stages = append(c.stages, p)
	}
	if j.Live() {
		c.nextCommit = now.Add(commitInterval)
	}
	for c.await() {
		c.walk()
		if !slices.ContainsFunc(c.stages, func(p *progress) bool { return !p.ended }) {
			j.end(finished{})
			return
		}
		c.commit()
	}
}

// Live reports whether the job reads something that is endless or cannot be read
// again. Such a job commits its output as it goes, and is ended with Stop.
func (j *Job) Live() bool {
	return slices.ContainsFunc(j.stages, func(s *stage) bool {
		return s.source != nil && (s.head().Endless || s.source.URL == pipeline.StandardStream)
	})
}

// await waits for a reason to start a barrier, and reports whether the job still runs.
func (c *coordinator) await() bool {
	var timer <-chan time.Time
	if next := c.nextCommit; !next.IsZero() {
		for _, stage := range c.stages {
			if !stage.nextEmit.IsZero() && stage.nextEmit.Before(next) {
				next = stage.nextEmit
			}
		}
		timer = time.After(time.Until(next))
	}
	select {
	case <-c.job.wanted:
	case <-timer:
	case <-c.job.running.Done():
	}
	return c.job.running.Err() == nil
}

// walk takes one barrier through all stages. What it does in each is fixed before
// it starts, since only what had been read by then is sure to lie ahead of it.
func (c *coordinator) walk() {
	now := time.Now()
	// A window must see the same watermark as the windows that feed it.
	watermarks, retired := map[*clock]int64{}, make([]int, len(c.stages))
	for i, stage := range c.stages {
		if retired[i] = stage.retiredCount(); stage.clock != nil {
			watermarks[stage.clock] = stage.clock.watermark()
		}
	}
	// A source ends before its clock lets go of it, so this order never closes a window that its last rows are due in.
	ended := map[*source]bool{}
	for _, stage := range c.stages {
		if stage.source != nil {
			ended[stage.source] = stage.source.ended.Load()
		}
	}
	for i, stage := range c.stages {
		last := !slices.ContainsFunc(stage.sources, func(s *source) bool { return !ended[s] })
		c.pass(stage.stage, stage.due(now, watermarks[stage.clock], last))
		stage.dismiss(retired[i])
	}
}

// due moves the stage on to a barrier, and returns how its tasks are to write their results, if at all.
func (p *progress) due(now time.Time, watermark int64, last bool) func(*keyedState) {
	if p.ended {
		return nil
	}
	p.ended = last
	switch {
	case p.aggregation == nil:
	case p.aggregation.EmitsChanges() && last:
		p.nextEmit = time.Time{}
		return func(k *keyedState) { k.emitChanges(now) }
	case last:
		return func(k *keyedState) { k.emitAll(now) }
	case p.aggregation.EmitsChanges() && !now.Before(p.nextEmit):
		p.nextEmit = following(p.nextEmit, p.aggregation.Emit, now)
		return func(k *keyedState) { k.emitChanges(now) }
	case p.clock != nil && step.ClosedUntil(watermark, p.aggregation.Tumble) > p.closedUntil:
		p.closedUntil = step.ClosedUntil(watermark, p.aggregation.Tumble)
		return func(k *keyedState) { k.emitClosed(watermark, now) }
	}
	return nil
}

// following returns the first tick after now, skipping those that were missed.
func following(tick time.Time, interval time.Duration, now time.Time) time.Time {
	return tick.Add((now.Sub(tick)/interval + 1) * interval)
}

func (c *coordinator) pass(stage *stage, emit func(*keyedState)) {
	if stage.source != nil {
		stage.source.awaitDealt()
	}
	// Whatever lies ahead of the barrier was routed by this layout or an earlier one, so these tasks hold it all.
	current, tasks := stage.members()
	if stage.aggregation != nil {
		c.run(tasks, func(t *task) { t.keyed.settle(current) })
	}
	c.run(tasks, func(t *task) {
		if emit != nil {
			emit(t.keyed)
		}
		for _, combiner := range t.combiners {
			combiner.flush()
		}
	})
}

// run has each task do work behind the mail that it has, and waits for them all.
func (c *coordinator) run(tasks []*task, work func(*task)) {
	p := &phase{work: work, done: make(chan struct{})}
	p.remaining.Store(int64(len(tasks)))
	for _, task := range tasks {
		task.post(envelope{message: p})
	}
	<-p.done
}

// phase is a barrier's message to the tasks of one stage.
type phase struct {
	work      func(*task)
	remaining atomic.Int64
	done      chan struct{}
}

func (p *phase) deliver(t *task) { p.work(t) }

func (p *phase) release(*Job) {
	if p.remaining.Add(-1) == 0 {
		close(p.done)
	}
}

func (c *coordinator) commit() {
	now := time.Now()
	if c.nextCommit.IsZero() || now.Before(c.nextCommit) || c.job.running.Err() != nil {
		return
	}
	c.nextCommit = following(c.nextCommit, commitInterval, now)
	c.job.check(c.job.rejects.commit())
	for _, sink := range c.job.sinks {
		c.job.check(sink.commit())
	}
}
