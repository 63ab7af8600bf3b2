package cluster

import (
	"context"
	"errors"

	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/transport"
)

// NotLeaderError says to ask the leader. The request may have taken effect if
// this server led when it came, but every request but Restore can be repeated.
type NotLeaderError struct {
	// Leader is its address, or empty while there is none.
	Leader string
}

func (e *NotLeaderError) Error() string {
	if e.Leader == "" {
		return "the cluster has no leader: a majority of its servers must be running and able to reach each other"
	}
	return "the leader is at " + e.Leader
}

func lostLeadership(err error) bool {
	return errors.Is(err, raftstore.ErrNotLeader) || errors.Is(err, raftstore.ErrUncertain) || errors.Is(err, raftstore.ErrClosed)
}

func (c *Controller) notLeader() error {
	if current, known := c.store.Leader(); known && current.ID != c.store.Self().ID {
		return &NotLeaderError{Leader: current.Address}
	}
	return &NotLeaderError{}
}

// asLeader runs a request once this server is sure that it leads. Its context ends with the term.
func asLeader[T any](
	ctx context.Context, c *Controller, request func(context.Context, *leader) (T, error),
) (answer T, err error) {
	l := c.leader.Load()
	if l == nil {
		return answer, c.notLeader()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.term, cancel)()
	if err = c.store.Verify(ctx); err == nil {
		answer, err = request(ctx, l)
	}
	if err != nil && (lostLeadership(err) || l.term.Err() != nil) {
		err = c.notLeader()
	}
	return answer, err
}

// relay has any server answer a call, by passing it on at most once.
func relay[Request, Answer any](
	c *Controller, call transport.Call[Request, Answer], answer func(*leader, context.Context, Request) (Answer, error),
) {
	here := func(ctx context.Context, request Request) (Answer, error) {
		return asLeader(ctx, c, func(ctx context.Context, l *leader) (Answer, error) { return answer(l, ctx, request) })
	}
	relayed := call + ".relayed"
	transport.Handle(c.node, relayed, here)
	transport.Handle(c.node, call, func(ctx context.Context, request Request) (Answer, error) {
		current, known := c.store.Leader()
		if !known || current.ID == c.store.Self().ID {
			return here(ctx, request)
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		return relayed.Do(ctx, c.node, current.Address, request)
	})
}

// askLead makes a call of the worker that leads a job.
func askLead[Request, Answer any](
	ctx context.Context, l *leader, record raftstore.Pipeline, call remote[Request, Answer], request Request,
) (none Answer, err error) {
	lead, found := l.roster.fleet().Find(record.Lead)
	if !found {
		return none, errors.New("no worker runs it")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return call(ctx, lead.Address, request)
}
