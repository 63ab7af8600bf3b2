package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/transport"
)

const watchPause = 100 * time.Millisecond

// watcher knows which jobs need the leader's eye. One that has no input costs it nothing.
type watcher struct {
	lock sync.Mutex
	// awake holds the jobs that are looked at, and woke is nudged when it gains one.
	awake map[*ledJob]bool
	woke  chan struct{}
	// urgent and woken are as in a transport.Presence.
	urgent, woken []transport.Job
}

func newWatcher() *watcher { return &watcher{awake: map[*ledJob]bool{}, woke: make(chan struct{}, 1)} }

// stir is told of a job's every chunk of input, and of its start and its end.
func (w *watcher) stir(job *ledJob) {
	if job.stirred.Load() || job.stirred.Swap(true) {
		return
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	w.awake[job] = true
	threads.Wake(w.woke)
}

// run keeps the answer to a heartbeat ready, since a source may be slow to tell its backlog and a heartbeat must not be.
func (w *watcher) run(ctx context.Context) {
	for sleep.For(ctx, watchPause) == nil {
		if !w.look() {
			select {
			case <-w.woke:
			case <-ctx.Done():
			}
		}
	}
}

// look reports whether any job was awake.
func (w *watcher) look() bool {
	w.lock.Lock()
	awake := slices.Collect(maps.Keys(w.awake))
	w.lock.Unlock()
	var urgent, woken []transport.Job
	var calm []*ledJob
	for _, job := range awake {
		switch running := job.running.Load(); {
		case running == nil && job.stirred.Load(), running != nil && running.Behind():
			urgent = append(urgent, job.id)
		case job.stirred.Load() && job.silent.Load():
			woken = append(woken, job.id)
		default:
			calm = append(calm, job)
		}
	}
	w.lock.Lock()
	defer w.lock.Unlock()
	w.urgent, w.woken = urgent, woken
	for _, job := range calm {
		if !job.stirred.Load() {
			delete(w.awake, job)
		}
	}
	return len(awake) > 0
}

func (w *watcher) tell(presence *transport.Presence) {
	w.lock.Lock()
	defer w.lock.Unlock()
	presence.Urgent, presence.Woken, presence.Watches = w.urgent, w.woken, true
}

// recently reports whether a time in Unix nanoseconds is less than span ago.
func recently(at int64, span time.Duration) bool { return time.Since(time.Unix(0, at)) < span }
