package flinktest

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/flink/rest"
)

const (
	// fakePause is how long a restart takes, and fakeTick the longest step of the simulation.
	fakePause = 100 * time.Millisecond
	fakeTick  = 20 * time.Millisecond
	// leastCost is what a record takes where a Load gives it no cost.
	leastCost = time.Microsecond
)

// fakeJob simulates a Load as a fluid. Its arrays have the source first, and then the keyed vertex.
type fakeJob struct {
	id    string
	load  Load
	state rest.State
	// created is when it was submitted, started when the present attempt was, and now how far it has been simulated.
	created, started, now time.Time
	attempt               int
	sizes                 [2]int
	required              [2]rest.Bounds
	// live is the present, and published what the REST API tells.
	live, published fakeMetrics
	// refreshed is when that was last copied. There have been so many requests since, of which lastRequest is the last.
	refreshed   time.Time
	requests    int
	lastRequest string
	// checkpoints holds when each was taken. The first has the id 1.
	checkpoints []time.Time
	restored    int
	triggered   bool
	failures    []rest.Failure
	// stuck keeps a savepoint from ever completing.
	stuck bool
}

type fakeMetrics struct {
	subtasks [2][]fakeSubtask
	backlog  float64
}

// fakeSubtask has its times in seconds.
type fakeSubtask struct{ records, busy, blocked, idle float64 }

func newFakeJob(id string, load Load) *fakeJob {
	now := time.Now()
	load.Start = cmp.Or(load.Start, now)
	j := &fakeJob{id: id, load: load, state: rest.Running, created: now, now: now}
	j.required = [2]rest.Bounds{{Lower: 1, Upper: load.SourceParallelism}, {Lower: 1, Upper: load.Parallelism}}
	j.start(now, [2]int{load.SourceParallelism, load.Parallelism})
	return j
}

func (j *fakeJob) start(at time.Time, sizes [2]int) {
	j.started, j.sizes, j.published = at, sizes, fakeMetrics{}
	j.live.subtasks = [2][]fakeSubtask{make([]fakeSubtask, sizes[0]), make([]fakeSubtask, sizes[1])}
}

func (j *fakeJob) status() rest.State {
	if j.state == rest.Running && j.now.Before(j.started) {
		return "RESTARTING"
	}
	return j.state
}

func (j *fakeJob) slots() int {
	if j.state.Ended() {
		return 0
	}
	return max(j.sizes[0], j.sizes[1])
}

// refreshAfter takes a request for metrics. However slow the machine, it leaves a reader the time to
// read all of them twice, unless the same request again shows that the reader only waits for news.
func (j *fakeJob) refreshAfter(request string, interval time.Duration) {
	const twoReadings = 8
	reading := j.requests < twoReadings && request != j.lastRequest && j.published.subtasks[0] != nil
	if j.requests, j.lastRequest = j.requests+1, request; reading || time.Since(j.refreshed) <= interval {
		return
	}
	j.refreshed, j.requests = time.Now(), 0
	j.published = fakeMetrics{[2][]fakeSubtask{slices.Clone(j.live.subtasks[0]), slices.Clone(j.live.subtasks[1])}, j.live.backlog}
}

// advance simulates until a moment, with so many slots for the job.
func (j *fakeJob) advance(until time.Time, slots int) {
	for j.now.Before(until) && !j.state.Ended() {
		tick := min(fakeTick, until.Sub(j.now))
		if elapsed := j.now.Sub(j.load.Start); elapsed >= 0 {
			j.live.backlog += float64(j.load.Rates[int(elapsed/j.load.Step)%len(j.load.Rates)]) * tick.Seconds()
		}
		if j.now = j.now.Add(tick); j.status() == rest.Running {
			j.work(min(tick, j.now.Sub(j.started)).Seconds())
			j.checkpoint(slots)
		}
	}
}

// share is the part of the records that a subtask gets.
func (j *fakeJob) share(vertex, subtask int) float64 {
	size := j.sizes[vertex]
	if vertex == 0 {
		return float64((j.load.Partitions+size-1-subtask)/size) / float64(j.load.Partitions)
	}
	even := (1 - j.load.HotShare) / float64(size)
	if subtask == 0 {
		return even + j.load.HotShare
	}
	return even
}

func (j *fakeJob) work(seconds float64) {
	costs := [2]float64{max(j.load.SourceCost, leastCost).Seconds(), max(j.load.Cost, leastCost).Seconds()}
	done := min(j.live.backlog, seconds/(costs[0]*j.share(0, 0)), seconds/(costs[1]*j.share(1, 0)))
	j.live.backlog -= done
	for vertex, subtasks := range j.live.subtasks {
		for i := range subtasks {
			subtask, records := &subtasks[i], done*j.share(vertex, i)
			busy, wait := min(seconds, records*costs[vertex]), &subtask.idle
			if vertex == 0 && records > 0 && j.live.backlog > 0 {
				wait = &subtask.blocked
			}
			subtask.records, subtask.busy, *wait = subtask.records+records, subtask.busy+busy, *wait+seconds-busy
		}
	}
}

// checkpoint takes one if it is due, and then rescales if that is wanted.
func (j *fakeJob) checkpoint(slots int) {
	last := j.started
	if n := len(j.checkpoints); n > j.restored {
		last = j.checkpoints[n-1]
	}
	if !j.triggered && (j.load.Checkpoint < 0 || j.now.Sub(last) < j.load.Checkpoint) {
		return
	}
	j.checkpoints, j.triggered = append(j.checkpoints, j.now), false
	sizes := [2]int{min(j.required[0].Upper, slots), min(j.required[1].Upper, slots)}
	if sizes != j.sizes && sizes[0] >= j.required[0].Lower && sizes[1] >= j.required[1].Lower {
		j.attempt, j.restored = j.attempt+1, len(j.checkpoints)
		j.start(j.now.Add(fakePause), sizes)
	}
}
