package dataplane

import (
	"sync/atomic"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline"
)

// unpublished follows the rows of a sink that only a checkpoint can make visible.
type unpublished struct {
	// waits is set if the sink has such rows at all, and roll is how long it may keep them after their checkpoint.
	waits bool
	roll  time.Duration
	// since is when the first row came after the last seal, or nil.
	since atomic.Pointer[time.Time]
	// keptUntil changes only during a barrier.
	keptUntil time.Time
}

// follow says where the rows go.
func (u *unpublished) follow(write *pipeline.Write) {
	u.waits, u.roll = write.Capabilities().Transactional && !file.IsDevice(write.URL), write.Roll
	if write.Discard != 0 {
		u.waits = write.Discard == pipeline.DiscardAtCheckpoint
	}
}

func (u *unpublished) followRejects(rejection *pipeline.Rejection) {
	if u.waits = rejection.Action != pipeline.Skip; rejection.Place != nil {
		u.follow(rejection.Place)
	}
}

func (u *unpublished) add() {
	if u.waits && u.since.Load() == nil {
		u.since.Store(new(time.Now()))
	}
}

func (u *unpublished) seal() {
	if u.since.Swap(nil) != nil && u.roll > 0 {
		u.keptUntil = time.Now().Add(u.roll)
	}
}

// overdue reports whether a row from before some time waits for its seal, or the last seal may have kept some back.
func (u *unpublished) overdue(before, lastSeal time.Time) bool {
	since := u.since.Load()
	return since != nil && since.Before(before) || lastSeal.Before(u.keptUntil)
}
