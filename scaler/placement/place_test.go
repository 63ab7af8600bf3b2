package placement

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustPlace(tb testing.TB, p Problem) Result {
	tb.Helper()
	result, err := Place(p)
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

// adopt returns the problem with the result as its current placement.
func adopt(p Problem, result Result) Problem {
	p.Stages = slices.Clone(p.Stages)
	for s := range p.Stages {
		p.Stages[s].Current = result.Workers[s]
	}
	return p
}

func tasksOn(stages ...[]string) map[string]int {
	tasks := make(map[string]int)
	for _, name := range slices.Concat(stages...) {
		tasks[name]++
	}
	return tasks
}

// simple is an unmeasured chain of stages, on workers that have four slots and cores and no rack.
func simple(workers int, tasks ...int) (p Problem) {
	for w := range workers {
		p.Workers = append(p.Workers, Worker{Name: fmt.Sprint("w", w), Slots: 4, Cores: 4})
	}
	for s, count := range tasks {
		name := fmt.Sprint("s", s)
		stage := Stage{Name: name, Steps: []string{name}, Tasks: count, Reads: s == 0, Writes: s == len(tasks)-1}
		if s > 0 {
			stage.Inputs = []Edge{{From: s - 1}}
		}
		p.Stages = append(p.Stages, stage)
	}
	return p
}

// load keeps each task of a stage busy for a part of its time.
func (s *Stage) load(part float64) { s.Seconds, s.Rate = 1e-5, part*1e5*float64(s.Tasks) }

func TestTooFewSlotsSaysHowManyThereAre(t *testing.T) {
	p := simple(4, 8, 12)
	p.Workers[3].Draining = true
	_, err := Place(p)
	if short, ok := errors.AsType[*CapacityError](err); !ok || *short != (CapacityError{Tasks: 20, Slots: 12}) {
		t.Error(err)
	}
	if _, err := Place(simple(0, 1)); !strings.Contains(fmt.Sprint(err), "have 0") {
		t.Error(err)
	}
}

// moved counts the tasks that have changed worker.
func moved(p Problem, result Result) (tasks int) {
	for s, stage := range p.Stages {
		for task := range min(len(stage.Current), stage.Tasks) {
			if stage.Current[task] != result.Workers[s][task] {
				tasks++
			}
		}
	}
	return tasks
}

func TestMalformedProblemsAreRefused(t *testing.T) {
	cycle := simple(2, 1, 1)
	cycle.Stages[0].Inputs = []Edge{{From: 1}}
	for _, p := range []Problem{simple(1), simple(1, 0), cycle} {
		if _, err := Place(p); err == nil {
			t.Errorf("%+v was placed", p)
		}
	}
}

func TestShrinkingFreesWholeWorkers(t *testing.T) {
	for _, part := range []float64{0, 0.1, 0.7, 0.9} {
		for _, rows := range []float64{0, 1e8} {
			for _, sizes := range [][]int{{8}, {4, 4}, {1, 7}, {2, 2, 4}} {
				p := simple(8, sizes...)
				next := 0
				for s := range p.Stages {
					p.Stages[s].load(part)
					p.Stages[s].StateRows = rows
					for range 4 * sizes[s] {
						p.Stages[s].Current = append(p.Stages[s].Current, p.Workers[next%8].Name)
						next++
					}
				}
				result := mustPlace(t, p)
				crowded := slices.ContainsFunc(result.Workers, func(names []string) bool { return 2*tasksOn(names)["w0"] > len(names)+1 })
				if len(tasksOn(result.Workers...)) != 2 || crowded || result.Workers[0][0] != "w0" {
					t.Errorf("%v at %v with %v rows: %+v", sizes, part, rows, result)
				}
			}
		}
	}
}

func TestAShrinkKeepsAWorkerOnlyForWantOfProcessor(t *testing.T) {
	for _, test := range []struct {
		load           float64
		cores, workers int
		spread         bool
	}{{0.1, 2, 2, false}, {0.3, 2, 2, false}, {0.9, 2, 4, false}, {0.1, 4, 8, true}} {
		p := simple(8, 8)
		for task := range 32 {
			p.Stages[0].Current = append(p.Stages[0].Current, p.Workers[task/4].Name)
			p.Workers[task/4].Cores, p.Workers[task/4].Speed = test.cores, 1+float64(task/8)/10
		}
		p.Stages[0].load(test.load)
		p.Spread = test.spread
		if got := tasksOn(mustPlace(t, p).Workers...); len(got) != test.workers {
			t.Errorf("%+v: %v", test, got)
		}
	}
}

func TestBusyTasksAreNotPackedBeyondTheCores(t *testing.T) {
	for _, test := range []struct {
		waiting float64
		workers int
	}{{0, 8}, {1, 2}} {
		p := simple(8, 8)
		for w := range p.Workers {
			p.Workers[w].Cores = 1
		}
		p.Stages[0].load(0.7)
		p.Stages[0].Waiting = test.waiting
		if got := tasksOn(mustPlace(t, p).Workers...); len(got) != test.workers {
			t.Errorf("waiting %v: %v", test.waiting, got)
		}
	}
}

func TestTasksAvoidSlowBusyAndDistantWorkers(t *testing.T) {
	for name, spoil := range map[string]func(*Worker){
		"slow":    func(w *Worker) { w.Speed = 0.5 },
		"busy":    func(w *Worker) { w.Busy = 4 },
		"distant": func(w *Worker) { w.Delay = 20 * time.Millisecond },
	} {
		p := simple(3, 2, 4)
		spoil(&p.Workers[0])
		if got := tasksOn(mustPlace(t, p).Workers...); got["w0"] > 0 {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestOnlyARealGainMovesATask(t *testing.T) {
	for _, part := range []float64{0.1, 0.7, 1} {
		for speed, moves := range map[float64]bool{1: false, 1.05: false, 2: true} {
			p := simple(2, 2, 4)
			p.Stages[0].load(part)
			p.Stages[1].load(part)
			before := mustPlace(t, p)
			p = adopt(p, before)
			p.Workers = append(p.Workers, Worker{Name: "new", Slots: 4, Cores: 4, Speed: speed})
			if after := mustPlace(t, p); moved(p, after) > 0 != moves || after.Workers[0][0] != before.Workers[0][0] {
				t.Errorf("load %v, speed %v: %v became %v", part, speed, before.Workers, after.Workers)
			}
		}
	}
}

func TestStateMakesAMoveDearer(t *testing.T) {
	for rows, want := range map[float64]string{0: "w2", 1e9: "w1"} {
		p := simple(3, 1, 1)
		p.Workers[0].Slots, p.Workers[2].Speed = 1, 1.5
		p.Stages[0].Current, p.Stages[1].Current = []string{"w0"}, []string{"w1"}
		p.Stages[1].load(0.2)
		p.Stages[1].StateRows = rows
		if got := mustPlace(t, p).Workers[1][0]; got != want {
			t.Errorf("with %v rows the task is on %s", rows, got)
		}
	}
}

func TestLosingAWorkerMovesOnlyItsTasks(t *testing.T) {
	p := simple(5, 4, 8)
	before := mustPlace(t, p)
	for name, tasks := range tasksOn(before.Workers...) {
		drained := adopt(p, before)
		drained.Workers = slices.Clone(p.Workers)
		drained.Workers[slices.IndexFunc(p.Workers, func(w Worker) bool { return w.Name == name })].Draining = true
		if after := mustPlace(t, drained); moved(drained, after) != tasks || tasksOn(after.Workers...)[name] > 0 {
			t.Errorf("draining %s: %v became %+v", name, before.Workers, after)
		}
	}
}

func TestPinsOverrideTheSpread(t *testing.T) {
	p := simple(2, 1, 2)
	p.Pins = []Pin{{"s1", 0, "w1"}, {"s1", 1, "w1"}, {"s0", 0, "w1"}, {"s1", 2, "w0"}, {"s1", 0, "gone"}}
	p.Stages[0].Current = []string{"w0"}
	if result := mustPlace(t, p); tasksOn(result.Workers...)["w1"] != 3 {
		t.Errorf("%+v", result)
	}
}

func TestARackIsCrowdedOnlyForWantOfSlots(t *testing.T) {
	p := simple(3, 10)
	p.Workers[0].Rack, p.Workers[1].Rack, p.Workers[2].Rack = "a", "a", "b"
	if got := tasksOn(mustPlace(t, p).Workers...); got["w2"] != 4 {
		t.Error(got)
	}
}

func TestPredictRecovery(t *testing.T) {
	p := simple(4, 1, 2)
	p.Outage.Start, p.Outage.Row, p.Stages[1].StateRows = 0.2, 1e-6, 1e6
	p.Stages[0].Current, p.Stages[1].Current = []string{"w0"}, []string{"w0", "w1"}
	p.Stages[0].load(0.1)
	p.Stages[1].load(0.75)
	p.Workers[0].Rack, p.Workers[1].Rack = "a", "a"
	rounded := func(lost Domain) Recovery {
		recovery, err := PredictRecovery(p, lost)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range []*time.Duration{&recovery.Outage, &recovery.Restore, &recovery.CatchUp} {
			*d = d.Round(time.Millisecond)
		}
		return recovery
	}
	// Half a million rows a task take 0.5 s. The 1.2 s of input to make up is worked off at a third of its rate.
	want := Recovery{Tasks: 3, Outage: 700 * time.Millisecond, Restore: 500 * time.Millisecond, CatchUp: 3600 * time.Millisecond}
	if got := rounded(Domain{Level: RackLevel, Name: "a"}); got != want {
		t.Errorf("%+v", got)
	}
	if got := rounded(Domain{Level: WorkerLevel, Name: "w3"}); got != (Recovery{}) {
		t.Errorf("an idle worker: %+v", got)
	}
	p.Workers[2].Speed, p.Workers[3].Speed = 0.5, 0.5
	if got := rounded(Domain{Level: RackLevel, Name: "a"}); !got.Overloaded || got.Restore != time.Second {
		t.Errorf("on slow workers: %+v", got)
	}
	if _, err := PredictRecovery(p, Domain{Level: ZoneLevel}); err == nil {
		t.Error("it recovers with no workers")
	}
}

func TestTheWorstOutageIsThatOfTheWorkerWhichIsHardestToReplace(t *testing.T) {
	p := simple(2, 1, 1)
	p.Outage.Start, p.Outage.Row, p.Stages[1].StateRows, p.Workers[0].Speed = 0.1, 1e-6, 1e6, 0.5
	p.Stages[0].Current, p.Stages[1].Current = []string{"w0"}, []string{"w1"}
	if got, err := WorstOutage(p); err != nil || got.Round(time.Millisecond) != 2100*time.Millisecond {
		t.Errorf("got %v, %v", got, err)
	}
	p.Workers[0].Slots = 1
	if _, err := WorstOutage(p); err == nil {
		t.Error("two tasks recover in one slot")
	}
}

func TestPackingEmptiesTheWorkerWithLeastToMove(t *testing.T) {
	for _, current := range []string{"w0 w0 w0 w0 w0 w0 w1 w1 w1 w1 w2 w2 w2", "w0 w0 w0 w0 w0 w0 w2 w2 w2 w2 w1 w1 w1"} {
		p := simple(3, 12)
		p.Workers[1].Rack, p.Workers[2].Rack = "b", "b"
		for w := range p.Workers {
			p.Workers[w].Slots, p.Workers[w].Cores = 8, 8
		}
		p.Stages[0].Current, p.Stages[0].StateRows = strings.Fields(current), 1e6
		p.Stages[0].load(0.1)
		if result := mustPlace(t, p); len(tasksOn(result.Workers...)) != 2 || moved(p, result) != 2 {
			t.Errorf("%s became %v", current, result.Workers)
		}
	}
}
