package worker

import (
	"context"
	"maps"
	"time"

	"github.com/tsalps/tsalps/transport"
)

// sweepPause is the least time between two sweeps that no change of the roll calls for.
const sweepPause = 500 * time.Millisecond

func (w *Worker) ping(_ context.Context, roll transport.Roll) (transport.Presence, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.pinged.Store(time.Now().UnixNano())
	if roll.Index >= w.roll.Index && roll.Since <= w.roll.Index {
		w.servers.learn(roll.Servers)
		// For a while after a job has started or ended, the same roll may mean something else for it.
		unsettled := recently(w.unsettled.Load(), handoverWithin+2*sweepPause) && time.Since(w.swept) > sweepPause
		if w.hear(roll) || unsettled {
			w.obey(&w.roll)
			w.swept = time.Now()
		}
	}
	presence := transport.Presence{Worker: w.self, Heard: w.roll.Index}
	w.watcher.tell(&presence)
	return presence, nil
}

// hear brings the worker's copy of the roll up to date, and reports whether that may have changed it.
func (w *Worker) hear(roll transport.Roll) bool {
	if roll.Since == 0 {
		clear(w.roll.Attempts)
	}
	w.roll.Index = roll.Index
	maps.Copy(w.roll.Attempts, roll.Attempts)
	for _, pipeline := range roll.Gone {
		delete(w.roll.Attempts, pipeline)
	}
	return roll.Since != roll.Index
}

// obey ends what a roll does not list, and frees what no later attempt here can need.
func (w *Worker) obey(roll *transport.Roll) {
	wanted := func(job transport.Job, index uint64) bool {
		return roll.Index < index || roll.Attempts[job.Pipeline] == job.Attempt
	}
	w.host.Keep(wanted)
	for pipeline, job := range w.led {
		if _, exists := roll.Attempts[pipeline]; !wanted(job.id, job.index) {
			if job.abandon(); job.ended() {
				job.stirred.Store(false) // The leader has moved on, and will not ask how it ended.
			}
			if job.ended() && !exists {
				delete(w.led, pipeline)
			}
		}
	}
	w.spools.Keep(func(pipeline string) (exists, runsHere bool) {
		attempt, exists := roll.Attempts[pipeline]
		job := w.led[pipeline]
		// The spool of a deleted pipeline stops before the ping is answered, after which its blobs are purged.
		return exists || job != nil, job != nil && (exists || roll.Index < job.index) && job.mayGoOn(attempt, roll.Index)
	})
}
