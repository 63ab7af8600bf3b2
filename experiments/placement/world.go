// Package placement compares Nirvana with other ways to place tasks, on a simulated
// cluster of mixed machines whose racks fail. The simulator shares no code or cost
// with any placer: it has its own queues, links and recovery.
package placement

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tsalps/tsalps/pipeline"
)

// The network, in seconds and in bytes a second.
const (
	portBytes, uplinkBytes       = 10e9 / 8, 40e9 / 8
	rackLatency, zoneLatency     = 50e-6, 250e-6
	betweenZonesLatency          = 1e-3
	nearestPort, furthestPort    = 20e-6, 200e-6
	secondsPerReceivedByte       = 2e-9
	mostInRack, zones, leastRack = 20, 3, 6
)

const (
	// usualLoad is how busy a task is on a usual machine, which leaves the slowest 70% busy.
	usualLoad = 0.35
	// rowsPerTask is the state of a keyed task.
	rowsPerTask = 50_000
	// speedError is how far off the speeds that the placers are told may be.
	speedError = 0.1
)

// Scenario is a kind of cluster with a pipeline to place on it.
type Scenario struct {
	Shape   Shape
	Workers int
	// Fill is the part of the free slots that the pipeline takes, as far as the limit on a stage's tasks allows.
	Fill float64
	// Uniform makes all machines the same.
	Uniform bool
}

// Shape is the form of a pipeline.
type Shape string

// The shapes.
const (
	WordCount Shape = "word-count"
	Chain     Shape = "chain"
	Diamond   Shape = "diamond"
	Lookup    Shape = "lookup"
)

// Shapes lists them all.
func Shapes() []Shape { return []Shape{WordCount, Chain, Diamond, Lookup} }

// stage handles messages, which are batches of records, and sends one to each stage that reads it.
type stage struct {
	from []int
	// A message takes so many seconds of computing on a usual machine and so many of waiting, and leaves with so many bytes.
	computing, waiting, bytes float64
	keyed                     bool
	// flow is its messages for each that the source has.
	flow  float64
	to    []int
	tasks int
}

// sourceBytes is the size of the messages that the lead reads.
const sourceBytes = 16e3

func (s Shape) stages() []stage {
	const ms = 1e-3
	switch s {
	case WordCount:
		return []stage{{computing: 2 * ms, bytes: 64e3}, {from: []int{0}, computing: 3 * ms, bytes: 1e3, keyed: true}}
	case Chain:
		return []stage{
			{computing: 1 * ms, bytes: 16e3},
			{from: []int{0}, computing: 2 * ms, bytes: 16e3},
			{from: []int{1}, computing: 3 * ms, bytes: 8e3, keyed: true},
			{from: []int{2}, computing: 1 * ms, bytes: 8e3},
			{from: []int{3}, computing: 2 * ms, bytes: 1e3, keyed: true},
		}
	case Diamond:
		return []stage{
			{computing: 2 * ms, bytes: 32e3},
			{from: []int{0}, computing: 4 * ms, bytes: 8e3},
			{from: []int{0}, computing: 1 * ms, bytes: 32e3},
			{from: []int{1, 2}, computing: 1.5 * ms, bytes: 1e3, keyed: true},
		}
	default:
		return []stage{
			{computing: 1.5 * ms, bytes: 16e3},
			{from: []int{0}, waiting: 4 * ms, bytes: 32e3},
			{from: []int{1}, computing: 2 * ms, bytes: 1e3, keyed: true},
		}
	}
}

// machine is a worker. Its slots and cores are those that other pipelines leave.
type machine struct {
	name                string
	zone, rack          int
	slots, taken, cores int
	// speed is the truth, and believed what the placers are told.
	speed, believed float64
	latency         float64
}

// world is one draw of a scenario.
type world struct {
	machines []machine
	racks    int
	stages   []stage
	// rate is the source's, in messages a second.
	rate float64
}

