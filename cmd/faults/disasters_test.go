//go:build integration

package faults

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/tsalps/tsalps/experiments/rig"
)

func TestBackupAndRestore(t *testing.T) {
	f := newCluster(t).start(1, 2).flow().spread()
	f.advance()
	f.run("stop", numbers)
	f.run("cluster", "backup", "backup.tar.gz")
	f.refused(1, "cluster restore backup.tar.gz", "pipelines")

	for _, process := range f.Processes() {
		process.Kill()
		f.check(os.RemoveAll(process.Data()))
	}
	for _, process := range f.Processes() {
		f.check(process.Start())
	}
	f.awaitMembers(1, 2)
	f.refused(1, "status numbers", numbers)
	backup := f.read("backup.tar.gz")
	f.write("cut.tar.gz", backup[:len(backup)-1])
	f.refused(1, "cluster restore cut.tar.gz", "not a whole backup")
	f.run("cluster", "restore", "backup.tar.gz")
	f.run("start", numbers)
	f.advance()
	if stage := stageOf(f.awaitState(numbers, "running"), "counts"); stage.Parallelism != 4 {
		t.Errorf("the pin is lost: %+v", stage)
	}
	f.finish()
	f.run("delete", numbers)
	f.refused(1, "cluster restore backup.tar.gz", "try again")
}

func TestABackupOfARunningPipeline(t *testing.T) {
	f := newCluster(t).start(1, 2, "--store", "store").flow().spread()
	f.run("cluster", "backup", "backup.tar.gz")
	for windows := len(f.collect("windows")); len(f.collect("windows")) < windows+perWindow; {
		f.advance()
	}
	f.run("delete", numbers)
	f.run("cluster", "restore", "backup.tar.gz")
	// Each directory has parts that are later than the backup, and the pipeline says which must go.
	for range 3 {
		f.awaitState(numbers, "failed")
		ahead := regexp.MustCompile(`/(\w+)/".* ends at part (\d+)`).FindStringSubmatch(f.run("status", numbers))
		if ahead == nil {
			t.Fatal(f.run("status", numbers))
		}
		kept, err := strconv.Atoi(ahead[2])
		f.check(err)
		for _, part := range f.glob(ahead[1] + "/part-*")[kept:] {
			f.check(os.Remove(part))
		}
		f.startDespite("ends at part")
	}
	f.audit(f.stopFeeding).finish()
}

// TestALostQuorum follows the steps in docs/cluster.md.
func TestALostQuorum(t *testing.T) {
	f := newCluster(t).start(3, 2, "--store", "store").flow().spread()
	// The leader's log is the one that is sure to hold the last commit.
	survivor := f.leader()
	lost := slices.DeleteFunc(f.Processes()[:3], func(server *rig.Process) bool { return server == survivor })
	for _, server := range lost {
		server.Kill()
		f.check(os.RemoveAll(server.Data()))
		server.Flags = append(server.Flags, "--join", survivor.Address)
	}
	f.refused(1, "cluster recover --data "+survivor.Data(), "stop")
	f.check(survivor.Terminate(f.context()))
	f.run("cluster", "recover", "--data", survivor.Data())
	f.check(survivor.Start())
	f.awaitMembers(1, 2)
	f.advance()

	for _, server := range lost {
		f.check(server.Start())
	}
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
		f.startDespite("damaged")
		f.awaitState(numbers, "failed")
		f.says("status numbers", `problem .*damaged`)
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

func TestTheWayOnFromALostCheckpointWorks(t *testing.T) {
	f := newCluster(t).start(1, 2, "--store", "store").flow()
	f.advance()
	f.run("stop", numbers)
	lost := f.glob("store/*/*.state")[0]
	f.check(os.Remove(lost))
	f.startDespite("damaged")
	f.awaitState(numbers, "failed")
	f.says("status numbers", regexp.QuoteMeta(lost)+`.*move the output away.*--discard-state`)
	for _, output := range []string{"records", "windows", "counts"} {
		f.check(os.Rename(f.path(output), f.path(output+".old")))
	}
	f.run("apply", numbersFile, "--discard-state")
	f.audit(f.stopFeeding).finish()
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
	f.run("cluster", "remove", lost.Name)
	f.awaitMembers(2, 2)
	f.finish()
}
