package provision

import (
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// settled runs a test on both kinds of group, with so many full machines that took ten seconds to come.
func settled(t *testing.T, machines int, test func(*world)) {
	t.Helper()
	for name, ordered := range map[string]bool{"ordered": true, "unordered": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ordered, Terms{Min: 1, Max: 10, Startup: time.Minute})
			w.need.Slots = machines * slotsEach
			w.pass(600)
			w.expect(machines, "need .* slots")
			test(w)
		})
	}
}

func TestMachinesComeInOneStepAndGoOnceSpareForTwoStartups(t *testing.T) {
	settled(t, 2, func(w *world) {
		w.need.Slots = 32
		w.pass(1)
		w.expect(8, "need 32 slots")
		w.pass(30)
		w.need.Slots = 8
		w.pass(19)
		w.expect(8, "2 would do.*spare for 20s")
		w.pass(4)
		if w.expect(2, "need 8 slots"); len(w.members) != 2 || w.keeper.Report().Startup != 10 {
			w.Errorf("%+v are known, with %+v", w.members, w.keeper.Report())
		}
	})
}

func TestTheCountKeepsToItsBounds(t *testing.T) {
	settled(t, 2, func(w *world) {
		w.need = Need{Cores: 7}
		w.pass(60)
		w.expect(4, "need 7 cores")
		w.need.Cores = math.MaxFloat64
		w.pass(60)
		w.expect(10, "maximum")
		w.need = Need{Dealt: 20}
		w.pass(60)
		w.expect(10, "asks to be spread")
		w.need = Need{Slots: 2, Apart: 1}
		w.pass(60)
		w.expect(2, "rack or zone")
		w.need = Need{}
		w.pass(60)
		w.expect(1, "minimum")
		w.need = Need{Slots: 2, Survives: true}
		w.pass(60)
		w.expect(2, "recovery goal")
	})
}

func TestProcessesOfOneMachineAreNotAddedForCores(t *testing.T) {
	w := newWorld(t, false, Terms{Max: 10, SharedCores: true})
	w.need = Need{Slots: 1, Cores: 7}
	w.pass(60)
	w.expect(1, "need 1 slot")
}

func TestTheLastMachineOfAnotherZoneStays(t *testing.T) {
	w := newWorld(t, true, Terms{Max: 10})
	w.need.Slots = 16
	w.pass(60)
	w.member("m2").Zone = "b"
	w.need = Need{Slots: 4, Apart: 2}
	w.pass(60)
	w.expect(3, "rack or zone")
}

func TestALowerMaximumStrandsNoTask(t *testing.T) {
	settled(t, 4, func(w *world) {
		w.terms.Max = 2
		w.elect()
		w.pass(600)
		w.expect(4, "do not fit on fewer")
	})
}

func TestAMachineThatMustNotBeDrainedStays(t *testing.T) {
	settled(t, 4, func(w *world) {
		w.member("m2").Held, w.need.Slots = "listens", 1
		w.pass(60)
		w.expect(map[bool]int{true: 3, false: 1}[w.ordered], "m2 listens|need 1 slot")
		if w.member("m2") == nil {
			w.Error("m2 is gone")
		}
	})
}

func TestAMachineThatIsUpUnderAnUnknownNameStays(t *testing.T) {
	w := newWorld(t, true, Terms{Max: 10})
	w.machines = []Machine{{Name: "pod-0", Up: true}, {Name: "pod-1", Host: "10.0.0.1", Up: true}}
	w.members = []Member{{Name: "other", Slots: 4}, {Name: "10.0.0.1:6122-abc", Host: "10.0.0.1", Slots: 4}}
	w.pass(90)
	w.expect(1, "pod-0 runs, but has not joined")
}

func TestOthersCountAndAreNeverDrained(t *testing.T) {
	settled(t, 3, func(w *world) {
		w.members = append(w.members, Member{Name: "own-1", Slots: 4}, Member{Name: "own-2", Slots: 4}, Member{Name: "x", State: Lost})
		w.pass(60)
		if w.expect(1, "need 12 slots"); w.count(Ready) != 3 || w.count(Lost) != 1 || w.keeper.Report().Count != 3 {
			w.Errorf("%+v, %+v", w.members, w.keeper.Report())
		}
	})
}

// draining leaves two of four machines spare, with their tasks still on them.
func (w *world) draining() {
	w.Helper()
	w.need.Slots = 8
	w.pass(1)
	w.stuck = true
	if w.pass(30); w.count(Spare) != 2 {
		w.Fatalf("two should drain: %+v", w.members)
	}
	w.expect(4, "need 8 slots")
}

func TestADrainThatIsNoLongerNeededIsCalledOff(t *testing.T) {
	settled(t, 4, func(w *world) {
		w.draining()
		w.need.Slots = 16
		if w.pass(1); w.count(Ready) != 4 || w.made != 4 {
			w.Errorf("%d were made: %+v", w.made, w.members)
		}
	})
}

func TestANewLeaderFinishesADrainAndStartsNoneInHaste(t *testing.T) {
	settled(t, 4, func(w *world) {
		w.draining()
		w.elect()
		w.stuck, w.need.Slots = false, 1
		w.pass(60)
		if w.expect(2, "1 would do"); len(w.members) != 2 {
			w.Errorf("%+v are known", w.members)
		}
	})
}

func TestANewLeaderLearnsTheStartupFromTheMachines(t *testing.T) {
	settled(t, 3, func(w *world) {
		w.machines[0].Took, w.machines[1].Took = 24*time.Hour, 90*time.Second
		w.elect()
		if w.pass(1); w.keeper.Report().Startup != 90 {
			w.Errorf("%+v", w.keeper.Report())
		}
	})
}

