package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

const (
	// tether becomes the program, and leaves a watcher on a pipe whose other end only the server holds.
	// However the server ends, the pipe closes, and the watcher ends the process group. No portable system call does that.
	tether = `(read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" 3<&-`
	// grace is how long a process has to end before it is killed.
	grace = 10 * time.Second
	// A process that ends by itself is started again after a rest that doubles between these.
	shortestRest, longestRest = time.Second / 2, 30 * time.Second
)

// child is a process over all its restarts.
type child struct {
	command        []string
	stdout, stderr io.Writer
	wanted         context.Context
	release        context.CancelFunc
	// problem says how it last ended.
	problem atomic.Pointer[string]
}

func newChild(command []string, stdout, stderr io.Writer) *child {
	c := &child{command: command, stdout: stdout, stderr: stderr}
	c.wanted, c.release = context.WithCancel(context.Background())
	c.problem.Store(new(""))
	return c
}

// supervise returns once the child is released and has ended.
func (c *child) supervise() {
	for rest := shortestRest; c.wanted.Err() == nil; rest = min(2*rest, longestRest) {
		began := time.Now()
		if err := c.run(); err != nil {
			c.problem.Store(new(fmt.Sprintf("%s: %v", c.command[0], err)))
		}
		if time.Since(began) > longestRest {
			rest = shortestRest
		}
		_ = sleep.For(c.wanted, rest) // The loop ends with it.
	}
}

func (c *child) run() error {
	watched, held, err := os.Pipe()
	if err != nil {
		return err
	}
	defer held.Close() //nolint:errcheck // Nothing is written to it, and it may be closed already.
	process := exec.CommandContext(c.wanted, "/bin/sh", append([]string{"-c", tether, "tsalps"}, c.command...)...)
	process.Stdout, process.Stderr, process.ExtraFiles = c.stdout, c.stderr, []*os.File{watched}
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel, process.WaitDelay = held.Close, grace
	if err := errors.Join(process.Start(), watched.Close()); err != nil {
		return err
	}
	return process.Wait()
}
