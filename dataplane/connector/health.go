package connector

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

// The pause between two tries doubles from shortestPause to longestPause.
const shortestPause, longestPause = 20 * time.Millisecond, 2 * time.Second

// Trouble is a fault outside the pipeline that a source or a sink is waiting out. Its Cause is nil while there is none.
type Trouble struct {
	// Cause is shown to the user, and holds no secret.
	Cause error
	Since time.Time
}

// TroubleOf returns the trouble of a source or a sink. One that can have any has the method of Health.
func TroubleOf(end any) Trouble {
	if troubled, ok := end.(interface{ Trouble() Trouble }); ok {
		return troubled.Trouble()
	}
	return Trouble{}
}

// WarningsOf returns what a source has to say of its input, if it has such a method.
func WarningsOf(source Source) []string {
	if warning, ok := source.(interface{ Warnings() []string }); ok {
		return warning.Warnings()
	}
	return nil
}

// Health is the part of a source or a sink that waits out faults. Any goroutine may call its methods.
type Health struct {
	lock    sync.Mutex
	trouble Trouble
}

// Trouble returns what is being waited out.
func (h *Health) Trouble() Trouble {
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.trouble
}

// Note takes the outcome of the latest try. nil ends the trouble.
func (h *Health) Note(outcome error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.trouble.Cause == nil {
		h.trouble.Since = time.Now()
	}
	h.trouble.Cause = outcome
}

// Insist calls try, with growing and jittered pauses, until it works, gives a Fatal error or ctx is done.
// Meanwhile its last error is the trouble.
func (h *Health) Insist(ctx context.Context, try func() error) error {
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		err := try()
		if fatal, ok := errors.AsType[fatalError](err); ok {
			h.Note(nil)
			return fatal.error
		}
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		if h.Note(err); err == nil {
			return nil
		}
		if err := sleep.For(ctx, pause/2+rand.N(pause/2)); err != nil {
			return err
		}
	}
}

// Fatal marks an error that trying again cannot cure.
func Fatal(err error) error { return fatalError{err} }

type fatalError struct{ error }
