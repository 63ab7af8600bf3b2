//go:build integration

package faults

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/experiments/rig"
)

// buildOutside builds a package of testdata/outside, as a module that only requires ours.
func (c *cluster) buildOutside(output, pkg string, env ...string) string {
	c.t.Helper()
	root, err := filepath.Abs("../..")
	c.check(err)
	c.check(os.CopyFS(c.path("outside"), os.DirFS("testdata/outside")))
	const ours = "github.com/tsalps/tsalps"
	c.write("outside/go.mod", strings.Replace(c.read(filepath.Join(root, "go.mod")), ours, "example.com/outside", 1)+
		fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", ours, root))
	c.write("outside/go.sum", c.read(filepath.Join(root, "go.sum")))
	build := exec.CommandContext(c.t.Context(), "go", "build", "-o", c.path(output), pkg)
	if build.Dir, build.Env = c.path("outside"), append(os.Environ(), env...); len(env) > 0 {
		build.Args = slices.Insert(build.Args, 2, "-buildmode=c-shared")
	}
	if said, err := build.CombinedOutput(); err != nil {
		c.t.Fatalf("%v: %s", err, said)
	}
	return c.path(output)
}

// chains feeds the operator "chain", and knows the rows that it has to write.
type chains struct {
	*cluster
	digests [100]int
	want    []string
}

func (c *chains) add(records int) {
	c.t.Helper()
	var lines []byte
	for range records {
		n := len(c.want)
		key := n * n % 997 % len(c.digests)
		c.digests[key] = (c.digests[key]*31 + n) % 1_000_003
		lines = fmt.Appendf(lines, `{"key":%d,"n":%d}`+"\n", key, n)
		c.want = append(c.want, fmt.Sprintf(`{"key":%d,"n":%d,"digest":%d}`, key, n, c.digests[key]))
	}
	file, err := os.OpenFile(c.path("in.jsonl"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	c.check(err)
	_, err = file.Write(lines)
	c.check(err)
	c.check(file.Close())
}

func (c *chains) awaitRows(dir string) {
	c.t.Helper()
	want := slices.Sorted(slices.Values(c.want))
	c.await(func(context.Context) error {
		var got []string
		for _, part := range c.glob(dir + "/part*") {
			got = append(got, strings.Fields(c.read(part))...)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("%s has %d rows, and not the right %d", dir, len(got), len(want))
		}
		return nil
	})
}

// shake rescales and migrates the operator of a pipeline, and kills one of its workers, each with records on their way.
func (c *chains) shake(name string) {
	c.t.Helper()
	c.add(5000)
	c.run("rescale", name, "process", "4")
	c.add(5000)
	task := stageOf(c.awaitState(name, "running"), "process").Tasks[3]
	target := map[bool]string{true: "w2", false: "w1"}[task.Worker == "w1"]
	c.run("migrate", name, task.ID, target)
	c.awaitRows(name)
	c.add(5000)
	c.Process(target).Kill()
	c.add(5000)
	c.awaitRows(name)
}

func (c *cluster) awaitFailure(name string, causes ...string) {
	c.t.Helper()
	c.awaitState(name, "failed")
	for _, cause := range causes {
		if status := c.run("status", name, "-o", "json"); !strings.Contains(status, cause) {
			c.t.Errorf("%q is not in %s", cause, status)
		}
	}
}

func TestAnOperatorFromOutsideIsScaledMovedAndRecovered(t *testing.T) {
	c := &chains{cluster: newCluster(t)}
	stock, own := c.Program, c.buildOutside("own", ".")
	withOwn := func(do func()) {
		c.Program = own
		do()
		c.Program = stock
	}
	c.start(1, 0)
	withOwn(func() {
		for _, name := range []string{"w1", "w2"} {
			_, err := c.Worker(name)
			c.check(err)
		}
		c.awaitMembers(1, 2)
		c.add(5000)
		c.run("deploy")
	})
	c.shake("chain")

	_, err := c.Worker("plain")
	c.check(err)
	c.awaitMembers(1, 2)
	_, _ = c.Run(c.context(), "migrate", "chain", "process/3", "plain") // It fails with the pipeline.
	c.awaitFailure("chain", `worker plain does not have the operator \"chain\"`)
}

func TestAModuleIsSentOnceSharedBackedUpAndCollected(t *testing.T) {
	c := &chains{cluster: newCluster(t)}
	c.buildOutside("code.wasm", "./wasm", "GOOS=wasip1", "GOARCH=wasm")
	document := func(name string, fatal int) string {
		return fmt.Sprintf(`---
name: %s
module: code.wasm
placement: spread
steps:
  - read: {url: in.jsonl, follow: true, fields: {key: int, n: int}}
  - {process: {operator: chain, by: [key], settings: {fatal: %d}}, parallelism: {min: 2}}
  - write: {url: %[1]s/, format: json}
`, name, fatal)
	}
	modules := func(c *cluster, want int) {
		t.Helper()
		c.await(func(context.Context) error {
			if stored := c.glob("store/modules/*"); len(stored) != want {
				return fmt.Errorf("the store has %v", stored)
			}
			return nil
		})
	}
	c.start(1, 2, "--store", c.path("store"))
	c.add(5000)
	// The two that panic do so on different keys.
	c.write("p.yaml", document("sound", -1)+document("a", 5001)+document("b", 5002))
	c.run("apply", "p.yaml")
	c.run("apply", "p.yaml")
	c.check(os.Remove(c.path("code.wasm")))
	modules(c.cluster, 1)
	c.awaitRows("a")
	c.add(10)
	c.awaitFailure("a", "panicked: that is the one (code.go:", `in.jsonl:5002, {`)
	c.awaitFailure("b", "panicked: that is the one (code.go:", `in.jsonl:5003, {`)
	c.shake("sound")

	c.run("stop", "sound")
	c.run("cluster", "backup", "backup.tgz")
	c.run("delete", "--discard-backlog", "a")
	c.run("delete", "--discard-backlog", "b")
	modules(c.cluster, 1)
	c.run("delete", "--discard-backlog", "sound")
	modules(c.cluster, 0)

	fresh := &cluster{&rig.Rig{Program: c.Program, Dir: t.TempDir()}, t, patience}
	defer fresh.Close()
	fresh.start(1, 1)
	fresh.run("cluster", "restore", c.path("backup.tgz"))
	fresh.run("start", "sound")
	c.add(1000)
	c.awaitRows("sound")
}
