package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// What servers ask of each other.
const (
	// enrol takes a server one step towards being a voter at its present address.
	enrol transport.Call[applicant, enrollment] = "server.enrol"
	// identify returns the id of the server at an address.
	identify transport.Call[transport.Empty, string] = "server.identify"
)

// complaintInterval is the time between two warnings that a server has not joined yet.
const complaintInterval = 5 * time.Second

type applicant struct {
	Server raftstore.Server
	// CaughtUp says that its log has reached the entry that added it.
	CaughtUp bool
	Settings raftstore.Settings
}

type enrollment struct {
	Voter   bool
	Refusal string
}

// Join returns once this server is a voter at its present address, and the cluster has taken its settings.
// Every server calls it at every start; addresses, those of any other servers, may be empty for the first
// and for one that has joined before. It tries until ctx ends, unless it is refused.
func (c *Controller) Join(ctx context.Context, addresses []string) error {
	complained := time.Now()
	for ctx.Err() == nil {
		var failure error
		for _, address := range slices.Concat([]string{c.node.Address()}, addresses, c.store.Addresses()) {
			answer, err := c.applyAt(ctx, address)
			switch {
			case errors.Is(err, transport.ErrWrongSecret):
				return err
			case answer.Refusal != "":
				return view.Conflict("%s", answer.Refusal)
			case answer.Voter && c.Ready():
				return nil
			}
			if failure = err; err == nil {
				break
			}
		}
		if failure = cmp.Or(c.bootstrap(ctx), failure); failure != nil && time.Since(complained) > complaintInterval {
			complained = time.Now()
			c.log.Warn("still trying to join", "error", failure)
		}
		_ = sleep.For(ctx, retryPause/4)
	}
	return ctx.Err()
}

func (c *Controller) applyAt(ctx context.Context, address string) (enrollment, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, listed := c.asMember()
	return enrol.Do(ctx, c.node, address, applicant{
		Server: c.store.Self(), CaughtUp: listed, Settings: raftstore.Settings{Store: c.config.StoreURL, Costs: c.config.Costs},
	})
}

// asMember returns this server as its own log has it.
func (c *Controller) asMember() (raftstore.Server, bool) {
	self := c.store.Self()
	for _, server := range c.store.Servers() {
		if server.ID == self.ID && server.Address == self.Address {
			return server, true
		}
	}
	return self, false
}

func (l *leader) enrol(ctx context.Context, a applicant) (enrollment, error) {
	l.enrolling.Lock()
	defer l.enrolling.Unlock()
	joiner := a.Server
	known, found := l.findServer(joiner.Name)
	if found && known.Address != joiner.Address && l.answers(ctx, known) {
		refusal := fmt.Sprintf("a server named %q is running at %s: choose another --name", known.Name, known.Address)
		return enrollment{Refusal: refusal}, nil
	}
	if refusal, err := l.configure(ctx, a.Settings); refusal != "" || err != nil {
		return enrollment{Refusal: refusal}, err
	}
	if found && known.ID != joiner.ID { // It has lost its directory.
		if err := l.store.Expel(known); err != nil {
			return enrollment{}, err
		}
	}
	listed := found && known.ID == joiner.ID && known.Address == joiner.Address
	if listed && (known.Voter || !a.CaughtUp) {
		return enrollment{Voter: known.Voter}, nil
	}
	if joiner.Voter = listed; listed {
		l.log.Info("a server joined", "server", joiner.Name, "address", joiner.Address)
	}
	return enrollment{Voter: joiner.Voter}, l.store.Admit(joiner)
}

// configure takes the settings that a server was given, or says why they cannot be the cluster's.
func (l *leader) configure(ctx context.Context, given raftstore.Settings) (refusal string, err error) {
	err = l.exclusively(func() error {
		current := l.store.Settings()
		next := raftstore.Settings{Store: cmp.Or(given.Store, current.Store), Costs: cmp.Or(given.Costs, current.Costs)}
		switch {
		case next == current:
			return nil
		case next.Store != current.Store && (current.Store != "" || len(l.store.Export().Pipelines) > 0):
			refusal = fmt.Sprintf("the cluster keeps its checkpoints in %s, not %s: leave out --store, or start a new cluster",
				cmp.Or(current.Store, "the servers' disks"), given.Store)
			return nil
		}
		return l.store.Configure(ctx, next)
	})
	return refusal, err
}

func (l *leader) findServer(name string) (raftstore.Server, bool) {
	for _, server := range l.store.Servers() {
		if server.Name == name {
			return server, true
		}
	}
	return raftstore.Server{}, false
}

// answers reports whether a server is running at its address.
func (l *leader) answers(ctx context.Context, server raftstore.Server) bool {
	ctx, cancel := context.WithTimeout(ctx, health.Timeout)
	defer cancel()
	id, err := identify.Do(ctx, l.node, server.Address, transport.Empty{})
	return err == nil && id == server.ID
}
