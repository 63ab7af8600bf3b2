// Package testbed is what the experiments with failures share: a small cluster
// of real processes, and a probe that times a pipeline from outside.
package testbed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

// Patience bounds any one wait.
const Patience = 5 * time.Minute

// Cluster is three servers, and three workers in three racks.
type Cluster struct{ *rig.Rig }

// Open starts a cluster of a program in a temporary directory, with more flags for the workers.
func Open(ctx context.Context, program string, workerFlags ...string) (Cluster, error) {
	dir, err := os.MkdirTemp("", "tsalps-testbed-")
	if err != nil {
		return Cluster{}, err
	}
	c := Cluster{&rig.Rig{Program: program, Dir: dir}}
	for i := 1; i <= 3 && err == nil; i++ {
		if _, err = c.Server(fmt.Sprint("s", i), "--no-worker"); err == nil {
			_, err = c.Worker(fmt.Sprint("w", i), append([]string{"--rack", fmt.Sprint("r", i)}, workerFlags...)...)
		}
	}
	if err == nil {
		err = c.awaitAll(ctx)
	}
	if err != nil {
		c.Close()
	}
	return c, err
}

// Close kills every process, and removes their files.
func (c Cluster) Close() {
	c.Rig.Close()
	_ = os.RemoveAll(c.Dir) // It is in the system's temporary directory.
}

func (c Cluster) awaitAll(ctx context.Context) error {
	const startWithin = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, startWithin)
	defer cancel()
	for _, process := range c.Processes() {
		if err := rig.Await(ctx, func() error { return process.Ready(ctx) }); err != nil {
			said, _ := os.ReadFile(process.LogFile()) // It is about to be removed.
			return fmt.Errorf("%s did not start: %w; its log begins:\n%.1000s", process.Name, err, said)
		}
	}
	return nil
}

// Revive starts a process again that has been killed or frozen, and waits until it serves.
func (c Cluster) Revive(ctx context.Context, process *rig.Process) error {
	process.Kill()
	if err := process.Start(); err != nil {
		return err
	}
	return c.awaitAll(ctx)
}

// Apply writes a pipeline's file, and applies it.
func (c Cluster) Apply(ctx context.Context, name, text string) error {
	err := os.WriteFile(filepath.Join(c.Dir, name+".yaml"), []byte(text), 0o600)
	if err == nil {
		_, err = c.Run(ctx, "apply", name+".yaml")
	}
	return err
}
