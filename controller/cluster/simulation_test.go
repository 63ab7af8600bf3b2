package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tsalps/tsalps/controller/grouping"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/threads/seeded"
	"github.com/tsalps/tsalps/transport"
)

//nolint:gochecknoglobals // The flags of a test have nowhere else to live.
var (
	scheduleCount = flag.Int("schedules", 300, "how many schedules the simulation runs")
	firstSeed     = flag.Uint64("first-seed", 1, "the seed of its first schedule, so that several processes can share a long run")
	onlySeed      = flag.Uint64("seed", 0, "replay this one schedule of the simulation, with a trace")
)

// simulation is one schedule: a cluster whose users give commands while faults strike, and which is then left to heal.
type simulation struct {
	*seeded.World
	// Machine runs the threads of all processes, which end with their contexts.
	*seeded.Machine
	random *rand.Rand
	sharedLog
	past
	parsed *parsedFiles
	bug    plantedBug
	// trace is nil unless the schedule is to be told.
	trace io.Writer
	life  context.Context

	// The seed chooses how hard things are.
	slots, mishapOneIn int
	thinking           time.Duration

	workers []*simulatedWorker
	// addresses has the latest process at each.
	addresses map[string]*simulatedWorker
	users     []*user
	serial    uint64
	healed    bool
	violation error
}

// plantedBug changes what passes between the real parts, as a mistake in one of them would.
type plantedBug struct {
	assignment                 func(*transport.Assignment)
	commitment                 func(*simulation, *transport.Commitment)
	snapshot                   func([]byte) []byte
	deafToPlans, noRequestKeys bool
}

// simulate runs the schedules of so many seeds from first on, and returns what is wrong with the first that fails.
func simulate(t *testing.T, first uint64, count int, bug plantedBug, trace io.Writer) (violation error) {
	t.Helper()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // Other cores would only spin.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	synctest.Test(t, func(t *testing.T) {
		parsed := &parsedFiles{
			yamlParser{pipeline.NewCatalogue()}, map[string]*pipeline.Spec{}, map[string][]grouping.Candidate{},
		}
		for seed := first; seed < first+uint64(count) && violation == nil; seed++ {
			time.Sleep(time.Until(time.Now().Truncate(time.Hour).Add(time.Hour))) // Ticks go by the clock.
			s := &simulation{random: rand.New(rand.NewPCG(seed, seed)), parsed: parsed, bug: bug, trace: trace}
			if err := s.run(t.Context(), seed); err != nil {
				violation = fmt.Errorf("%w\nreplay it with: go test ./controller/cluster -run 'Simulation$' -seed %d", err, seed)
			}
		}
	})
	return violation
}

func (s *simulation) run(ctx context.Context, seed uint64) error {
	defer func() {
		if cause := recover(); cause != nil {
			panic(fmt.Sprintf("seed %d: %v", seed, cause))
		}
	}()
	s.World = seeded.NewWorld(s.random)
	s.Machine = s.NewMachine("the cluster")
	var end context.CancelFunc
	s.life, end = context.WithCancel(ctx)
	s.addresses, s.workers = map[string]*simulatedWorker{}, make([]*simulatedWorker, 2+s.random.IntN(2))
	s.past = past{gone: map[string]bool{}, parents: map[uint64]uint64{}, counted: map[uint64]bool{}}
	s.Lag = anyOf(s, 200*time.Millisecond, 500*time.Millisecond, time.Second)
	s.Jitter = anyOf(s, 0, 20*time.Millisecond, 100*time.Millisecond)
	s.slots, s.mishapOneIn, s.thinking = anyOf(s, 2, 4, 8), anyOf(s, 10, 30, 100), anyOf(s, time.Second/2, 2*time.Second)
	over := false
	s.Go(func() {
		s.setUp()
		s.rage()
		s.heal()
		over = true
	})
	s.Run(func() bool { return over || s.violation != nil })
	s.trace, s.healed, s.Jitter = nil, true, 0
	end()
	synctest.Wait()
	if !s.Close() {
		return cmp.Or(s.violation, errors.New("some threads wait for each other"))
	}
	return s.violation
}

// setUp starts a cluster with one pipeline, two that run alone, or three users of one source.
func (s *simulation) setUp() {
	s.healed = true
	s.elect()
	for s.latest.controller.leader.Load() == nil && s.life.Err() == nil {
		s.Pause(10 * time.Millisecond)
	}
	for place := range s.workers {
		s.startWorker(place)
	}
	names := anyOf(s, []string{"p"}, []string{"p"}, []string{"p", "q"}, []string{"a", "b", "c"})
	for _, name := range names {
		s.users = append(s.users, &user{simulation: s, name: name, shares: len(names) == 3})
	}
	s.Pause(10 * time.Millisecond)
	if first := s.users[0]; first.shares {
		second := s.users[1]
		second.busy = true
		first.give(first.applying(second))
		second.granted, second.busy = wishesIn(s.latest.store, second.name), false
	} else {
		first.give(first.applying())
	}
	s.healed = s.life.Err() != nil
	for _, u := range s.users {
		s.Go(u.work)
	}
}

// rage deals a few faults.
func (s *simulation) rage() {
	for range 2 + s.random.IntN(4) {
		if s.WaitOn(s.life, nil, s.upTo(1500*time.Millisecond)); s.life.Err() == nil {
			s.strike()
		}
	}
	s.WaitOn(s.life, nil, s.upTo(time.Second))
}

