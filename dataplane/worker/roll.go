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
	if !w.roll.Addressed(heartbeat) {
		return transport.Presence{}, nil
	}
	if taken, news := w.roll.Hear(heartbeat); taken {
		if err := w.join(heartbeat.Cluster); err != nil {
			return transport.Presence{}, err
		}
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

// join makes the process one of the cluster whose roll it has just taken, unless it is already.
func (w *Worker) join(cluster string) error {
	if w.owners != nil && w.owners.Cluster == cluster {
		return nil
	}
	w.owners = ownersFor(cluster, w.data, w.log)
	w.sweep() // That adopts the spools of the roll's pipelines.
	w.owners.warn()
	return w.node.SetCluster(cluster)
}

// sweep ends what the roll does not list, and frees what no later attempt here can need.
func (w *Worker) sweep() {
	w.host.Keep(w.roll.Wanted)
	w.roll.Sweep()
	w.owners.adopt(func(pipeline string) bool {
		_, listed := w.roll.Listed(pipeline)
		return listed
	})
	w.spools.Keep(func(pipeline string) (exists, runsHere bool) {
		attempt, listed := w.roll.Listed(pipeline)
		job, index := w.roll.Latest(pipeline), w.roll.Index()
		// The spool of a deleted pipeline stops before the ping is answered, after which its blobs are purged.
		exists = !w.roll.Gone(pipeline) || w.owners.foreign(pipeline)
		return exists, job != nil && (listed || index < job.index) && job.mayGoOn(attempt, index)
	})
	w.swept = time.Now()
}
