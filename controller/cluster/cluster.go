// Package cluster is a server's controller. While the server leads, it keeps each
// pipeline as the Raft log says that it should be, and answers the users' requests.
//
// All that a leader knows beyond the log it can learn again by asking the workers, so
// a new one adopts running jobs and finishes what the old one began. The files come in families:
//
//   - leader: one term of office, and the commits that change pipelines.
//   - reconciler: a goroutine for each pipeline. It asks the job's lead, works out the next step
//     (reconciler_gap.go) and the record that follows (package transition), and commits that.
//   - workers: a heartbeat for each worker. What they have room for is a question for package fleet.
//   - place: on which workers the tasks go.
//   - apply, lifecycle, rescale, migrate, freeze, status, rejects, backup: the users' requests.
//   - groups, flink, trial, provision: what those features add. Package spare runs the trials.
//
// How servers found a cluster and join it is in package servers.
//
// The simulation runs the first four, and the requests that change pipelines, in an environment of its own.
package cluster

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/controller/cluster/servers"
	"github.com/tsalps/tsalps/controller/provision"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// Config is what a Controller needs. The caller closes Store and then Node, after the Controller.
type Config struct {
	Node *transport.Node
	// Store comes from raftstore.OpenMember.
	Store *raftstore.Store
	// StoreURL names the checkpoint store; empty means the cluster's, which by default
	// is the servers' disks. For those, the caller must have called blob.Serve.
	StoreURL string
	// Costs is the text of a cost file, which replaces the cluster's unless it is empty.
	Costs string
	// Join has the addresses of the servers that the user named. With Bootstrap they are all the first ones,
	// and start the cluster if none of them is in one.
	Join      []string
	Bootstrap bool
	// Workers and TaskManagers say where machines come from. Both may be zero.
	Workers      provision.Supply
	TaskManagers []FlinkSupply
	Archive      Archive
	// Recorder takes input for the trials of steps on Flink, which no worker reads.
	Recorder func(context.Context, *pipeline.Spec) (*pipeline.Recording, error)
	Log      *slog.Logger
}

// Controller is safe for concurrent use. Its requests give a *NotLeaderError on any server but the leader.
type Controller struct {
	environment
	config  Config
	node    *transport.Node
	store   *raftstore.Store
	log     *slog.Logger
	loop    *controller.Controller
	servers *servers.Group

	// leader is nil unless this server leads.
	leader  atomic.Pointer[leader]
	stop    context.CancelFunc
	running sync.WaitGroup

	opening sync.Mutex
	opened  map[string]blob.Store
}

// Start answers workers and other servers, and leads whenever the store does. Call Join next.
func Start(config Config) (*Controller, error) {
	if _, err := placement.ParseCosts(costFile, []byte(config.Costs)); err != nil {
		return nil, view.Invalid("%w", err)
	}
	c := newController(config, realEnvironment(config.Node, config.Store))
	if config.StoreURL != "" {
		if _, err := c.openBlobs(config.StoreURL); err != nil {
			return nil, view.Invalid("%w", err)
		}
	}
	relay(c, transport.Register, (*leader).register)
	relay(c, transport.Commit, (*leader).commit)
	relay(c, transport.ReadTable, (*leader).readTable)
	relay(c, servers.Enrol, func(l *leader, ctx context.Context, applicant servers.Applicant) (servers.Enrollment, error) {
		return c.servers.Enrol(ctx, applicant, l.configure)
	})
	c.servers.Serve()
	var ctx context.Context
	ctx, c.stop = context.WithCancel(context.Background())
	c.running.Go(func() { c.serveTerms(ctx) })
	return c, nil
}

func newController(config Config, env environment) *Controller {
	return &Controller{
		environment: env, config: config, node: config.Node, store: config.Store, log: config.Log,
		servers: servers.NewGroup(servers.Config{
			Node: config.Node, Store: config.Store, Join: config.Join, Bootstrap: config.Bootstrap, Log: config.Log,
			Settings: raftstore.Settings{Store: config.StoreURL, Costs: config.Costs},
		}),
		loop: controller.New(config.Store, env.advice), opened: map[string]blob.Store{"": env.serverDisks},
	}
}

// Join returns once this server is a voter and Ready: see servers.Group.Join.
func (c *Controller) Join(ctx context.Context, addresses []string) error {
	return c.servers.Join(ctx, addresses, c.Ready)
}

// Refused tells if the server should end, because it has founded a cluster beside the one that it belongs to.
func (c *Controller) Refused() <-chan error { return c.servers.Refused() }

// Close hands over the leadership, if it can, and stops. Jobs run on.
func (c *Controller) Close() {
	c.store.Resign()
	c.stop()
	c.running.Wait()
}

func (c *Controller) serveTerms(ctx context.Context) {
	for ctx.Err() == nil {
		elected, err := c.store.Lead(ctx)
		if err != nil {
			return
		}
		term, end := context.WithCancel(elected)
		release := context.AfterFunc(ctx, end)
		if err := c.lead(term); err != nil && !lostLeadership(err) && term.Err() == nil {
			c.log.Error("cannot lead", "error", err)
			c.store.Resign()
		}
		_ = sleep.For(term, retryPause)
		release()
		end()
	}
}

// Ready reports whether this server has a vote and knows of a leader.
func (c *Controller) Ready() bool {
	current, known := c.store.Leader()
	self, _ := c.servers.AsMember()
	return known && self.Voter && (current.ID != self.ID || c.leader.Load() != nil)
}

// Metrics returns those of the running pipelines, which only the leader has.
func (c *Controller) Metrics() prometheus.Collector { return c.loop.Metrics() }

// openBlobs returns the same store for a URL each time, since a store keeps connections.
func (c *Controller) openBlobs(url string) (blobs blob.Store, err error) {
	c.opening.Lock()
	defer c.opening.Unlock()
	if c.opened[url] == nil {
		if blobs, err = blob.Open(url); err != nil {
			return nil, err
		}
		c.opened[url] = blobs
	}
	return c.opened[url], nil
}
