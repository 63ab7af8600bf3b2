package worker

import (
	"context"
	"time"

	"github.com/tsalps/tsalps/transport"
)

// sweepPause is the least time between two sweeps that no change of the roll calls for.
const sweepPause = 500 * time.Millisecond

func (w *Worker) ping(_ context.Context, heartbeat transport.Roll) (transport.Presence, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if taken, news := w.roll.Hear(heartbeat); taken {
		w.pinged.Store(time.Now().UnixNano())
		w.servers.learn(heartbeat.Servers)
		// For a while after a job has started or ended, the same roll may mean something else for it.
		if news || recently(w.unsettled.Load(), handoverWithin+2*sweepPause) && time.Since(w.swept) > sweepPause {
			w.sweep()
		}
	}
	presence := transport.Presence{Worker: w.self, Heard: w.roll.Index()}
	w.watcher.tell(&presence)
	return presence, nil
}

// sweep ends what the roll does not list, and frees what no later attempt here can need.
func (w *Worker) sweep() {
	w.host.Keep(w.roll.Wanted)
	w.roll.Sweep()
	w.spools.Keep(func(pipeline string) (exists, runsHere bool) {
		attempt, listed := w.roll.Listed(pipeline)
		job, index := w.roll.Latest(pipeline), w.roll.Index()
		// The spool of a deleted pipeline stops before the ping is answered, after which its blobs are purged.
		return !w.roll.Gone(pipeline), job != nil && (listed || index < job.index) && job.mayGoOn(attempt, index)
	})
	w.swept = time.Now()
}
