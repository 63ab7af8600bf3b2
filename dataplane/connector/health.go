package connector

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

// The pause between two tries doubles from shortestPause to longestPause.
const shortestPause, longestPause = 20 * time.Millisecond, 2 * time.Second

// longestStall is how long a reader may take nothing before that is a trouble. A slow one seems to take
// nothing for seconds, since the system makes room only in large steps. Send looks for room every stallCheck.
const longestStall, stallCheck = 10 * time.Second, time.Second

var errStalled = errors.New("the program at the other end has stopped reading")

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

// Outlet is a socket or a pipe.
type Outlet interface {
	io.Writer
	SetWriteDeadline(time.Time) error
}

// Send writes all of text. It is a trouble while the reader takes none of it.
func (h *Health) Send(to Outlet, text []byte) error {
	defer to.SetWriteDeadline(time.Time{}) //nolint:errcheck // What has no deadlines is simply written.
	for taken := time.Now(); ; {
		_ = to.SetWriteDeadline(time.Now().Add(stallCheck))
		n, err := to.Write(text)
		if text = text[n:]; !errors.Is(err, os.ErrDeadlineExceeded) {
			h.Note(nil)
			return err
		} else if n > 0 {
			taken = time.Now()
			h.Note(nil)
		} else if time.Since(taken) >= longestStall {
			h.Note(errStalled)
		}
	}
}

// Fatal marks an error that trying again cannot cure.
func Fatal(err error) error { return fatalError{err} }

type fatalError struct{ error }

// Postponement is the error of a source or a sink that leaves it to its caller to try again.
type Postponement struct {
	Cause error
	// Unsent is the messages of a Write that have not arrived, and Wait how long the other end asked to be left alone.
	Unsent []byte
	Wait   time.Duration
}

func (p *Postponement) Error() string { return p.Cause.Error() }

// LacksRoom reports whether an error is that of a full disk, or of a quota or a limit on files. Those pass when room is made.
func LacksRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// MayPass reports whether a later try can do better without any change to the pipeline.
func MayPass(err error) bool {
	_, postponed := errors.AsType[*Postponement](err)
	return postponed || LacksRoom(err)
}
