//go:build integration

package faults

import (
	"context"
	"fmt"
	"os"
	"testing"
)

func TestBackupAndRestore(t *testing.T) {
	f := newCluster(t).start(1, 2, "--store", "store").flow().spread()
	f.run("stop", numbers)
	f.run("cluster", "backup", "backup.json")
	f.refused(1, "cluster restore backup.json", "pipelines")

	for _, process := range f.Processes() {
		process.Kill()
		f.check(os.RemoveAll(process.Data()))
	}
	for _, process := range f.Processes() {
		f.check(process.Start())
	}
	f.awaitMembers(1, 2)
	f.refused(1, "status numbers", numbers)
	f.run("cluster", "restore", "backup.json")
	f.run("start", numbers)
	f.advance()
	if stage := stageOf(f.awaitState(numbers, "running"), "counts"); stage.Parallelism != 4 {
		t.Errorf("the pin is lost: %+v", stage)
	}
	f.finish()
}

// TestALostQuorum follows the steps in docs/cluster.md.
func TestALostQuorum(t *testing.T) {
	f := newCluster(t).start(3, 2, "--store", "store").flow().spread()
	survivor := f.Process("s1")
	if leader := f.leader(); leader != survivor {
		t.Fatalf("the founder has lost the lead to %s", leader.Name)
	}
	for _, name := range []string{"s2", "s3"} {
		f.Process(name).Kill()
		f.check(os.RemoveAll(f.Process(name).Data()))
	}
	f.refused(1, "cluster recover --data "+survivor.Data(), "stop")
	f.check(survivor.Terminate(f.context()))
	f.run("cluster", "recover", "--data", survivor.Data())
	f.check(survivor.Start())
	f.awaitMembers(1, 2)
	f.advance()

	f.check(f.Process("s2").Start())
	f.check(f.Process("s3").Start())
	f.awaitMembers(3, 2)
	survivor.Kill()
	f.advance()
	f.run("cluster", "remove", survivor.Name)
	f.awaitMembers(2, 2)
	f.finish()
}

func TestADamagedCheckpointNeverStartsEmpty(t *testing.T) {
	f := newCluster(t).start(1, 2, "--store", "store").flow().spread()
	f.run("stop", numbers)
	published, sound := len(f.collect("records")), map[string]string{}
	for _, blob := range f.glob("store/*/*") {
		sound[blob] = f.read(blob)
		damaged := []byte(sound[blob])
		damaged[len(damaged)/2] ^= 1
		f.write(blob, string(damaged))
	}
	for range 2 {
		f.refused(1, "start numbers", "damaged")
		f.awaitState(numbers, "failed")
	}
	if now := len(f.collect("records")); now != published {
		t.Errorf("%d records were published from a damaged checkpoint", now-published)
	}
	for blob, content := range sound {
		f.write(blob, content)
	}
	f.run("start", numbers)
	f.finish()
}

func TestAServerWithTasksAndCheckpointsIsLostForGood(t *testing.T) {
	c := newCluster(t)
	for i := range 3 {
		_, err := c.Server(fmt.Sprint("s", i+1))
		c.check(err)
	}
	c.awaitMembers(3, 3)
	f := c.flow().spread()
	f.advance()
	lost := f.lead()
	lost.Kill()
	f.check(os.RemoveAll(lost.Data()))
	f.advance()
	f.await(func(ctx context.Context) error {
		_, err := f.Run(ctx, "cluster", "remove", lost.Name)
		return err
	})
	f.awaitMembers(2, 2)
	f.finish()
}
