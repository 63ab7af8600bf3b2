package dataplane_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/dataplane"
	"github.com/tsalps/tsalps/dataplane/connector/spool"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr/blob"
	"github.com/tsalps/tsalps/transport"
)

// cluster is some workers on real sockets, with the test as their controller and Raft log.
type cluster struct {
	t         *testing.T
	dir       string
	store     blob.Store
	spools    *spool.Set
	hosts     map[string]*dataplane.Host
	addresses map[string]string
	epoch     uint64

	lock    sync.Mutex
	attempt uint64
	latest  pipeline.Checkpoint
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{t: t, dir: t.TempDir(), hosts: map[string]*dataplane.Host{}, addresses: map[string]string{}}
	store, err := blob.Open(filepath.Join(c.dir, "store"))
	if err != nil {
		t.Fatal(err)
	}
	c.store, c.spools = store, spool.NewSet(filepath.Join(c.dir, "spool"))
	t.Cleanup(func() { _ = c.spools.Close() })
	secret := transport.NewSecret()
	for _, name := range []string{"a", "b", "c"} {
		node, err := transport.Listen(transport.Config{Address: "127.0.0.1:0", Secret: secret})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = node.Close() })
		c.addresses[name] = node.Address()
		self := transport.Worker{Name: name, Address: node.Address()}
		c.hosts[name] = dataplane.NewHost(node, self, func(string) (blob.Store, error) { return store, nil })
	}
	return c
}

// place gives a plan the next epoch, and each of its tasks but the lead's the worker that choose returns.
func (c *cluster) place(plan pipeline.Plan, lead string, choose func() string) pipeline.Plan {
	c.epoch++
	plan.Epoch = c.epoch
	for i := range plan.Stages {
		for range plan.Stages[i].Parallelism {
			plan.Stages[i].Workers = append(plan.Stages[i].Workers, choose())
		}
	}
	plan.Stages[0].Workers[0] = lead
	return plan
}

// allOn returns the next plan, in which "a" leads and one worker has all other tasks, so many to a stage.
func (c *cluster) allOn(spec *pipeline.Spec, tasks int, worker string) pipeline.Plan {
	return c.place(evenPlan(spec, 0, tasks, pipeline.Hash), "a", func() string { return worker })
}

// finishDespiteFaults runs attempts under random plans and faults, and returns the one that finishes.
func (c *cluster) finishDespiteFaults(definition pipeline.Definition, spec *pipeline.Spec, random *rand.Rand) *dataplane.Job {
	for faults := 0; ; faults++ {
		lead := pick(random, "a", "b", "c")
		nextPlan := func() pipeline.Plan {
			workers := []string{"a", "b", "c"}[random.IntN(3):]
			return c.place(randomPlan(random, spec, 0), lead, func() string { return pick(random, workers...) })
		}
		job := c.mustStart(definition, nextPlan())
		if c.disturb(job, random, nextPlan, faults < 5); job.Finished() {
			return job
		}
	}
}

func (c *cluster) checkpoint() pipeline.Checkpoint {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.latest
}

// start begins the next attempt from the latest checkpoint.
func (c *cluster) start(definition pipeline.Definition, plan pipeline.Plan) (*dataplane.Job, error) {
	c.lock.Lock()
	c.attempt++
	id, from := transport.Job{Pipeline: "p", Attempt: c.attempt}, c.latest
	c.lock.Unlock()
	assignment := &transport.Assignment{Job: id, Definition: definition, Plan: plan, Addresses: c.addresses}
	job, err := c.hosts[plan.Lead()].Lead(c.t.Context(), assignment, dataplane.Options{Checkpoints: &dataplane.Checkpoints{
		Job: id, Store: c.store, Spools: c.spools, From: from, Interval: 10 * time.Millisecond,
		Commit: func(_ context.Context, checkpoint pipeline.Checkpoint) (bool, error) {
			c.lock.Lock()
			defer c.lock.Unlock()
			if checkpoint.Attempt == c.attempt {
				c.latest = checkpoint
			}
			return checkpoint.Attempt != c.attempt, nil
		},
	}})
	if err == nil {
		c.t.Cleanup(func() {
			job.Abort(os.ErrClosed)
			_ = job.Wait()
		})
	}
	return job, err
}

func (c *cluster) mustStart(definition pipeline.Definition, plan pipeline.Plan) *dataplane.Job {
	c.t.Helper()
	job, err := c.start(definition, plan)
	if err != nil {
		c.t.Fatal(err)
	}
	return job
}

// disturb rescales a job a few times, and then has it lose a worker, stop, or go on to its end.
func (c *cluster) disturb(job *dataplane.Job, random *rand.Rand, nextPlan func() pipeline.Plan, fault bool) {
	for range random.IntN(6) {
		time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond)
		if err := job.ApplyAcross(c.t.Context(), nextPlan(), c.addresses); err != nil {
			c.t.Fatal(err)
		}
	}
	time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
	if victim := pick(random, "a", "b", "c", ""); fault && victim != "" {
		c.hosts[victim].Keep(func(transport.Job, uint64) bool { return false })
	} else if fault {
		job.Stop()
	}
	watchdog := time.AfterFunc(patience, func() { job.Abort(os.ErrDeadlineExceeded) })
	defer watchdog.Stop()
	err := job.Wait()
	_, lost := errors.AsType[*transport.Interruption](err)
	if err != nil && (!fault || !lost && !errors.Is(err, dataplane.ErrSuperseded)) {
		c.t.Fatal(err)
	}
}

