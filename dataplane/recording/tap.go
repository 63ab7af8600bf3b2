package recording

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/playback"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads"
)

// RecordRunning returns the input that a job reads in the next few seconds. Files that end are read again from their start.
func RecordRunning(ctx context.Context, spec *pipeline.Spec, tapOf func(read *pipeline.Step) *Tap) (*pipeline.Recording, error) {
	return recordEach(ctx, spec, func(ctx context.Context, step *pipeline.Step, room int) (*take, error) {
		if read := step.Operation.(*pipeline.Read); !step.Endless && canOverhear(read) {
			return overhear(ctx, read, room)
		}
		return tapOf(step).record(ctx, room)
	})
}

// Tap takes a copy of what a running job's reader deals, while that is being recorded. Its zero value is ready.
type Tap struct{ recorder atomic.Pointer[recorder] }

type recorder struct {
	lock sync.Mutex
	tape playback.Tape
	full chan struct{}
}

// Offer is called for every chunk.
func (t *Tap) Offer(chunk *connector.Chunk) {
	r := t.recorder.Load()
	if r == nil {
		return
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	if !r.tape.Add(chunk) {
		threads.Wake(r.full)
	}
}

func (t *Tap) record(ctx context.Context, room int) (*take, error) {
	r, began := &recorder{tape: playback.Tape{Room: room}, full: make(chan struct{}, 1)}, time.Now()
	if !t.recorder.CompareAndSwap(nil, r) {
		return nil, errors.New("it is being recorded already")
	}
	defer t.recorder.Store(nil)
	select {
	case <-r.full:
	case <-time.After(recordingTime):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	r.lock.Lock()
	defer r.lock.Unlock()
	heard := &take{Tape: r.tape}
	r.tape = playback.Tape{}
	return heard.heardSince(began), nil
}
