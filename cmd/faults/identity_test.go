//go:build integration

package faults

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/experiments/rig"
)

// spooledLines is input that only a worker's spool has.
const spooledLines = "first\nsecond\nthird\n"

// neighbor returns another cluster of the same user, and so with the same secret.
func (c *cluster) neighbor() *cluster {
	other := &cluster{&rig.Rig{Program: c.Program, Dir: c.Dir}, c.t, c.patience}
	c.t.Cleanup(other.Close)
	_, err := other.Server("other", "--no-worker")
	c.check(err)
	other.awaitMembers(1, 0)
	return other
}

// listening applies a pipeline that reads a socket, and returns its address.
func (c *cluster) listening(name string) string {
	c.t.Helper()
	address, err := c.FreeAddress()
	c.check(err)
	c.write(name+".yaml", fmt.Sprintf(`steps:
  - read: {url: "tcp://%s?listen=true", format: lines}
  - write: {url: %s/, format: lines}
`, address, name))
	c.run("apply", name+".yaml")
	c.awaitState(name, "running")
	return address
}

// spoolWithNoServer kills the server, and has the worker accept spooledLines.
func (c *cluster) spoolWithNoServer(address string) {
	c.t.Helper()
	c.Process("s1").Kill()
	conn, err := net.Dial("tcp", address)
	c.check(err)
	_, err = io.WriteString(conn, spooledLines)
	c.check(err)
	c.check(conn.Close())
	c.awaitText("data/w1/spool/*/*/*", "third")
}

// awaitText waits until the files that match a pattern hold a text between them.
func (c *cluster) awaitText(pattern, text string) {
	c.t.Helper()
	c.await(func(context.Context) error {
		var all []byte
		for _, path := range c.glob(pattern) {
			content, _ := os.ReadFile(path) // It may be gone by now.
			all = append(all, content...)
		}
		if !strings.Contains(string(all), text) {
			return fmt.Errorf("%s lacks %q: %q", pattern, text, all)
		}
		return nil
	})
}

// restartWith kills a process, and starts it with another --join.
func (c *cluster) restartWith(process *rig.Process, join string) {
	c.t.Helper()
	process.Kill()
	process.Flags = append(process.Flags, "--join", join)
	c.check(process.Start())
}

func TestAWorkerKeepsOneClustersInputWhileItServesAnother(t *testing.T) {
	own := newCluster(t).start(1, 1)
	own.spoolWithNoServer(own.listening("kept"))
	other, worker := own.neighbor(), own.Process("w1")
	own.restartWith(worker, other.Servers())
	own.awaitText("w1.log", "keeping input that is not this cluster's")
	other.listening("busy")
	before := other.awaitState("busy", "running")

	// The first cluster still has a worker at that address, and the user's --join is all that may choose between them.
	own.check(own.Process("s1").Start())
	own.awaitState("kept", "pending")
	own.says("cluster members", `^w1 +lost `)
	if after := other.awaitState("busy", "running"); after.Attempt != before.Attempt {
		t.Errorf("the other cluster's pipeline was interrupted: %+v", after)
	}

	own.restartWith(worker, own.Servers())
	own.awaitText("kept/part-*", spooledLines)
}

func TestAWorkerOutlivesItsClusterAndServesTheRestoredOne(t *testing.T) {
	c := newCluster(t).start(1, 1)
	server, worker, address := c.Process("s1"), c.Process("w1"), c.listening("kept")
	c.run("cluster", "backup", backupFile)
	c.spoolWithNoServer(address)
	c.check(os.RemoveAll(server.Data()))
	c.check(server.Start())
	c.awaitText("w1.log", "start this worker again")
	if worker.Wait(c.context()) == nil {
		t.Error("the worker ended as if all were well")
	}

	c.check(worker.Start())
	c.awaitText("w1.log", "keeping input that is not this cluster's")
	c.run("cluster", "restore", backupFile)
	c.awaitText("kept/part-*", spooledLines)

	// The spool is now the new cluster's to delete, even by way of a process that never ran the pipeline.
	worker.Kill()
	c.run("delete", "kept")
	c.check(worker.Start())
	c.await(func(context.Context) error {
		if left := c.glob("data/w1/spool/*"); len(left) > 0 {
			return fmt.Errorf("%q is left", left)
		}
		return nil
	})
}

func TestAServerWithOneClustersDataJoinsNoOther(t *testing.T) {
	own := newCluster(t).start(2, 0)
	other := own.neighbor()
	own.run("freeze")
	// With no leader of its own, it would take any that admitted it.
	own.Process("s1").Kill()
	own.restartWith(own.Process("s2"), other.Servers())
	own.awaitText("s2.log", "it belongs to another cluster")
	other.awaitMembers(1, 0)
	own.check(own.Process("s1").Start())
	own.awaitMembers(2, 0)
	own.says("cluster members", "frozen")

	lone := other.Process("other")
	own.restartWith(lone, own.Servers())
	own.awaitText("other.log", "join with an empty --data")
	if lone.Wait(own.context()) == nil {
		t.Error("the server ended as if all were well")
	}
	own.awaitMembers(2, 0)
}
