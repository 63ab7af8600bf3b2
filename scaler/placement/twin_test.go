package placement

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// randomProblem has up to so many workers, with enough slots, and uses every feature now and then.
func randomProblem(seed uint64, workers int) Problem {
	random := rand.New(rand.NewPCG(seed, 1))
	sometimes := func(value float64) float64 { return float64(random.IntN(2)) * value * random.Float64() }
	anyWorker := func() string { return fmt.Sprint("w", random.IntN(workers+1)) }
	p := Problem{Costs: Costs{links: map[[2]string]float64{}}}
	slots, zones := 0, 1+random.IntN(3)
	for w := range 1 + random.IntN(workers) {
		worker := Worker{
			Name: fmt.Sprint("w", w), Zone: fmt.Sprint(random.IntN(zones)), Rack: []string{"", "a", "b"}[random.IntN(3)],
			Slots: 1 + random.IntN(4), Taken: random.IntN(2), Cores: random.IntN(5), Busy: sometimes(2),
			Speed: []float64{0, 0.5, 1, 2}[random.IntN(4)], Delay: duration(sometimes(1e-3)), Draining: w > 0 && random.IntN(8) == 0,
		}
		if p.Workers = append(p.Workers, worker); !worker.Draining {
			slots += worker.Slots
		}
	}
	for s := 0; s < 4 && slots > 0; s++ {
		stage := Stage{
			Name: fmt.Sprint("s", s), Tasks: 1 + random.IntN(min(slots, workers)), Rate: sometimes(1e5), Seconds: sometimes(1e-4),
			Waiting: sometimes(1), StateRows: sometimes(1e7), Reads: s == 0, Writes: random.IntN(2) == 0, LeadBytes: sometimes(1e8),
		}
		for from := range s {
			if from == s-1 || random.IntN(3) == 0 {
				stage.Inputs = append(stage.Inputs, Edge{From: from, Bytes: sometimes(1e8)})
			}
		}
		for range int(sometimes(float64(2 * stage.Tasks))) {
			stage.Current = append(stage.Current, anyWorker())
		}
		if random.IntN(5) == 0 {
			p.Pins = append(p.Pins, Pin{Stage: stage.Name, Task: random.IntN(stage.Tasks + 1), Worker: anyWorker()})
		}
		if a, b := anyWorker(), anyWorker(); a < b {
			p.Costs.links[[2]string{a, b}] = 5e-3 * random.Float64()
		}
		p.Stages, slots = append(p.Stages, stage), slots-stage.Tasks
	}
	return p
}

func openGame(p Problem) *game {
	m := newModel(p)
	players := m.cast(p.Pins)
	return m.open(players, m.leads(players)[0])
}

// naivePotential adds up every task, every pair of tasks and every domain, with nothing remembered.
func naivePotential(g *game, players []player) (sum price) {
	between := func(l link, v, w int) float64 {
		if i := slices.IndexFunc(g.pairs[v], func(p pair) bool { return p.worker == w }); i >= 0 {
			return g.crossing(l, v, w) + l.share*g.pairs[v][i].extra
		}
		return g.crossing(l, v, w)
	}
	present := make([]demand, len(g.hosts))
	for _, p := range players {
		stage := &g.stages[p.stage]
		present[p.worker].add(&stage.on[p.worker], 1)
		sum.seconds += g.alone(&stage.on[p.worker]) + between(stage.toLead, p.worker, g.lead)
		if p.worker != p.home {
			sum.seconds += stage.move
		}
		for _, l := range stage.links {
			for _, q := range players {
				if q.stage == l.stage {
					sum.seconds += between(l, p.worker, q.worker) / 2
				}
			}
		}
	}
	for w := range g.hosts {
		if sum.seconds += g.together(&g.hosts[w], present[w]); present[w].share > 0 {
			sum.seconds += g.refund[w]
		}
	}
	for level, rents := range g.rent {
		for d, rent := range rents {
			if slices.ContainsFunc(players, func(p player) bool { return g.hosts[p.worker].in[level] == d }) {
				sum.seconds += rent
			}
		}
	}
	sum.excess = naiveExcess(g, players)
	return sum
}

