package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
)

const (
	serverRole = "server"
	workerRole = "worker"

	// Ports come from below the range that systems give to outgoing
	// connections, so that one stays free while its process restarts.
	firstPort, ports = 12000, 20000
	portTries        = 20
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
	command.Stdout, command.Stderr = log, log
	if err := errors.Join(command.Start(), log.Close()); err != nil {
		return err
	}
	started := &life{Process: command.Process, ended: make(chan struct{})}
	p.life.Store(started)
	go func() {
		started.exit = command.Wait()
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

// Freeze stops it where it is, with its connections open.
func (p *Process) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw lets it go on from where it was frozen.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

func (p *Process) signal(signal os.Signal) {
	_ = p.life.Load().Signal(signal) // It fails only for a process that has ended.
}

// FreeAddress returns one on loopback that nothing listens at.
func (r *Rig) FreeAddress() (address string, err error) {
	for range portTries {
		address = fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(ports))
		if slices.ContainsFunc(r.Processes(), func(p *Process) bool { return slices.Contains(p.Flags, address) }) {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", fmt.Errorf("found no free port: %w", err)
}
