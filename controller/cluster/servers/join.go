package servers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline/sleep"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// Enrol takes a server one step towards being a voter at its present address. The leader answers it with Group.Enrol.
const Enrol transport.Call[Applicant, Enrollment] = "server.enrol"

// A server applies every joinPause, and warns every complaintInterval that it has not joined yet.
const joinPause, complaintInterval = 25 * time.Millisecond, 5 * time.Second

// Applicant is a server that wants to be a voter.
type Applicant struct {
	Server raftstore.Server
	// CaughtUp says that its log has reached the entry that added it.
	CaughtUp bool
	Settings raftstore.Settings
}

// Enrollment says whether it is one now, or why it never will be.
type Enrollment struct {
	Voter   bool
	Refusal string
}

// Join returns once this server is a voter at its present address, the cluster has taken its settings, and it is ready.
// Every server calls it at every start; addresses, those of any other servers, may be empty for the first
// and for one that has joined before. It tries until ctx ends, unless the leader or all other servers refuse it.
func (g *Group) Join(ctx context.Context, addresses []string, ready func() bool) error {
	complained := time.Now()
	for ctx.Err() == nil {
		answer, failures := g.apply(ctx, addresses)
		switch {
		case answer.Refusal != "":
			return view.Conflict("%s", answer.Refusal)
		case answer.Voter && ready():
			return g.checkJoin(ctx)
		case len(failures) > 1 && allTurnedAway(failures[1:]):
			return errors.Join(failures[1:]...)
		}
		failure := cmp.Or(g.bootstrap(ctx), errors.Join(failures...))
		if failure != nil && time.Since(complained) > complaintInterval {
			complained = time.Now()
			g.log.Warn("still trying to join", "error", failure)
		}
		_ = sleep.For(ctx, joinPause)
	}
	return ctx.Err()
}

// apply returns the first answer, or else how each server has failed, beginning with this one.
func (g *Group) apply(ctx context.Context, addresses []string) (none Enrollment, failures []error) {
	for _, address := range g.candidates(addresses) {
		answer, err := g.applyAt(ctx, address)
		if err == nil {
			return answer, nil
		}
		failures = append(failures, err)
	}
	return none, failures
}

func allTurnedAway(failures []error) bool {
	return !slices.ContainsFunc(failures, func(err error) bool { return !transport.TurnedAway(err) })
}

// candidates returns where to apply, each place once. A cluster of one asks no other, though it may have yet to get its id.
func (g *Group) candidates(given []string) []string {
	all := []string{g.node.Address()}
	if g.alone() {
		return all
	}
	for _, address := range slices.Concat(given, g.store.Addresses()) {
		if !slices.Contains(all, address) {
			all = append(all, address)
		}
	}
	return all
}

func (g *Group) applyAt(ctx context.Context, address string) (Enrollment, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, listed := g.AsMember()
	return Enrol.Do(ctx, g.node, address, Applicant{Server: g.store.Self(), CaughtUp: listed, Settings: g.config.Settings})
}

// Enrol is for the leader. configure takes the applicant's settings, or says why they cannot be the cluster's.
func (g *Group) Enrol(
	ctx context.Context, a Applicant, configure func(context.Context, raftstore.Settings) (refusal string, err error),
) (Enrollment, error) {
	g.changing.Lock()
	defer g.changing.Unlock()
	joiner := a.Server
	known, found := g.find(joiner.Name)
	if found && known.Address != joiner.Address && g.answers(ctx, known) {
		refusal := fmt.Sprintf("a server named %q is running at %s: choose another --name", known.Name, known.Address)
		return Enrollment{Refusal: refusal}, nil
	}
	if refusal, err := configure(ctx, a.Settings); refusal != "" || err != nil {
		return Enrollment{Refusal: refusal}, err
	}
	if found && known.ID != joiner.ID { // It has lost its directory.
		if err := g.store.Expel(known); err != nil {
			return Enrollment{}, err
		}
	}
	listed := found && known.ID == joiner.ID && known.Address == joiner.Address
	if listed && (known.Voter || !a.CaughtUp) {
		return Enrollment{Voter: known.Voter}, nil
	}
	if joiner.Voter = listed; listed {
		g.log.Info("a server joined", "server", joiner.Name, "address", joiner.Address)
	}
	return Enrollment{Voter: joiner.Voter}, g.store.Admit(joiner)
}
