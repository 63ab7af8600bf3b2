package dataplane_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/rejects"
	"github.com/tsalps/tsalps/pipeline"
)

// patience bounds waits that end soon unless something is broken. It allows for a test that
// needs seconds of processor time, and has a sixteenth of what a busy machine leaves.
const patience = 3 * time.Minute

// TestMain lets more tests run at once than there are cores, since most of the parallel ones wait for a partition to turn idle.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	m.Run()
}

// define reads a pipeline in which ${DIR} is the given directory.
func define(tb testing.TB, dir, source string) (pipeline.Definition, *pipeline.Spec) {
	tb.Helper()
	source = "rejects: ${DIR}/rejects\n" + source
	definitions, err := pipeline.Define("test.yaml", []byte(source), func(string) (string, bool) { return dir, true }, dir)
	if err != nil {
		tb.Fatalf("%v in\n%s", err, source)
	}
	spec, err := definitions[0].Parse()
	if err != nil {
		tb.Fatal(err)
	}
	return definitions[0], spec
}

func parse(tb testing.TB, dir, source string) *pipeline.Spec {
	tb.Helper()
	_, spec := define(tb, dir, source)
	return spec
}

// evenPlan gives every stage the same number of tasks.
func evenPlan(spec *pipeline.Spec, epoch uint64, tasks int, keyed pipeline.Partitioning) pipeline.Plan {
	plan := pipeline.Plan{Epoch: epoch}
	for _, stage := range spec.Stages {
		planned := pipeline.StagePlan{Name: stage.Name, Parallelism: tasks, Partitioning: pipeline.None}
		if stage.Partitioning != pipeline.None {
			planned.Partitioning = keyed
		}
		plan.Stages = append(plan.Stages, planned)
	}
	return plan
}

func randomPlan(random *rand.Rand, spec *pipeline.Spec, epoch uint64) pipeline.Plan {
	plan := evenPlan(spec, epoch, 1, pipeline.Hash)
	plan.Settings = pipeline.Settings{
		Checkpoint: pick(random, 0, 0, 8*time.Millisecond, 40*time.Millisecond, time.Hour),
		Batch:      pick(random, 0, 0, 100, 500), Memory: pick[int64](random, 0, 0, 0, 256<<10),
	}
	for i := range plan.Stages {
		stage := &plan.Stages[i]
		stage.Parallelism = 1 + random.IntN(6)
		if stage.Partitioning == pipeline.None {
			continue
		}
		if random.IntN(2) == 0 {
			stage.Partitioning = pipeline.TSA
		}
		if random.IntN(2) == 0 {
			stage.Owners = make([]uint16, pipeline.KeyGroups)
			for group := range stage.Owners {
				stage.Owners[group] = uint16(random.IntN(stage.Parallelism))
			}
		}
	}
	return plan
}

func start(tb testing.TB, spec *pipeline.Spec, plan pipeline.Plan, options dataplane.Options) *dataplane.Job {
	tb.Helper()
	job, err := dataplane.Start(tb.Context(), spec, plan, options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		job.Abort(os.ErrClosed)
		_ = job.Wait()
	})
	return job
}

func finish(tb testing.TB, job *dataplane.Job) {
	tb.Helper()
	watchdog := time.AfterFunc(patience, func() { job.Abort(os.ErrDeadlineExceeded) })
	defer watchdog.Stop()
	if err := job.Wait(); err != nil {
		tb.Fatal(err)
	}
}

// finishUnderRescales changes the plan at random moments until the job ends, and returns how often.
func finishUnderRescales(t *testing.T, job *dataplane.Job, spec *pipeline.Spec, random *rand.Rand, pause time.Duration) int {
	t.Helper()
	done, epoch := make(chan struct{}), uint64(1)
	var rescaler sync.WaitGroup
	rescaler.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Duration(random.Int64N(int64(pause)))):
				epoch++
				if err := job.Apply(t.Context(), randomPlan(random, spec, epoch)); err != nil {
					t.Error(err)
				}
			}
		}
	})
	func() {
		defer rescaler.Wait()
		defer close(done)
		finish(t, job)
	}()
	return int(epoch - 1)
}

func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

// output is a standard output that a test can read while the job runs.
type output struct {
	lock sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(text []byte) (int, error) {
	o.lock.Lock()
	defer o.lock.Unlock()
	return o.text.Write(text)
}

func (o *output) lines() []string {
	o.lock.Lock()
	defer o.lock.Unlock()
	return splitLines(o.text.String())
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func readLines(t *testing.T, dir, name string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return splitLines(string(text))
}

func appendLines(t *testing.T, dir, name string, lines ...string) {
	t.Helper()
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	}
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
}

func readRejects(t *testing.T, dir string) []rejects.Reject {
	t.Helper()
	var found []rejects.Reject
	for _, line := range readLines(t, dir, "rejects") {
		var reject rejects.Reject
		if err := json.Unmarshal([]byte(line), &reject); err != nil {
			t.Fatal(err)
		}
		found = append(found, reject)
	}
	return found
}

func sorted(lines []string) []string { return slices.Sorted(slices.Values(lines)) }

// difference describes the first place where two lists differ, or is empty.
func difference(got, want []string) string {
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			return fmt.Sprintf("got %d rows and want %d; from row %d\n got %q\nwant %q",
				len(got), len(want), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
	return ""
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := difference(got, want); diff != "" {
		t.Fatal(diff)
	}
}