func naiveExcess(g *game, players []player) (excess int) {
	counts := make(map[[3]int]int)
	for _, p := range players {
		for _, level := range []int{atRack, atZone} {
			key := [3]int{level, g.hosts[p.worker].in[level], p.stage}
			if counts[key]++; 2*counts[key] > g.stages[p.stage].Tasks+1 {
				excess++
			}
		}
	}
	return excess
}

func TestPotentialFallsWithEveryMove(t *testing.T) {
	moves := 0
	for seed := range uint64(400) {
		g := openGame(randomProblem(seed, 10))
		turns := []func() bool{g.makeRoom}
		for _, d := range slices.Concat(g.domains[atWorker], g.domains[atRack]) {
			turns = append(turns, func() bool { return g.vacate(d.hosts) })
		}
		for player := range g.players {
			turns = append(turns, func() bool { return g.respond(player) })
		}
		for _, turn := range slices.Repeat(turns, 2) {
			before, believed := naivePotential(g, g.players), g.potential
			moved := turn()
			change, believedChange := naivePotential(g, g.players).minus(before), g.potential.minus(believed)
			if moved != change.below(price{}) || !moved && change != (price{}) {
				t.Fatalf("seed %d: moved is %v and the potential changed by %v", seed, moved, change)
			}
			if gap := change.minus(believedChange); gap.excess != 0 || math.Abs(gap.seconds) > 1e-9 {
				t.Fatalf("seed %d: the potential changed by %v, but the players gained %v", seed, change, believedChange)
			}
			if moved {
				moves++
			}
		}
	}
	if moves < 200 {
		t.Errorf("only %d moves were tried", moves)
	}
}

func TestNoSingleMoveHelpsAtTheEnd(t *testing.T) {
	for seed := range uint64(400) {
		g := openGame(randomProblem(seed, 10))
		g.play()
		end := naivePotential(g, g.players).minus(price{seconds: 1e-8})
		for i, p := range g.players {
			for w := range g.hosts {
				players := slices.Clone(g.players)
				players[i].worker = w
				if !p.fixed && len(g.guests[w]) < g.hosts[w].Slots && naivePotential(g, players).below(end) {
					t.Fatalf("seed %d: task %d gains on worker %d", seed, i, w)
				}
			}
		}
	}
}

// leastExcess tries every placement of the players from the one given on, that keeps the fixed ones where they are.
func leastExcess(g *game, players []player, used []int, next, from int) int {
	if next == len(players) {
		return naiveExcess(g, players)
	}
	if players[next].fixed {
		return leastExcess(g, players, used, next+1, 0)
	}
	if next > 0 && players[next-1].stage != players[next].stage {
		from = 0
	}
	least := math.MaxInt
	for w := from; w < len(used); w++ {
		if used[w] < g.hosts[w].Slots {
			used[w]++
			players[next].worker = w
			least = min(least, leastExcess(g, players, used, next+1, w))
			used[w]--
		}
	}
	return least
}

func TestSpreadIsTheBestThatCapacityAllows(t *testing.T) {
	for seed := range uint64(600) {
		g := openGame(randomProblem(seed, 5))
		g.play()
		if g.potential.excess == 0 {
			continue
		}
		used := make([]int, len(g.hosts))
		for _, p := range g.players {
			if p.fixed {
				used[p.worker]++
			}
		}
		if got, want := naiveExcess(g, g.players), leastExcess(g, slices.Clone(g.players), used, 0, 0); got != want {
			t.Errorf("seed %d: %d tasks are beyond a limit, and %d is possible", seed, got, want)
		}
	}
}

