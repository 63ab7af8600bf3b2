// Package daemon has the server and worker commands, which put a cluster's process together and keep it running.
package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/command"
	"github.com/tsalps/tsalps/cmd/memory"
	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/controller/dashboard"
	"github.com/tsalps/tsalps/controller/monitor"
	"github.com/tsalps/tsalps/dataplane/worker"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

const (
	readyPoll = 10 * time.Millisecond
	// joinerPatience is how long a process that joins waits for the secret to be made.
	joinerPatience = 10 * time.Second
	// rememberEvery is how often a process notes which servers there are.
	rememberEvery = 30 * time.Second
	// leavingTime bounds the moving of tasks off a process that is told to end.
	leavingTime = 4 * time.Second
)

// process is a running server or worker.
type process struct {
	membership
	flags  *cli.Context
	data   string
	log    *slog.Logger
	secret transport.Secret
	node   *transport.Node
	// store, join and handOver are nil in a worker, and worker in a server that runs no tasks.
	store    *raftstore.Store
	join     func(context.Context) error
	handOver func(context.Context)
	worker   *worker.Worker

	// refusals tell why the cluster will not have the process.
	refusals  []<-chan error
	readiness []func() bool
	joined    atomic.Bool
	closers   []func() error
}

// runProcess runs what start puts together, until it is told to end or the cluster refuses it.
func runProcess(c *cli.Context, start func(*process) error) (err error) {
	if err := checkProcessFlags(c); err != nil {
		return err
	}
	p := &process{flags: c}
	if p.log, err = newLogger(c); err != nil {
		return err
	}
	if p.data, err = dataDirectory(c); err != nil {
		return err
	}
	if err := checkDataForMember(p.data); err != nil {
		return err
	}
	if p.membership, err = recall(c, p.data); err != nil {
		return err
	}
	if err := os.MkdirAll(p.data, 0o700); err != nil {
		return fmt.Errorf("%w; choose another --data", err)
	}
	memory.BoundGarbage()
	defer func() {
		for _, closer := range slices.Backward(p.closers) {
			if closing := closer(); err == nil {
				err = closing
			}
		}
	}()
	if err = start(p); err == nil {
		p.log.Info("started", "role", c.Command.Name, "name", p.Name, "address", p.node.Address(), "data", p.data,
			"version", command.ThisBuild().Version)
		err = p.serve(c.Context)
	}
	if c.Err() == nil {
		return err
	}
	p.leave()
	return nil
}

func (p *process) onClose(closer func() error) { p.closers = append(p.closers, closer) }

func (p *process) awaitSecret() (transport.Secret, error) {
	return command.AwaitSecret(p.flags.Context, joinerPatience)
}

func (p *process) listen(findSecret func() (transport.Secret, error)) (err error) {
	if p.secret, err = findSecret(); err != nil {
		return err
	}
	p.node, err = command.OpenPort(transport.Config{
		Address: p.flags.String("listen"), Advertise: p.flags.String("advertise"), Secret: p.secret,
	})
	if err == nil {
		p.onClose(p.node.Close)
	}
	return err
}

func (p *process) ready() bool {
	return !slices.ContainsFunc(p.readiness, func(ready func() bool) bool { return !ready() })
}

// serveHTTP takes no guarded handler from a worker.
func (p *process) serveHTTP(guarded http.Handler, metrics ...prometheus.Collector) {
	public := http.NewServeMux()
	if p.worker != nil {
		metrics = append(metrics, monitor.Worker(p.flags.Int("slots")))
	}
	public.Handle("/", monitor.Handler(command.ThisBuild().Version, func() bool { return p.joined.Load() && p.ready() }, metrics...))
	if guarded != nil {
		p.node.HandleHTTP(dashboard.Beside(public), guarded)
		return
	}
	servers := strings.Join(p.Servers, ",")
	public.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "TS-ALPS worker %s\n\n/healthz  it lives\n/readyz   it serves\n/metrics  for Prometheus\n\n"+
			"The dashboard is on the servers: tsalps dashboard --server %s\n", p.Name, servers)
	})
	p.node.HandleHTTP(public, nil)
}

// serve joins the cluster, and returns why the process ends.
func (p *process) serve(ctx context.Context) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	for _, refused := range p.refusals {
		go func() {
			select {
			case refusal := <-refused:
				end(refusal)
			case <-ctx.Done():
			}
		}()
	}
	if p.join != nil {
		if err := p.join(ctx); err != nil {
			end(err)
		}
	}
	for ctx.Err() == nil && !p.ready() {
		time.Sleep(readyPoll)
	}
	for ; ctx.Err() == nil; _ = sleep.For(ctx, rememberEvery) {
		if !p.joined.Swap(true) {
			p.log.Info("ready", "cluster", p.node.Cluster())
		}
		if err := p.remember(); err != nil {
			p.log.Warn("a restart may need --join", "error", err)
		}
	}
	return context.Cause(ctx)
}

// currentServers returns the addresses of those of the cluster that the process has joined.
func (p *process) currentServers() []string {
	if p.store != nil {
		return p.store.Addresses()
	}
	return slices.Clone(p.worker.Servers())
}

func (p *process) remember() error {
	p.Servers = slices.DeleteFunc(p.currentServers(), func(server string) bool { return server == p.node.Address() })
	return p.save(p.data)
}

// leave spares the cluster an election and a recovery, where it can. A second signal cuts it short.
func (p *process) leave() {
	if !p.joined.Swap(false) {
		return
	}
	p.log.Info("leaving")
	again, stop := command.UntilInterrupted(context.Background())
	defer stop()
	ctx, cancel := context.WithTimeout(again, leavingTime)
	defer cancel()
	if p.handOver != nil {
		p.handOver(ctx)
	}
	if p.worker == nil {
		return
	}
	client, err := api.NewClient(p.currentServers(), p.secret)
	if err == nil {
		_, err = client.Drain(ctx, p.Name)
	}
	if err != nil {
		p.log.Info("any tasks that are still here will go on from their checkpoints", "cause", cmp.Or(context.Cause(ctx), err))
	}
}
