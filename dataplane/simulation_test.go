package dataplane

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/threads/seeded"
	"github.com/tsalps/tsalps/transport"
)

// The simulation runs the engine's own jobs on three workers, one step at a time, under faults that a seed chooses.
// It supplies only what lies around them: the scheduler, the network, the store, the disks, sources, sinks and the servers.

//nolint:gochecknoglobals // The flags of a test have to be declared before it runs.
var (
	schedules = flag.Uint64("schedules", usualSchedules, "how many schedules the simulation runs")
	oneSeed   = flag.Int64("seed", -1, "the one schedule that the simulation runs, with a trace")
)

const usualSchedules = 200

// healingTime is how long a schedule may take to end once its faults have.
const healingTime = 3 * time.Minute

// simulation is one schedule.
type simulation struct {
	*seeded.World
	random *rand.Rand
	twin   *simTwin
	bug    plantedBug
	// tracer is nil unless the schedule is traced.
	tracer func(line string)
	// fault is the first thing that went wrong.
	fault error
	tally map[string]int

	servers *seeded.Machine
	workers []*simWorker
	links   []simLink
	parts   []*part
	// accounts has those that are open.
	accounts []simAccount
	store    *simStore
	outputs  map[string]*simOutput
	// lossRate is the share of calls that are lost on their way there, and again on the way back.
	lossRate float64
	// skew is how far the wall clock has been set from the time that has passed.
	skew time.Duration

	// arena and allGroups serve to read the state of tasks.
	arena     record.Arena
	allGroups []bool

	// The rest is what the servers know.
	attempt   *simAttempt
	epoch     uint64
	committed pipeline.Checkpoint
	// table is nil unless the job is a group.
	table *transport.Table
	// needed has the blobs of that checkpoint.
	needed []string
	// released is how many lines the source may give so far, and inputEnds lets it end after the last.
	released  int
	inputEnds bool
	// finished says that the job has, and over that the verdict is in.
	finished, over bool
}

// simulate runs a schedule, and returns it with its verdict.
func simulate(t *testing.T, cases []simCase, seed uint64, bug plantedBug, tracer func(string)) (s *simulation) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		defer func() {
			if cause := recover(); cause != nil {
				panic(fmt.Sprintf("seed %d: %v", seed, cause))
			}
		}()
		random := rand.New(rand.NewPCG(seed, 0))
		s = &simulation{random: random, bug: bug, tracer: tracer, tally: map[string]int{}, outputs: map[string]*simOutput{}}
		s.World = seeded.NewWorld(random)
		s.Jitter = oneOf(random, time.Millisecond, 4*time.Millisecond, 15*time.Millisecond)
		s.twin, s.store = newSimTwin(random, oneOf(random, cases...)), &simStore{simulation: s, blobs: map[string][]byte{}}
		s.lossRate, s.allGroups = oneOf(random, 0, 0, 0.005, 0.03), slices.Repeat([]bool{true}, pipeline.KeyGroups)
		for _, name := range []string{"a", "b", "c"} {
			s.workers = append(s.workers, s.newWorker(name))
		}
		if group := s.twin.group; group != nil {
			s.table = &transport.Table{Members: group.members}
		}
		s.servers = s.NewMachine("servers")
		s.servers.Go(s.supervise)
		s.Run(func() bool {
			s.closeAccounts()
			return s.finished || s.fault != nil
		})
		if s.over, s.tracer = true, nil; !s.shutDown() {
			t.Errorf("seed %d: some threads outlive their job; the verdict was %v", seed, s.fault)
		}
	})
	return s
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s *simulation) upTo(longest time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(longest)))
}

func (s *simulation) tracef(format string, args ...any) {
	if s.tracer != nil {
		s.tracer(fmt.Sprintf("%10.4fs %-7s ", s.Now().Seconds(), s.Running().Name) + fmt.Sprintf(format, args...))
	}
}

// note counts something that has happened, and traces it.
func (s *simulation) note(event string, detail any) {
	s.tally[event]++
	s.tracef("%s: %v", event, detail)
}

func (s *simulation) failf(format string, args ...any) {
	if s.fault == nil && !s.over {
		s.fault = fmt.Errorf(format, args...)
		s.tracef("FAULT: %v", s.fault)
	}
}

func TestSimulation(t *testing.T) {
	cases := simCases(t)
	if *oneSeed >= 0 {
		if s := simulate(t, cases, uint64(*oneSeed), plantedBug{}, func(line string) { fmt.Println(line) }); s.fault != nil {
			t.Fatalf("%v, in\n%s", s.fault, s.twin.source)
		}
		return
	}
	var (
		next  atomic.Uint64
		cores sync.WaitGroup
		lock  sync.Mutex
		tally = map[string]int{}
	)
	for range runtime.GOMAXPROCS(0) {
		cores.Go(func() {
			for seed := next.Add(1) - 1; seed < *schedules && !t.Failed(); seed = next.Add(1) - 1 {
				s := simulate(t, cases, seed, plantedBug{}, nil)
				if s.fault != nil {
					t.Errorf("%v\nto replay it: go test ./dataplane -run 'Simulation$' -seed %d", s.fault, seed)
				}
				lock.Lock()
				for event, count := range s.tally {
					tally[event] += count
				}
				lock.Unlock()
			}
		})
	}
	cores.Wait()
	t.Logf("%d schedules: %v", *schedules, tally)
	for _, event := range []string{"plans in mid move", "values spilled", "amendments"} {
		if tally[event] == 0 && *schedules >= usualSchedules {
			t.Errorf("the schedules have no %s", event)
		}
	}
}

func TestSimulationReplaysASeedExactly(t *testing.T) {
	cases := simCases(t)
	for seed := range *schedules / 20 {
		var traces [2]strings.Builder
		untraced := simulate(t, cases, seed, plantedBug{}, nil)
		for i := range traces {
			traced := simulate(t, cases, seed, plantedBug{}, func(line string) { traces[i].WriteString(line) })
			if traced.Steps != untraced.Steps || traced.Now() != untraced.Now() {
				t.Fatalf("seed %d takes %d steps with a trace, and %d without", seed, traced.Steps, untraced.Steps)
			}
		}
		if traces[0].Len() == 0 || traces[0].String() != traces[1].String() {
			t.Fatalf("seed %d gave two different traces", seed)
		}
	}
}
