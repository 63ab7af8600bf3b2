package connector

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/pipeline/threads"
)

// Heartbeat is how long a source waits for text before it returns an empty chunk, unless its reader has a Pacemaker.
// It leaves a busy machine room to keep the promise of Source.Read.
const Heartbeat = 20 * time.Millisecond

// Pacemaker lets a reader say when it wants empty chunks, so that a silent source wakes no more often than that.
type Pacemaker struct {
	// Interval belongs to the reader. With 0 there are empty chunks only after a Nudge.
	Interval time.Duration
	beats    chan struct{}
	timer    *time.Timer
}

type pacemakerKey struct{}

// WithPacemaker returns the context for one reader's calls of Read. Its end is a nudge too.
func WithPacemaker(ctx context.Context) (context.Context, *Pacemaker) {
	p := &Pacemaker{beats: make(chan struct{}, 1)}
	p.timer = time.AfterFunc(Heartbeat, p.Nudge)
	p.timer.Stop()
	context.AfterFunc(ctx, p.Nudge)
	return context.WithValue(ctx, pacemakerKey{}, p), p
}

// Nudge ends the wait of the Read under way, or else of the next. Any goroutine may call it.
func (p *Pacemaker) Nudge() { threads.Wake(p.beats) }

// NextHeartbeat returns a channel that tells a Read which has nothing at hand to return an empty chunk.
func NextHeartbeat(ctx context.Context) <-chan struct{} {
	p, paced := ctx.Value(pacemakerKey{}).(*Pacemaker)
	if !paced || ctx.Err() != nil {
		beat := make(chan struct{})
		time.AfterFunc(Heartbeat, func() { close(beat) })
		return beat
	}
	if p.Interval > 0 {
		// Beats fall on multiples of the interval, so that one waking of the process serves all its readers.
		p.timer.Reset(p.Interval - time.Duration(time.Now().UnixNano())%p.Interval)
	}
	return p.beats
}
