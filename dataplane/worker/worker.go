// Package worker makes a process a worker of a cluster. It keeps the process
// registered with the servers, and leads the jobs that their leader assigns to
// it. Its tasks in jobs that others lead are the business of dataplane.Host.
//
// A process serves one cluster: the first to send it a heartbeat after it has registered.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/dataplane/linker"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
	"github.com/tsalps/tsalps/transport/roll"
)

// A worker registers every registerPause, for as long as the leader has been silent for forgottenAfter.
const registerPause, forgottenAfter = 100 * time.Millisecond, time.Second

// Config describes a worker.
type Config struct {
	Name, Zone, Rack string
	Slots            int
	// Data is a directory of its own.
	Data string
	// Servers has the address of at least one.
	Servers []string
	Log     *slog.Logger
	// Memory is nil to keep all state in memory.
	Memory *statemgr.Budget
	// Code has the users' code of this process.
	Code *linker.Linker
}

// Worker is a running worker.
type Worker struct {
	node   *transport.Node
	self   transport.Worker
	log    *slog.Logger
	host   *dataplane.Host
	data   string
	spools *spool.Set
	// claim keeps other workers out of the data directory.
	claim   *os.File
	servers *servers
	// pinged is when a roll was last taken, in Unix nanoseconds. A worker that finds all rolls out of date so registers again.
	pinged  atomic.Int64
	refused chan error
	watcher *watcher
	// unsettled is when a job last started or ended, in Unix nanoseconds.
	unsettled atomic.Int64

	open  context.Context
	close context.CancelFunc
	busy  sync.WaitGroup

	lock sync.Mutex
	roll *roll.Follower[*ledJob]
	// owners is nil until the first roll.
	owners *owners
	// swept is when the roll was last obeyed.
	swept  time.Time
	stores map[string]blob.Store
}

// Start serves the leader and other workers on node, and registers in the background.
func Start(node *transport.Node, config Config) (*Worker, error) {
	if len(config.Servers) == 0 {
		return nil, errors.New("a worker needs the address of a server")
	}
	claim, err := claim(config.Data)
	if err != nil {
		return nil, err
	}
	w := &Worker{
		claim: claim, node: node, log: config.Log, data: config.Data, spools: spool.NewSet(filepath.Join(config.Data, spoolFolder)),
		servers: &servers{node: node, given: config.Servers}, refused: make(chan error, 1),
		watcher: newWatcher(),
		self: transport.Worker{
			Name: config.Name, Address: node.Address(), Zone: config.Zone, Rack: config.Rack,
			Slots: config.Slots, Cores: runtime.GOMAXPROCS(0), Incarnation: rand.Uint64(),
		},
	}
	w.roll = roll.NewFollower[*ledJob](w.self.Incarnation)
	w.stores = map[string]blob.Store{"": blob.OnServers(node, w.servers.members)}
	w.open, w.close = context.WithCancel(context.Background())
	w.host = dataplane.NewHost(node, w.self, w.store)
	w.host.Memory, w.host.Code = config.Memory, config.Code
	transport.Handle(node, transport.Ping, w.ping)
	transport.Handle(node, transport.Vigil, w.vigil)
	transport.Handle(node, transport.Start, w.start)
	transport.Handle(node, transport.Apply, w.apply)
	transport.Handle(node, transport.Observe, w.observe)
	transport.Handle(node, transport.Sample, w.sample)
	transport.Handle(node, transport.Figures, w.figures)
	transport.Handle(node, transport.Suspend, w.suspend)
	transport.Handle(node, transport.Interrupt, w.interrupt)
	transport.Handle(node, transport.Refresh, w.refresh)
	transport.Handle(node, transport.Merge, w.merge)
	transport.ServeRecordings(node, w.record)
	w.busy.Go(w.register)
	w.busy.Go(func() { w.watcher.run(w.open) })
	return w, nil
}

func claim(directory string) (*os.File, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(directory, "worker.lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err == nil && syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return nil, errors.Join(fmt.Errorf("another worker uses %q; give each a --data of its own", directory), lock.Close())
	}
	return lock, err
}

// Ready reports whether the leader counts on the worker, as far as it knows.
func (w *Worker) Ready() bool { return w.pinged.Load() != 0 }

// Servers returns the addresses of its cluster's, which it knows once it is Ready.
func (w *Worker) Servers() []string { return w.servers.members() }

// Refused tells if the cluster will not have the worker.
func (w *Worker) Refused() <-chan error { return w.refused }

// Close aborts the worker's part of every job.
func (w *Worker) Close() error {
	w.lock.Lock()
	w.close()
	w.lock.Unlock()
	w.host.Keep(func(transport.Job, uint64) bool { return false })
	w.busy.Wait()
	return errors.Join(w.spools.Close(), w.claim.Close())
}

func (w *Worker) vigil(ctx context.Context, none transport.Empty) (transport.Empty, error) {
	select {
	case <-ctx.Done():
	case <-w.open.Done():
	}
	return none, nil
}

func (w *Worker) register() {
	// An election at the start is no cause for a warning.
	const warnAtFailure = 20
	for failures := 0; ; {
		if !recently(w.pinged.Load(), forgottenAfter) {
			cluster, err := ask(w.open, w.servers, transport.Register, w.self)
			switch {
			case errors.As(err, new(turnedAwayError)):
				w.refused <- err
				return
			case cluster.Refusal != "":
				w.refused <- errors.New(cluster.Refusal)
				return
			case err == nil:
				w.servers.learn(cluster.Servers)
			case failures == warnAtFailure:
				w.log.Warn("waiting for the servers", "cause", err)
			}
			if failures++; err == nil {
				failures = 0
			}
		}
		if sleep.For(w.open, max(registerPause, forgottenAfter-time.Since(time.Unix(0, w.pinged.Load())))) != nil {
			return
		}
	}
}

func (w *Worker) store(url string) (store blob.Store, err error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.stores[url] == nil {
		if store, err = blob.Open(url); err != nil {
			return nil, fmt.Errorf("worker %s cannot open the checkpoint store: %w", w.self.Name, err)
		}
		w.stores[url] = store
	}
	return w.stores[url], nil
}
