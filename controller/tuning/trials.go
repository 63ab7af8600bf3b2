package tuning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/controller/tuning/search"
	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// A recording is dropped once it is staleAfter old, or has not been played for unusedAfter.
	staleAfter, unusedAfter = 5 * time.Minute, 30 * time.Second
	// The rest after a trial with no outcome doubles from shortestRest to longestRest.
	shortestRest, longestRest = 2 * time.Second, 15 * time.Minute
)

// trialRunner runs the trials of one pipeline, one at a time, and keeps the recording between them.
type trialRunner struct {
	environment Environment
	turns       chan struct{}
	// hasTurn says that it holds a place in turns.
	hasTurn            bool
	recording          *pipeline.Recording
	recordedAt, usedAt time.Time

	// running is the trial under way, if cancel is set. Its result comes through ended.
	running  search.Trial
	cancel   context.CancelCauseFunc
	recorded atomic.Bool
	ended    chan result

	// No trial starts before restsUntil, because of setback.
	rest       time.Duration
	restsUntil time.Time
	setback    string
}

// result is how a trial ended. Its recording is nil if none could be made.
type result struct {
	search.Trial
	recording *pipeline.Recording
	outcome   trial.Outcome
	err       error
}

func newTrialRunner(environment Environment, turns chan struct{}) trialRunner {
	return trialRunner{environment: environment, turns: turns, ended: make(chan result, 1)}
}

func (b *trialRunner) busy() bool { return b.cancel != nil }

// room returns how many tasks the next trial may have or, if it may have none, why.
func (b *trialRunner) room(ctx context.Context, spec *pipeline.Spec, now time.Time) (tasks int, obstacle string) {
	switch {
	case now.Before(b.restsUntil):
		return 0, fmt.Sprintf("the next trial waits for %v, as the last had no outcome: %s", b.rest, b.setback)
	case !b.hasTurn && len(b.turns) == cap(b.turns):
		return 0, "other pipelines are having their trials"
	}
	if tasks = b.environment.Room(ctx); tasks < leastRoom(spec) {
		return 0, fmt.Sprintf("there is no spare room: the smallest trial takes %d slots with a core each, and %d can be spared",
			leastRoom(spec), tasks)
	}
	return tasks, ""
}

// leastRoom returns the slots of the smallest trial. On Flink, stages share them.
func leastRoom(spec *pipeline.Spec) (slots int) {
	for _, stage := range spec.Stages {
		if least := spec.Sizes(stage).Min; spec.Flink == nil {
			slots += least
		} else {
			slots = max(slots, least)
		}
	}
	return slots
}

// begin reports false if another pipeline has taken the last turn.
func (b *trialRunner) begin(ctx context.Context, next search.Trial) bool {
	if !b.hasTurn {
		select {
		case b.turns <- struct{}{}:
			b.hasTurn = true
		default:
			return false
		}
	}
	b.running = next
	b.recorded.Store(b.recording != nil)
	ctx, b.cancel = context.WithCancelCause(ctx)
	go func(r result) {
		if r.err = b.try(ctx, &r); r.err != nil {
			r.err = cmp.Or(context.Cause(ctx), r.err)
		}
		b.ended <- r
	}(result{Trial: next, recording: b.recording})
	return true
}

func (b *trialRunner) try(ctx context.Context, r *result) (err error) {
	if r.recording == nil {
		if r.recording, err = b.environment.Record(ctx); err != nil {
			return fmt.Errorf("cannot record the input: %w", err)
		}
		b.recorded.Store(true)
	}
	r.outcome, err = b.environment.Try(ctx, r.recording, r.Configuration, r.Rate)
	return err
}

// interrupt ends any trial under way.
func (b *trialRunner) interrupt(why string) {
	if b.busy() {
		b.cancel(fmt.Errorf("%w: %s", trial.ErrYielded, why))
	}
}

// finish is given what came through ended.
func (b *trialRunner) finish(r result, now time.Time) {
	b.cancel(nil)
	if b.cancel, b.usedAt = nil, now; r.recording != b.recording {
		b.recording, b.recordedAt = r.recording, now
	}
	if r.err == nil {
		b.rest = 0
		return
	}
	b.rest = min(max(2*b.rest, shortestRest), longestRest)
	if b.restsUntil, b.setback = now.Add(b.rest), r.err.Error(); !errors.Is(r.err, trial.ErrYielded) {
		b.clear() // The recording may be to blame.
	}
}

// tidy lets go of a recording that has had its time.
func (b *trialRunner) tidy(now time.Time) {
	if !b.busy() && (now.Sub(b.usedAt) > unusedAfter || now.Sub(b.recordedAt) > staleAfter) {
		b.clear()
	}
}

// clear ends any trial, and gives up the recording and the turn.
func (b *trialRunner) clear() {
	if b.busy() {
		b.cancel(nil)
		<-b.ended
	}
	if b.hasTurn {
		<-b.turns
	}
	b.cancel, b.recording, b.hasTurn = nil, nil, false
}
