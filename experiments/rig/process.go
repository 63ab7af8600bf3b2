package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/tsalps/tsalps/transport/freeport"
)

const (
	serverRole = "server"
	workerRole = "worker"
)

// Process is a server or a worker, over all its restarts.
type Process struct {
	Name string
	// Address is where the others reach it.
	Address string
	// Flags are those of its next start.
	Flags []string

	rig    *Rig
	role   string
	proxy  *proxy
	cutOff atomic.Bool
	life   atomic.Pointer[life]
}

// life is one run of a Process.
type life struct {
	*os.Process
	ended chan struct{}
	// exit is set once ended is closed.
	exit error
}

// Data returns its data directory.
func (p *Process) Data() string { return filepath.Join(p.rig.Dir, "data", p.Name) }

// LogFile returns the file that takes all it prints.
func (p *Process) LogFile() string { return filepath.Join(p.rig.Dir, p.Name+".log") }

// PID returns the process id of its latest start.
func (p *Process) PID() int { return p.life.Load().Pid }

// Start starts it again, once it has ended.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.LogFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	command := p.rig.Command(context.Background(), append([]string{p.role}, p.Flags...)...)
	if command.Stdout = log; p.rig.PipedLogs {
		command.Stdout = struct{ io.Writer }{log} // Anything but a file gets a pipe.
	}
	command.Stderr = command.Stdout
	if err := command.Start(); err != nil {
		return errors.Join(err, log.Close())
	}
	started := &life{Process: command.Process, ended: make(chan struct{})}
	p.life.Store(started)
	go func() {
		started.exit = errors.Join(command.Wait(), log.Close())
		close(started.ended)
	}()
	return nil
}

// Ready returns why the process does not serve yet, or nil.
func (p *Process) Ready(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+p.Address+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s is not ready", p.Name)
	}
	return errors.Join(err, response.Body.Close())
}

// Wait waits for its end, and returns nil if its exit status was 0.
func (p *Process) Wait(ctx context.Context) error {
	current := p.life.Load()
	select {
	case <-current.ended:
		return current.exit
	case <-ctx.Done():
		return fmt.Errorf("%s still runs: %w", p.Name, ctx.Err())
	}
}

// Ended reports whether its latest start has.
func (p *Process) Ended() bool {
	select {
	case <-p.life.Load().ended:
		return true
	default:
		return false
	}
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	if current := p.life.Load(); current != nil {
		p.signal(syscall.SIGKILL)
		<-current.ended
	}
}

// Terminate asks it to end, and waits until it has.
func (p *Process) Terminate(ctx context.Context) error {
	p.signal(syscall.SIGTERM)
	return p.Wait(ctx)
}

// Quit has it print all its goroutines to its log and end, and waits until it has.
func (p *Process) Quit(ctx context.Context) {
	p.signal(syscall.SIGQUIT)
	_ = p.Wait(ctx) // Its status is never 0.
}

// Freeze stops it where it is, with its connections open.
func (p *Process) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw lets it go on from where it was frozen.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

func (p *Process) signal(signal os.Signal) {
	_ = p.life.Load().Signal(signal) // It fails only for a process that has ended.
}

// FreeAddress returns one on loopback that nothing listens at, and that no rig is given again until this one is closed.
func (r *Rig) FreeAddress() (string, error) {
	address, claim, err := freeport.Claim()
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.claims = append(r.claims, claim)
	}
	return address, err
}