// layout gives the machine of each task of each stage.
type layout [][]int

func (l layout) lead() int { return l[0][0] }

func newWorld(scenario Scenario, random *rand.Rand) *world {
	w := &world{racks: max(scenario.Workers/mostInRack, leastRack), stages: scenario.Shape.stages()}
	slots := 0
	for i := range scenario.Workers {
		m := machine{name: fmt.Sprintf("w%04d", i), rack: i % w.racks, speed: 1, cores: 4}
		if !scenario.Uniform {
			m.speed, m.cores = []float64{0.5, 1, 2}[random.IntN(3)], []int{4, 8}[random.IntN(2)]
		}
		// Another pipeline has a core of one machine in three.
		if random.IntN(3) == 0 {
			m.taken, m.cores = 1, m.cores-1
		}
		m.zone, m.slots = m.rack%zones, m.cores
		m.believed = m.speed * (1 + speedError*(2*random.Float64()-1))
		m.latency = nearestPort + (furthestPort-nearestPort)*random.Float64()
		w.machines, slots = append(w.machines, m), slots+m.slots
	}
	w.size(scenario.Fill * float64(slots))
	return w
}

// size sets the rate that keeps about so many tasks at the usual load, and gives each stage its part of them.
func (w *world) size(tasks float64) {
	var total, largest float64
	for s := range w.stages {
		stage := &w.stages[s]
		if s == 0 {
			stage.flow = 1
		}
		for _, from := range stage.from {
			stage.flow += w.stages[from].flow
			w.stages[from].to = append(w.stages[from].to, s)
		}
		total, largest = total+stage.work(), max(largest, stage.work())
	}
	w.rate = usualLoad * min(tasks/total, pipeline.MaxParallelism/largest)
	for s := range w.stages {
		w.stages[s].tasks = min(int(math.Ceil(w.rate*w.stages[s].work()/usualLoad)), pipeline.MaxParallelism)
	}
}

// work is the seconds that it spends for each message of the source.
func (s *stage) work() float64 { return s.flow * (s.computing + s.waiting) }

func (s *stage) rows() float64 {
	if s.keyed {
		return rowsPerTask
	}
	return 0
}

// without returns the world after the loss of a rack, whose machines keep their numbers and lose their slots.
func (w *world) without(rack int) *world {
	after := *w
	after.machines = append([]machine(nil), w.machines...)
	for i := range after.machines {
		if after.machines[i].rack == rack {
			after.machines[i].slots = 0
		}
	}
	return &after
}

// latency is the time on the wire between two machines.
func (w *world) latency(from, to int) float64 {
	a, b := &w.machines[from], &w.machines[to]
	switch {
	case from == to:
		return 0
	case a.rack == b.rack:
		return a.latency + b.latency + rackLatency
	case a.zone == b.zone:
		return a.latency + b.latency + zoneLatency
	default:
		return a.latency + b.latency + betweenZonesLatency
	}
}

// wires is the number of links that can queue: one each way for every machine's port and every rack's uplink.
func (w *world) wires() int { return 2 * (len(w.machines) + w.racks) }

// wire returns the link that is a given step of the way between two machines, and its bytes a second, or false past the last.
func (w *world) wire(from, to, step int) (wire int, bytes float64, ok bool) {
	a, b, uplinks := w.machines[from].rack, w.machines[to].rack, 2*len(w.machines)
	switch {
	case from == to:
	case step == 0:
		return 2 * from, portBytes, true
	case step == 1 && a == b, step == 3 && a != b:
		return 2*to + 1, portBytes, true
	case step == 1:
		return uplinks + 2*a, uplinkBytes, true
	case step == 2 && a != b:
		return uplinks + 2*b + 1, uplinkBytes, true
	}
	return 0, 0, false
}

func (w *world) emptyLayout() layout {
	l := make(layout, len(w.stages))
	for s, stage := range w.stages {
		l[s] = make([]int, stage.tasks)
	}
	return l
}