func TestAFreezeHoldsTheCount(t *testing.T) {
	settled(t, 4, func(w *world) {
		w.draining()
		w.frozen, w.stuck = true, false
		for _, w.need.Slots = range []int{1, 40} {
			w.pass(600)
			if w.expect(4, "frozen"); w.count(Ready) != 4 || w.keeper.Report().Count != 4 {
				w.Errorf("%+v, %+v", w.members, w.keeper.Report())
			}
		}
		w.frozen = false
		w.pass(1)
		w.expect(10, "need 40 slots")
	})
}

func TestNoMoreAreAskedForWhileThoseAskedForDoNotCome(t *testing.T) {
	settled(t, 2, func(w *world) {
		w.room, w.need.Slots = 2, 12
		w.pass(70)
		w.need.Slots = 40
		w.pass(600)
		if w.expect(3, "m2 has not come.*no room"); strings.Count(w.log.String(), "has not come") != 1 {
			w.Error(&w.log)
		}
		w.room = MostMachines
		w.pass(2)
		w.expect(10, `need 40 slots\|$`)
	})
}

func TestALostMachineIsReplacedOnlyIfItStaysAway(t *testing.T) {
	settled(t, 3, func(w *world) {
		w.member("m1").State = Lost
		w.pass(50)
		w.expect(3, "need 12 slots")
		if w.pass(600); w.count(Ready) != 3 || w.made != 4 {
			w.Errorf("%d were made: %+v", w.made, w.members)
		}
	})
}

func TestALoadThatComesAndGoesSoonStopsTheChanges(t *testing.T) {
	settled(t, 2, func(w *world) {
		for range 100 {
			w.need.Slots = 16
			w.pass(15)
			w.need.Slots = 8
			w.pass(45)
		}
		// An answer to every swing would make 200.
		if w.made > 20 {
			w.Errorf("%d machines were made", w.made)
		}
	})
}

func TestAProblemIsToldOnceAndTheCountIsStillPublished(t *testing.T) {
	settled(t, 2, func(w *world) {
		w.unlisted, w.need.Slots = errors.New("it is down"), 16
		w.pass(600)
		if w.expect(2, `need 16 slots\|it is down`); w.keeper.Report().Count != 4 {
			w.Errorf("%+v", w.keeper.Report())
		}
		w.unlisted, w.refusal = nil, ErrOvertaken
		w.pass(2)
		w.expect(2, `\|$`)
		w.pass(600)
		if w.expect(2, "other autoscaler"); strings.Count(w.log.String(), "level=WARN") != 2 {
			w.Error(&w.log)
		}
	})
}

func TestWithNoProvisionerTheCountIsOnlyPublished(t *testing.T) {
	settled(t, 3, func(w *world) {
		w.keeper, w.changes = NewAutoscaler(w, Supply{}, slog.New(slog.DiscardHandler)), 0
		for _, want := range []int{5, 1, 0} {
			w.need.Slots = want * slotsEach
			if w.pass(600); w.keeper.Report().Count != want || w.changes > 0 {
				w.Errorf("want %d and no change: %+v, %d", want, w.keeper.Report(), w.changes)
			}
		}
	})
}

// The world itself checks that nothing unsafe is done meanwhile.
func TestAfterAnyEventsTheCountSettlesAtWhatIsNeeded(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		w := newWorld(t, seed%2 == 0, Terms{Min: 1, Max: 10, Startup: time.Second})
		for range 30 {
			w.need.Slots, w.stuck, w.frozen, w.room = random.IntN(50), random.IntN(4) == 0, random.IntN(8) == 0, random.IntN(20)
			switch m := w.member(w.anyMachine(random)); random.IntN(4) {
			case 0:
				w.elect()
			case 1:
				if m != nil {
					m.State, m.Tasks, w.askedAt[m.Name] = Lost, 0, w.now
				}
			}
			w.pass(1 + random.IntN(40))
		}
		w.need.Slots, w.stuck, w.frozen, w.room = 13, false, false, MostMachines
		w.pass(30)
		w.elect()
		if w.pass(60); len(w.machines) != 4 || len(w.members) != 4 || w.count(Ready) != 4 {
			t.Fatalf("seed %d: %v, %+v, %+v", seed, w.machines, w.members, w.keeper.Report())
		}
	}
}

func (w *world) anyMachine(random *rand.Rand) string {
	if len(w.machines) == 0 {
		return ""
	}
	return w.machines[random.IntN(len(w.machines))].Name
}

// A Deployment has more pods than replicas while it replaces them, and a silent server's processes come and go from the list.
func TestMachinesThatWereThereUnaskedAreNotAskedForAgain(t *testing.T) {
	settled(t, 10, func(w *world) {
		w.machines = append(w.machines, Machine{Name: "surge"})
		w.pass(1)
		w.machines = w.machines[:10]
		w.pass(1)
		w.expect(10, "need 40 slots")
	})
}

func TestNoMachineIsDrainedForOneThatHasYetToCome(t *testing.T) {
	w := newWorld(t, true, Terms{Max: 10, Startup: time.Second})
	w.need.Slots = 12
	w.pass(60)
	w.member("m1").State = Lost
	w.pass(600)
	// To the new leader m1 is not overdue yet, so m3, which stands in for it, seems spare.
	w.elect()
	w.changes = 0
	if w.pass(600); w.changes > 0 {
		w.Errorf("%d changes led to %+v", w.changes, w.members)
	}
}

func TestAMemberThatHasBeenReplacedIsNotWanted(t *testing.T) {
	settled(t, 3, func(w *world) {
		w.member("m1").State = Leaving
		if w.pass(600); w.count(Ready) != 3 || w.keeper.Report().Count != 3 {
			w.Errorf("%+v, %+v", w.members, w.keeper.Report())
		}
	})
}
