package screen

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/tsalps/tsalps/cmd/display"
)

// The control sequences in use.
const (
	lineUp, eraseRight, eraseLine, eraseBelow = "\x1b[A", "\x1b[K", "\x1b[2K", "\x1b[J"
	// enter switches to the alternate screen, and turns the cursor and wrapping off. leave undoes that.
	enter, leave = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"
	toLine       = "\x1b[%dH"
)

// Full is a terminal that the program has to itself.
type Full struct {
	in, out *os.File
	// cooked is how the terminal was set before.
	cooked  *term.State
	keys    chan Stroke
	signals chan os.Signal
	// shown is the lines on the screen, or nil if they are not known.
	shown []string
}

// TakeOver keeps the terminal until Close.
func TakeOver(in, out *os.File) (*Full, error) {
	f := &Full{in: in, out: out, keys: make(chan Stroke), signals: make(chan os.Signal, 8)}
	if err := f.enter(); err != nil {
		return nil, err
	}
	signal.Notify(f.signals, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGHUP, syscall.SIGQUIT)
	go readKeys(in, f.keys)
	return f, nil
}

func (f *Full) enter() error {
	before, err := term.MakeRaw(int(f.in.Fd()))
	if err != nil {
		return fmt.Errorf("cannot set up the terminal: %w", err)
	}
	if f.shown = nil; f.cooked == nil {
		f.cooked = before
	}
	_, err = f.out.WriteString(enter)
	return err
}

func (f *Full) leave() error {
	_, err := f.out.WriteString(leave)
	return errors.Join(err, term.Restore(int(f.in.Fd()), f.cooked))
}

// Close leaves the terminal as it was found.
func (f *Full) Close() error {
	signal.Stop(f.signals)
	return f.leave()
}

// Medium returns what the screen can show now.
func (f *Full) Medium() display.Medium { return Medium(f.out) }

// Next waits for a key. It returns none when wake has news or the screen has to be drawn again,
// and an interrupt once done is closed.
func (f *Full) Next(done, wake <-chan struct{}) (Stroke, error) {
	select {
	case <-done:
		return interrupt, nil
	case <-wake:
		return "", nil
	case key := <-f.keys:
		if key.Key() == suspend {
			return "", f.suspend()
		}
		return key, nil
	case received := <-f.signals:
		switch received {
		case syscall.SIGTSTP:
			return "", f.suspend()
		case syscall.SIGWINCH, syscall.SIGCONT:
			return "", f.enter()
		default:
			return interrupt, nil
		}
	}
}

// suspend hands the terminal to the shell until the process is continued.
func (f *Full) suspend() error {
	if err := errors.Join(f.leave(), syscall.Kill(os.Getpid(), syscall.SIGSTOP)); err != nil {
		return err
	}
	// The stop may take hold only after the call has returned.
	for <-f.signals != syscall.SIGCONT { //nolint:revive // The wait is all that the loop is for.
	}
	return f.enter()
}

// Draw shows lines that fit the medium. It rewrites only those that have changed, in one go, so nothing flickers.
func (f *Full) Draw(lines []string) error {
	var update strings.Builder
	for i := range max(len(lines), len(f.shown)) {
		switch {
		case i >= len(lines):
			fmt.Fprintf(&update, toLine+eraseLine, i+1)
		case i >= len(f.shown) || lines[i] != f.shown[i]:
			fmt.Fprintf(&update, toLine+eraseLine+"%s", i+1, lines[i])
		}
	}
	f.shown = lines
	_, err := f.out.WriteString(update.String())
	return err
}