func (s *simulation) strike() {
	place, v := s.random.IntN(len(s.workers)), s.latest
	switch w := s.workers[place]; s.random.IntN(11) {
	case 0, 1, 2:
		s.say(w.name, "is killed")
		w.kill()
		s.Go(func() {
			if s.WaitOn(s.life, nil, s.upTo(anyOf(s, 0, 2*time.Second))); s.workers[place] == w {
				s.startWorker(place)
			}
		})
	case 3:
		w.deafUntil = time.Now().Add(2*time.Second + s.upTo(4*time.Second))
		s.say(w.name, "takes no calls for %v", time.Until(w.deafUntil))
	case 4:
		w.cutUntil = time.Now().Add(s.upTo(5 * time.Second))
		s.say(w.name, "is cut off for %v", time.Until(w.cutUntil))
	case 5:
		s.say(v.name, "is killed")
		s.depose()
		v.kill()
		v.resign()
	case 6:
		s.depose()
	case 7:
		v.skew += anyOf(s, -time.Hour, -time.Second, time.Second, time.Hour)
		s.say(v.name, "has its clock stepped to %v off", v.skew)
	case 8:
		v.cutUntil = time.Now().Add(s.upTo(5 * time.Second))
		s.say(v.name, "is cut off from the workers for %v", time.Until(v.cutUntil))
	default:
		s.Go(s.operate)
	}
}

// heal ends all faults, and demands that the cluster then becomes what its users have asked for.
func (s *simulation) heal() {
	s.healed, s.Jitter = true, 0
	s.say("all", "faults are healed")
	for began := time.Now(); s.life.Err() == nil; s.WaitOn(s.life, nil, 300*time.Millisecond) {
		for place, w := range s.workers {
			if w.dead() {
				s.startWorker(place)
			}
		}
		lack := s.unsettled()
		if lack == "" && !slices.ContainsFunc(s.users, func(u *user) bool { return u.busy }) {
			return
		}
		if time.Since(began) > time.Minute {
			s.violate("a minute after the healing, %s", cmp.Or(lack, "a command has not returned"))
		}
	}
}

func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// upTo returns a multiple of 10 ms, so that many things happen at the same moment and in any order.
func (s *simulation) upTo(most time.Duration) time.Duration {
	const grain = 10 * time.Millisecond
	return grain * time.Duration(s.random.Int64N(int64(most/grain)+1))
}

func anyOf[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *simulation) unique() uint64 {
	s.serial++
	return s.serial
}

func (s *simulation) violate(format string, arguments ...any) {
	if s.violation == nil {
		s.violation = fmt.Errorf(format, arguments...)
		s.say("check", "fails: %v", s.violation)
	}
}

func (s *simulation) say(who, format string, arguments ...any) {
	if s.trace != nil {
		fmt.Fprintf(s.trace, "%6.2f %-5s %s\n", s.Now().Seconds(), who, fmt.Sprintf(format, arguments...))
	}
}

// logger has the log of a server go to the trace.
func (s *simulation) logger(name string) *slog.Logger {
	if s.trace == nil {
		return slog.New(slog.DiscardHandler)
	}
	lines := writerFunc(func(line []byte) (int, error) {
		_, message, _ := bytes.Cut(bytes.TrimSpace(line), []byte("msg="))
		s.say(name, "%s", message)
		return len(line), nil
	})
	return slog.New(slog.NewTextHandler(lines, nil))
}

func TestSimulation(t *testing.T) {
	first, count, trace := *firstSeed, *scheduleCount, io.Writer(nil)
	if *onlySeed != 0 {
		first, count, trace = *onlySeed, 1, os.Stdout
	}
	if err := simulate(t, first, count, plantedBug{}, trace); err != nil {
		t.Fatal(err)
	}
}

func TestASeedIsReplayedExactly(t *testing.T) {
	var first, second strings.Builder
	if err := errors.Join(simulate(t, 1, 20, plantedBug{}, &first), simulate(t, 1, 20, plantedBug{}, &second)); err != nil {
		t.Fatal(err)
	}
	again := strings.Split(second.String(), "\n")
	for i, line := range strings.Split(first.String(), "\n") {
		if line != again[i] {
			t.Fatalf("line %d is\n%s\nand then\n%s", i+1, line, again[i])
		}
	}
}

func TestPlantedBugsAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		bug     plantedBug
		symptom string
	}{
		"a superseded attempt may commit": {plantedBug{commitment: func(s *simulation, c *transport.Commitment) {
			if record := s.records[c.Pipeline]; record != nil {
				c.Attempt = record.Attempt
			}
		}}, "checkpoint"},
		"a recovery starts from nothing": {
			plantedBug{assignment: func(a *transport.Assignment) { a.From = pipeline.Checkpoint{} }}, "checkpoint",
		},
		"an order is dated too early": {
			plantedBug{assignment: func(a *transport.Assignment) { a.Index = 0 }}, "after the healing",
		},
		"a snapshot lacks the pins": {
			plantedBug{snapshot: func(state []byte) []byte { return bytes.ReplaceAll(state, []byte(`"pins"`), []byte(`"_"`)) }},
			"replicas differ",
		},
		"a request takes effect twice": {plantedBug{noRequestKeys: true}, "acknowledged is lost"},
		"a lead ignores new plans":     {plantedBug{deafToPlans: true}, "after the healing"},
	} {
		if err := simulate(t, 1, 5000, c.bug, nil); err == nil || !strings.Contains(err.Error(), c.symptom) {
			t.Errorf("%s: got %v, want %q", name, err, c.symptom)
		}
	}
}
