package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	keepFlag    = "keep"
	pinnedTasks = 3
)

// TestKeepARelease adds an archive to releasesFolder, with those of its pipelines that the program understands:
//
//	go test ./cmd/faults -run KeepARelease -keep NUMBER-COMMIT [-program PATH]
func TestKeepARelease(t *testing.T) {
	name := flag.Lookup(keepFlag).Value.String()
	if name == "" {
		t.Skip("it needs -" + keepFlag)
	}
	c := newCluster(t)
	root := c.Dir
	for folder, fill := range map[string]func(){"whole": c.keepWhole, "run": c.keepRuns, "cluster": c.keepCluster} {
		c.Dir = filepath.Join(root, folder)
		c.check(os.CopyFS(c.Dir, os.DirFS(releasesFolder+"/pipelines")))
		for _, name := range c.pipelines() {
			if _, err := c.Run(c.context(), "check", name+".yaml"); err != nil || folder == "cluster" && name == spooling {
				t.Logf("%s goes without %s: %v", folder, name, err)
				c.check(os.Remove(c.path(name + ".yaml")))
			}
		}
		fill()
	}
	c.Dir = root
	archive := filepath.Join(releasesFolder, name+".tar.gz")
	c.tar("-czf", archive, "--owner=0", "--group=0", "--numeric-owner", "--exclude=config", "--exclude=*.log",
		"whole/out", "run", "cluster")
	c.Dir = filepath.Join(root, "cluster") // The cleanup reads the server's log there.
}

func (c *cluster) keepWhole() {
	input := thirdOf(0) + thirdOf(1) + thirdOf(2)
	for _, name := range c.pipelines() {
		c.write(name+".jsonl", input)
		run := c.portable("run", name+".yaml")
		run.Env, run.Stdin = append(run.Env, "FOLLOW=false"), strings.NewReader(input)
		c.check(run.Run())
	}
}

// keepRuns kills each run when a checkpoint has the first third, and none has the second yet.
func (c *cluster) keepRuns() {
	for _, name := range c.pipelines() {
		c.write(name+".jsonl", thirdOf(0))
		run := c.portable("run", name+".yaml", "--data", "state/"+name)
		stdin, err := run.StdinPipe()
		c.check(errors.Join(err, c.Beside(run)))
		_, err = io.WriteString(stdin, thirdOf(0))
		c.check(err)
		c.awaitRowsOf(name)
		c.extend(name+".jsonl", thirdOf(1))
		if name == spooling {
			_, err = io.WriteString(stdin, thirdOf(1))
			c.check(err)
			c.await(func(ctx context.Context) error {
				return exec.CommandContext(ctx, "grep", "-rq", fmt.Sprintf(`"n":%d,`, 2*third-1), c.path("state/"+name+"/spool")).Run()
			})
		}
		c.check(run.Process.Kill())
	}
}

// keepCluster kills a server whose Raft directory has both a snapshot and later entries.
func (c *cluster) keepCluster() {
	server := c.startServerWithTasks()
	for _, name := range c.pipelines() {
		c.write(name+".jsonl", thirdOf(0))
		c.check(c.portable("apply", name+".yaml").Run())
		c.awaitRowsOf(name)
	}
	c.await(func(context.Context) error {
		c.run("rescale", "totals", "sums", fmt.Sprint(pinnedTasks-1))
		c.run("rescale", "totals", "sums", fmt.Sprint(pinnedTasks))
		if len(c.glob("data/s1/*/snapshots/*[0-9]/meta.json")) == 0 {
			return errors.New("there is no snapshot")
		}
		return nil
	})
	c.eachApplied("stop")
	c.run("cluster", "backup", backupFile)
	c.eachApplied("start")
	c.awaitState("totals", "running")
	server.Kill()
	for _, name := range c.pipelines() {
		c.extend(name+".jsonl", thirdOf(1))
	}
}

func (c *cluster) awaitRowsOf(name string) {
	c.t.Helper()
	c.await(func(context.Context) error {
		outputs := slices.Collect(maps.Keys(c.published("out")))
		if !slices.ContainsFunc(outputs, func(output string) bool { return strings.HasPrefix(output, name) }) {
			return fmt.Errorf("%s has published nothing", name)
		}
		return nil
	})
}
