package density

import (
	"context"
	"os"
	"time"

	"github.com/tsalps/tsalps/controller/api"
	"github.com/tsalps/tsalps/experiments/rig"
	"github.com/tsalps/tsalps/transport"
)

const (
	// latencyBound is that for the 99th percentile, from a message's sending to its row's arrival.
	latencyBound = 100 * time.Millisecond
	// startPatience bounds the start of an empty server or broker, and runPatience that of its rules.
	startPatience, runPatience = 30 * time.Second, 10 * time.Minute
)

// scene is one node with its rules, their feed and their twin.
type scene struct {
	*rig.Rig
	server *rig.Process
	secret transport.Secret
	client *api.Client
	feed   *feed
	twin   *twin
	ledger *ledger
	canary canary
	end    context.CancelFunc
}

// stage starts a server that has no pipelines yet, with a feed for so many rules. Call close.
func (l *lab) stage(ctx context.Context, feed string, rules, rate int, flags ...string) (s *scene, err error) {
	s = &scene{ledger: newLedger()}
	if s.Rig, err = l.site(feed); err != nil {
		return nil, err
	}
	ctx, s.end = context.WithCancel(ctx)
	if s.feed, err = openFeed(ctx, feed, s.Rig, s.hear); err == nil {
		s.twin = newTwin(rules, rate, s.feed.ownClocks)
		err = s.serve(ctx, flags)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *scene) serve(ctx context.Context, flags []string) (err error) {
	if s.server, err = s.Server("node", flags...); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if err := rig.Await(ctx, func() error { return s.server.Ready(ctx) }); err != nil {
		return err
	}
	if s.secret, err = s.Secret(ctx); err == nil {
		s.client, err = s.connect()
	}
	return err
}

func (s *scene) connect() (*api.Client, error) {
	return api.NewClient([]string{s.server.Address}, s.secret)
}

func (s *scene) close() {
	s.Close()
	s.end()
	_ = os.RemoveAll(s.Dir) // It is only to make room: the whole directory of the run goes at its end.
}

func (s *scene) hear(row []byte) {
	if !s.canary.hear(row) {
		s.ledger.hear(row)
	}
}
