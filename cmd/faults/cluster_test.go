package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/experiments/rig"
)

const (
	// patience bounds every wait. It is far above what any needs, so that a busy machine fails nothing.
	patience     = 90 * time.Second
	longestRest  = 200 * time.Millisecond
	programFlag  = "program"
	logTailLines = 60
)

func TestMain(m *testing.M) {
	program := flag.String(programFlag, "", "test the tsalps at this absolute path, in place of building one")
	flag.String(keepFlag, "", "keep what the program stores in an archive of this name")
	flag.String("previous", "", "upgrade a cluster from the tsalps at this absolute path")
	// These tests mostly wait, so more of them can run at once than there are cores.
	_ = flag.Set("test.parallel", "4") // The flag exists, and the command line still has the last word.
	flag.Parse()
	dir, err := os.MkdirTemp("", "tsalps-faults")
	if err == nil && *program == "" {
		*program, err = rig.Build(context.Background(), dir)
	}
	if err == nil {
		m.Run()
	}
	if err = errors.Join(err, os.RemoveAll(dir)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// cluster is a rig whose errors fail a test.
type cluster struct {
	*rig.Rig
	t        *testing.T
	patience time.Duration
}

// newCluster has no processes yet. Its files are kept by go test -artifacts.
func newCluster(t *testing.T) *cluster {
	t.Helper()
	t.Parallel()
	c := &cluster{&rig.Rig{Program: flag.Lookup(programFlag).Value.String(), Dir: t.ArtifactDir()}, t, patience}
	t.Cleanup(func() {
		c.Close()
		for _, process := range c.Processes() {
			log := c.read(process.LogFile())
			if strings.Contains(log, "\ngoroutine ") {
				t.Errorf("%s crashed", process.Name)
			}
			if lines := strings.Split(log, "\n"); t.Failed() {
				t.Logf("%s:\n%s", process.Name, strings.Join(lines[max(0, len(lines)-logTailLines):], "\n"))
			}
		}
	})
	return c
}

// start starts servers s1... that run no tasks, and workers w1... on the racks r1 and r2 in turn.
func (c *cluster) start(servers, workers int, serverFlags ...string) *cluster {
	c.t.Helper()
	c.launch(servers, workers, serverFlags...)
	c.awaitMembers(servers, workers)
	return c
}

// launch is start without the wait.
func (c *cluster) launch(servers, workers int, serverFlags ...string) {
	c.t.Helper()
	for i := range servers {
		_, err := c.Server(fmt.Sprint("s", i+1), append(serverFlags, "--no-worker")...)
		c.check(err)
	}
	for i := range workers {
		_, err := c.Worker(fmt.Sprint("w", i+1), "--slots", "16", "--zone", "a", "--rack", fmt.Sprint("r", i%2+1))
		c.check(err)
	}
}

func (c *cluster) awaitMembers(servers, workers int) {
	c.t.Helper()
	c.await(func(ctx context.Context) error {
		members, err := c.Members(ctx)
		ready := 0
		for _, worker := range members.Workers {
			if worker.State == "ready" {
				ready++
			}
		}
		if err == nil && (len(members.Servers) != servers || ready != workers) {
			return fmt.Errorf("want %d servers and %d ready workers: %+v", servers, workers, members)
		}
		for _, server := range members.Servers {
			err = errors.Join(err, c.Process(server.Name).Ready(ctx))
		}
		return err
	})
}

func (c *cluster) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *cluster) context() context.Context {
	ctx, cancel := context.WithTimeout(c.t.Context(), c.patience)
	c.t.Cleanup(cancel)
	return ctx
}

func (c *cluster) await(unmet func(context.Context) error) {
	c.t.Helper()
	// The last try outlives the wait, so that it is the one to say what is wrong.
	tries, cancel := context.WithTimeout(c.t.Context(), 2*c.patience)
	defer cancel()
	var rest time.Duration
	c.check(rig.Await(c.context(), func() error {
		// Many tries start a process, and with no rest they would take a core from those that they wait for.
		time.Sleep(rest)
		defer func(began time.Time) { rest = min(3*time.Since(began), longestRest) }(time.Now())
		return unmet(tries)
	}))
}

// run runs a command that must succeed.
func (c *cluster) run(args ...string) string {
	c.t.Helper()
	output, err := c.Run(c.context(), args...)
	c.check(err)
	return output
}

func (c *cluster) awaitState(name, state string) (status rig.Status) {
	c.t.Helper()
	c.await(func(ctx context.Context) (err error) {
		if status, err = c.Status(ctx, name); err == nil && status.State != state {
			return fmt.Errorf("want %s: %+v", state, status)
		}
		return err
	})
	return status
}

func (c *cluster) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.Dir, name)
}

func (c *cluster) write(name, text string) {
	c.t.Helper()
	c.check(os.WriteFile(c.path(name), []byte(text), 0o600))
}

func (c *cluster) read(name string) string {
	c.t.Helper()
	text, err := os.ReadFile(c.path(name))
	c.check(err)
	return string(text)
}

func (c *cluster) glob(pattern string) []string {
	c.t.Helper()
	paths, err := filepath.Glob(c.path(pattern))
	c.check(err)
	return paths
}

// stageOf returns the stage that holds a step.
func stageOf(status rig.Status, step string) rig.Stage {
	return status.Stages[slices.IndexFunc(status.Stages, func(stage rig.Stage) bool { return slices.Contains(stage.Steps, step) })]
}