func TestResultsDoNotDependOnWorkersOrCrashes(t *testing.T) {
	for seed := range *seeds / 2 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, c := rand.New(rand.NewPCG(seed, 3)), newCluster(t)
			for _, host := range c.hosts {
				host.Memory = budgetOf(t, seed)
			}
			expected := newTwin(t, c.dir, random, seed%3 > 0, "${DIR}/input", 5000)
			appendLines(t, c.dir, "input", expected.input...)
			// The cost keeps a file that ends from doing so at once.
			definition, spec := define(t, c.dir, "steps:\n"+strings.Replace(expected.yaml.String(), "\n", "\n    cost: 300us\n", 1))
			expected.check(t, c.dir, c.finishDespiteFaults(definition, spec, random).Records())
		})
	}
}

const followedCounts = `
steps:
  - read: {url: "${DIR}/input", follow: true}
  - aggregate: {by: [line], compute: {n: count()}, emit: %s}
  - write: {url: "${DIR}/out"}`

func (c *cluster) awaitCheckpointOf(records int) {
	c.t.Helper()
	eventually(c.t, "a checkpoint has every record", func() bool { return c.checkpoint().Records.Read == int64(records) })
}

func numbered(count int) []string {
	lines := make([]string, count)
	for i := range lines {
		lines[i] = fmt.Sprint(i)
	}
	return lines
}

func TestLargeStateIsMovedAndSavedInPieces(t *testing.T) {
	const keys, laps = 100_000, 80
	c := newCluster(t)
	definition, spec := define(t, c.dir, fmt.Sprintf(followedCounts, "1ms"))
	appendLines(t, c.dir, "input", numbered(keys)...)
	job := c.mustStart(definition, c.allOn(spec, 2, "b"))
	c.awaitCheckpointOf(keys)

	if err := job.ApplyAcross(t.Context(), c.allOn(spec, 3, "c"), c.addresses); err != nil {
		t.Fatal(err)
	}
	for lap := 1; lap <= laps; lap++ {
		appendLines(t, c.dir, "input", "7")
		c.awaitCheckpointOf(keys + lap)
	}
	if latest := c.checkpoint(); latest.Written > latest.Bytes/10 || latest.Bytes > 100*keys {
		t.Errorf("one changed key wrote %d of %d bytes", latest.Written, latest.Bytes)
	}
	if names, err := c.store.List(t.Context(), "p/"); err != nil || len(names) > laps {
		t.Errorf("%d blobs are left: %v", len(names), err)
	}
	eventually(t, "the move is over", func() bool {
		observed, err := job.Observe(t.Context())
		return err == nil && observed.Settled == c.epoch
	})
	// A worker that has been drained is not missed.
	c.hosts["b"].Keep(func(transport.Job, uint64) bool { return false })
	job.Stop()
	finish(t, job)

	appendLines(t, c.dir, "input", numbered(keys)...)
	c.mustStart(definition, c.allOn(spec, 4, "b"))
	eventually(t, "every key has been counted again", func() bool {
		rows := readLines(t, c.dir, "out")
		again := slices.Contains(rows, fmt.Sprintf(`{"line":"7","n":%d}`, laps+2))
		return again && len(slices.DeleteFunc(rows, func(row string) bool { return !strings.HasSuffix(row, `"n":2}`) })) >= keys-1
	})
}

func TestADamagedCheckpointStopsTheStart(t *testing.T) {
	for _, suffix := range []string{".manifest", ".state"} {
		c := newCluster(t)
		definition, spec := define(t, c.dir, fmt.Sprintf(followedCounts, "1h"))
		plan := c.place(evenPlan(spec, 0, 2, pipeline.Hash), "a", func() string { return "b" })
		appendLines(t, c.dir, "input", numbered(10)...)
		job := c.mustStart(definition, plan)
		c.awaitCheckpointOf(10)
		job.Stop()
		finish(t, job)

		paths, _ := filepath.Glob(filepath.Join(c.dir, "store", "p", "*"+suffix))
		for _, path := range paths {
			appendLines(t, "", path, "")
		}
		_, err := c.start(definition, plan)
		_, passing := errors.AsType[*transport.Interruption](err)
		if err == nil || passing || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("with a damaged %s the start gave %v", suffix, err)
		}
	}
}

func TestOtherWorkersReadTheirChunksWhateverTheFileStartsAndEndsWith(t *testing.T) {
	lines := numbered(50_000)
	text := strings.Join(lines, "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	c := newCluster(t)
	for name, content := range map[string]string{"1.txt": text, "2.txt": "\ufeff" + text, "3.txt": wide} {
		if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	finish(t, c.run(`
steps:
  - read: {url: "${DIR}/*.txt"}
  - write: {url: "-", format: lines}`))
	expectLines(t, readLines(t, c.dir, "out"), slices.Repeat(lines, 3)...)
}