func (p Pin) names(stage Stage) bool { return stage.Name == p.Stage && p.Task < stage.Tasks }

// feasiblePins returns the pins that must hold: the latest for each task that exists, while the worker has slots.
func feasiblePins(p Problem) (pins []Pin) {
	slots := map[string]int{}
	for _, worker := range p.Workers {
		if !worker.Draining {
			slots[worker.Name] = worker.Slots
		}
	}
	for _, pin := range slices.Backward(p.Pins) {
		overridden := slices.ContainsFunc(pins, func(later Pin) bool { return later.Stage == pin.Stage && later.Task == pin.Task })
		if slices.ContainsFunc(p.Stages, pin.names) && slots[pin.Worker] > 0 && !overridden {
			slots[pin.Worker]--
			pins = append(pins, pin)
		}
	}
	return pins
}

func TestResultsKeepToSlotsAndPinsAndThenStay(t *testing.T) {
	for seed := range uint64(600) {
		p := randomProblem(seed, 10)
		result := mustPlace(t, p)
		tasks, total := tasksOn(result.Workers...), 0
		for _, worker := range p.Workers {
			if total += tasks[worker.Name]; tasks[worker.Name] > worker.Slots || worker.Draining && tasks[worker.Name] > 0 {
				t.Fatalf("seed %d: %+v has %d tasks", seed, worker, tasks[worker.Name])
			}
		}
		for _, stage := range p.Stages {
			total -= stage.Tasks
		}
		for _, pin := range feasiblePins(p) {
			if s := slices.IndexFunc(p.Stages, pin.names); result.Workers[s][pin.Task] != pin.Worker {
				t.Fatalf("seed %d: %+v is not kept", seed, pin)
			}
		}
		if total != 0 {
			t.Fatalf("seed %d: %d tasks are on no living worker", seed, -total)
		}
		slices.Reverse(p.Workers)
		if again := mustPlace(t, p); !slices.EqualFunc(again.Workers, result.Workers, slices.Equal) {
			t.Fatalf("seed %d: the order of the workers matters", seed)
		}
		// Shrinking puts off the moves that would take another worker.
		shrank := slices.ContainsFunc(p.Stages, func(s Stage) bool { return s.Tasks < len(s.Current) })
		p = adopt(p, result)
		if tasks := moved(p, mustPlace(t, p)); tasks > 0 && !shrank {
			t.Errorf("seed %d: %d tasks move though nothing has changed", seed, tasks)
		}
	}
}

func largeProblem(racks bool) (p Problem) {
	random := rand.New(rand.NewPCG(1, 1))
	for w := range 1000 {
		worker := Worker{
			Name: fmt.Sprint("w", w), Slots: 16, Cores: 8 << random.IntN(2), Speed: 0.5 + 1.5*random.Float64(),
			Delay: time.Duration(random.IntN(200_000)),
		}
		if racks {
			worker.Zone, worker.Rack = fmt.Sprint(w%50%3), fmt.Sprint(w%50)
		}
		p.Workers = append(p.Workers, worker)
	}
	for s := range 40 {
		stage := Stage{Name: fmt.Sprint(s), Tasks: 250, Rate: 1e7, Seconds: 1e-5 * random.Float64(), StateRows: 1e6, Reads: s == 0}
		if s > 0 {
			stage.Inputs = []Edge{{From: s - 1, Bytes: 1e9 * random.Float64()}}
		}
		p.Stages = append(p.Stages, stage)
	}
	return p
}

func BenchmarkPlace10000TasksOn1000Workers(b *testing.B) {
	racked := largeProblem(true)
	failed := adopt(racked, mustPlace(b, racked))
	failed.Workers = slices.DeleteFunc(slices.Clone(failed.Workers), func(w Worker) bool { return w.Rack == "7" })
	for name, p := range map[string]Problem{"racks": racked, "no racks": largeProblem(false), "rack lost": failed} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mustPlace(b, p)
			}
		})
	}
}
