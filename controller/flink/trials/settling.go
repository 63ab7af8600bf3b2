package trials

import (
	"context"
	"time"
)

// settling tells when a copy that has failed is back to normal. Flink's windows put records aside unread until a
// checkpoint, so an empty backlog proves nothing until one has held records up for no longer than before the failure.
type settling struct {
	// usual is the longest lag before the failure, and unsettled says that one has been caused since.
	usual     time.Duration
	unsettled bool
	// request is that for a checkpoint under way, and worst the longest lag since it was made.
	request string
	worst   time.Duration
}

// settled takes each lag, and reports whether it may be believed.
func (j *job) settled(ctx context.Context, lag time.Duration) bool {
	s, client := &j.settling, j.runner.client
	switch {
	case !s.unsettled:
		s.usual = max(s.usual, lag)
		return true
	case s.request == "" && lag > 0:
		return true
	case s.request == "":
		s.request, _ = client.TriggerCheckpoint(ctx, j.id) // Or else at the next lag.
		s.worst = 0
		return false
	}
	s.worst = max(s.worst, lag)
	if pending, _ := client.CheckpointPending(ctx, j.id, s.request); !pending {
		s.request, s.unsettled = "", s.worst > s.usual
	}
	return false
}
