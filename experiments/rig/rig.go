// Package rig runs a cluster of real tsalps processes on loopback, for tests and benchmarks.
// It drives them only as an operator could: by flags, commands, signals and the network.
package rig

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tsalps/tsalps/pipeline/sleep"
)

const pollInterval = 20 * time.Millisecond

// Build compiles tsalps into dir and returns its path. It works from anywhere in the module.
func Build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "tsalps")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", program, "github.com/tsalps/tsalps/cmd/tsalps").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building tsalps: %w: %s", err, output)
	}
	return program, nil
}

// Rig is one cluster, with a secret of its own. It is safe for concurrent use.
type Rig struct {
	// Program is the path of tsalps.
	Program string
	// Dir is where the processes and commands run. It takes their data, logs and secret.
	Dir string
	// Proxied puts a proxy in front of each process, which Process.CutOff needs.
	Proxied bool
	// PipedLogs has the rig write the logs, so that they go on under Process.LimitFiles.
	PipedLogs bool

	mu        sync.Mutex
	processes []*Process
	others    []*exec.Cmd
	claims    []io.Closer
}

// Server starts a server with more flags. The first starts the cluster, and later ones join it.
func (r *Rig) Server(name string, flags ...string) (*Process, error) {
	return r.add(serverRole, name, flags)
}

// Worker starts a worker with more flags, which joins the servers.
func (r *Rig) Worker(name string, flags ...string) (*Process, error) {
	return r.add(workerRole, name, flags)
}

func (r *Rig) add(role, name string, flags []string) (*Process, error) {
	address, err := r.FreeAddress()
	if err != nil {
		return nil, err
	}
	process := &Process{Name: name, Address: address, rig: r, role: role}
	process.Flags = append([]string{"--name", name, "--data", process.Data(), "--listen", address}, flags...)
	if servers := r.Servers(); servers != "" {
		process.Flags = append(process.Flags, "--join", servers)
	}
	if r.Proxied {
		if process.proxy, err = newProxy(address, process.severer); err != nil {
			return nil, err
		}
		process.Address = process.proxy.listener.Addr().String()
		process.Flags = append(process.Flags, "--advertise", process.Address)
	}
	return r.launch(process)
}

// Launch starts a server or a worker with just the arguments given, which must have it listen at address.
func (r *Rig) Launch(name, address string, args []string) (*Process, error) {
	return r.launch(&Process{Name: name, Address: address, rig: r, role: args[0], Flags: args[1:]})
}

func (r *Rig) launch(process *Process) (*Process, error) {
	r.mu.Lock()
	r.processes = append(r.processes, process)
	r.mu.Unlock()
	return process, process.Start()
}

// Beside starts another program, such as a broker, which Close kills too.
func (r *Rig) Beside(program *exec.Cmd) error {
	if err := program.Start(); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.others = append(r.others, program)
	return nil
}

// Processes returns all that were ever started, in that order.
func (r *Rig) Processes() []*Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.processes)
}

// Process returns the process of a name, or nil.
func (r *Rig) Process(name string) *Process {
	for _, process := range r.Processes() {
		if process.Name == name {
			return process
		}
	}
	return nil
}

// Servers returns the servers' addresses, as --server and --join take them.
func (r *Rig) Servers() string {
	var addresses []string
	for _, process := range r.Processes() {
		if process.role == serverRole {
			addresses = append(addresses, process.Address)
		}
	}
	return strings.Join(addresses, ",")
}

// Close kills every process.
func (r *Rig) Close() {
	for _, process := range r.Processes() {
		process.Kill()
		if process.proxy != nil {
			process.proxy.close()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, program := range r.others {
		_, _ = program.Process.Kill(), program.Wait() // It may have ended already.
	}
	for _, claim := range r.claims {
		_ = claim.Close()
	}
}

// Command prepares a tsalps command that knows this cluster and no other.
func (r *Rig) Command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, r.Program, args...)
	command.Dir = r.Dir
	command.Env = append(os.Environ(), "HOME="+r.Dir, "XDG_CONFIG_HOME="+filepath.Join(r.Dir, "config"),
		"TSALPS_TOKEN=", "TSALPS_SERVER="+r.Servers())
	return command
}

// Await polls until unmet returns nil. If ctx ends first, it returns what was still unmet.
func Await(ctx context.Context, unmet func() error) error {
	for {
		err := unmet()
		if err == nil {
			return nil
		}
		if sleep.For(ctx, pollInterval) != nil {
			return fmt.Errorf("gave up waiting: %w", err)
		}
	}
}
