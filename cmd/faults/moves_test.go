//go:build integration

package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRescalesAndMigrations(t *testing.T) {
	f := newCluster(t).start(1, 4).flow()
	for _, size := range []int{4, 8, 3, 1, 5} {
		for _, step := range []string{"double", "windows", "counts"} {
			f.run("rescale", numbers, step, fmt.Sprint(size))
			stage := stageOf(f.awaitState(numbers, "running"), step)
			inFirstRack := 0
			for _, task := range stage.Tasks {
				if task.Worker == "w1" || task.Worker == "w3" {
					inFirstRack++
				}
			}
			if stage.Parallelism != size || len(stage.Tasks) != size || max(inFirstRack, size-inFirstRack) > (size+1)/2 {
				t.Errorf("want %d tasks, split between the racks: %+v", size, stage)
			}
		}
		f.advance()
	}
	for _, worker := range []string{"w2", "w3", "w4", "w1"} {
		for _, step := range []string{"input", "windows", "counts"} {
			f.run("migrate", numbers, step+"/0", worker)
			if stage := stageOf(f.awaitState(numbers, "running"), step); stage.Tasks[0].Worker != worker {
				t.Errorf("want the first task on %s: %+v", worker, stage)
			}
		}
		f.advance()
	}
	f.run("rescale", numbers, "counts", "auto")
	f.finish()
}

func TestDrainsAndRestarts(t *testing.T) {
	f := newCluster(t).start(3, 4).flow().spread()
	for _, process := range f.Processes() {
		f.check(process.Terminate(f.context()))
		if process.Name[0] == 'w' {
			f.says("explain numbers", process.Name+" is draining")
		}
		f.awaitState(numbers, "running")
		f.check(process.Start())
		f.awaitMembers(3, 4)
	}
	for range 2 {
		drained := f.lead()
		f.run("drain", drained.Name)
		if status := f.awaitState(numbers, "running"); slices.Contains(workersOf(status), drained.Name) {
			t.Errorf("%s is drained but has tasks: %+v", drained.Name, status)
		}
		f.check(drained.Terminate(f.context()))
		f.run("cluster", "remove", drained.Name)
		f.advance()
	}
	f.awaitMembers(3, 2)
	f.finish()
}

func TestEditsKeepStateAndPins(t *testing.T) {
	f := newCluster(t).start(1, 2).flow().spread()
	filtered := strings.Replace(numbersPipeline, "  - name: double\n", "  - filter: n >= 0\n  - name: double\n", 1)
	for _, text := range []string{filtered, "goals: {latency: 2s}\n" + filtered, numbersPipeline} {
		f.write(numbersFile, text)
		f.says("plan numbers.yaml", `^input .* kept$`, `^windows .* kept$`, `^counts .* kept$`)
		f.says("apply numbers.yaml", "updated")
		f.says("apply numbers.yaml", "unchanged")
		f.advance()
		if stage := stageOf(f.awaitState(numbers, "running"), "counts"); stage.Parallelism != 4 {
			t.Errorf("the pin is lost: %+v", stage)
		}
	}
	f.write("rekeyed.yaml", strings.Replace(numbersPipeline, "by: [key], emit", "by: [n], emit", 1))
	f.says("plan rekeyed.yaml", `^counts .* lost: `, "needs --discard-state")
	f.refused(1, "apply rekeyed.yaml", "counts", "--discard-state")

	f.run("stop", numbers)
	stopped := f.awaitState(numbers, "stopped")
	if published := len(f.collect("records")); int64(published) != stopped.Records.Read {
		t.Errorf("stop left %d records published, of %+v", published, stopped.Records)
	}
	f.run("start", numbers)
	f.finish()

	f.run("apply", "rekeyed.yaml", "--discard-state")
	f.awaitState(numbers, "running")
	f.run("delete", numbers)
	f.refused(1, "status numbers", numbers)
}

func TestAReplayedFileEndsExactAfterAKill(t *testing.T) {
	const records = 5 * perWindow
	c := newCluster(t).start(1, 3)
	c.write("numbers.jsonl", numbered(0, records))
	c.write(numbersFile, strings.Replace(numbersPipeline, "follow: true", "replay: {rate: 1000}", 1))
	c.run("apply", numbersFile)
	f := c.audit(func() int { return records })
	f.spread().awaitRecords(1)
	f.lead().Kill()
	f.awaitState(numbers, "finished")
	f.check(f.auditCounts("counts", records))
	f.check(f.auditWindows(records))
	f.auditRecords(records)
}

func TestDiskUseIsFlat(t *testing.T) {
	f := newCluster(t).start(1, 2, "--store", "store").flow().spread()
	const checkpoints = 20
	seen, most := map[string]bool{}, 0
	for range checkpoints {
		f.advance()
		blobs := f.glob("store/*/*")
		most = max(most, len(blobs))
		for _, blob := range blobs {
			seen[blob] = true
		}
	}
	if most > len(seen)/2 {
		t.Errorf("the store held up to %d blobs, of %d ever written", most, len(seen))
	}
	f.finish()
	f.run("delete", numbers)
	f.await(func(context.Context) error {
		if left := f.glob("store/*/*"); len(left) > 0 {
			return fmt.Errorf("a deleted pipeline left %v", left)
		}
		return nil
	})
}
