package cluster

import (
	"errors"
	"fmt"

	"github.com/tsalps/tsalps/raftstore"
)

// The kinds of refusal, for errors.Is. A refused request has changed nothing.
var (
	// ErrNotFound is for an unknown pipeline, worker or server.
	ErrNotFound = errors.New("not found")
	// ErrInvalid is for a request that is wrong whatever the cluster's state.
	ErrInvalid = errors.New("invalid")
	// ErrConflict is for a request that cannot be met as things are.
	ErrConflict = errors.New("conflict")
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

// refusal is an error of one of the kinds, whose name stays out of its text.
type refusal struct{ kind, cause error }

func refuse(kind error, format string, values ...any) error {
	return &refusal{kind: kind, cause: fmt.Errorf(format, values...)}
}

func (r *refusal) Error() string   { return r.cause.Error() }
func (r *refusal) Unwrap() []error { return []error{r.kind, r.cause} }

func lostLeadership(err error) bool {
	return errors.Is(err, raftstore.ErrNotLeader) || errors.Is(err, raftstore.ErrUncertain) || errors.Is(err, raftstore.ErrClosed)
}
