package placement

import (
	"container/heap"
	"math/rand/v2"
	"slices"
)

// Messages arrive for runSeconds, and those of the first warmSeconds are not timed.
const warmSeconds, runSeconds = 0.1, 0.5

// message is a batch on its way to a task, or to the sink if its stage is none.
type message struct {
	born, bytes float64
	stage, task int
	from, to    int
	// step counts the wires that it has passed.
	step  int
	phase phase
}

const sink = -1

type phase int

const (
	travelling phase = iota
	arriving
	computed
	finished
)

type event struct {
	at float64
	*message
}

type agenda []event

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].at < a[j].at }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)        { *a = append(*a, e.(event)) }

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}

// traffic follows every message through the queues of wires, mailboxes and cores.
type traffic struct {
	*world
	layout layout
	agenda agenda
	now    float64
	// wireFree is when each wire has sent all that it has been given.
	wireFree []float64
	// mailboxes are by stage and task. A task is at work on the first message in its own.
	mailboxes [][][]*message
	// running counts the busy cores of each machine, and runnable holds what waits for one.
	running   []int
	runnable  [][]*message
	random    *rand.Rand
	latencies []float64
}

// latencies returns in rising order the times from the source to the sink, with Poisson arrivals at the world's rate.
func (w *world) latencies(l layout, random *rand.Rand) []float64 {
	t := &traffic{
		world: w, layout: l, random: random, wireFree: make([]float64, w.wires()),
		running: make([]int, len(w.machines)), runnable: make([][]*message, len(w.machines)),
	}
	for _, tasks := range l {
		t.mailboxes = append(t.mailboxes, make([][]*message, len(tasks)))
	}
	arrival := 0.0
	for turn := 0; arrival < runSeconds || len(t.latencies) == 0; turn++ {
		t.runUntil(arrival)
		t.now = arrival
		t.send(message{born: arrival, bytes: sourceBytes, task: turn % len(l[0]), from: l.lead()})
		arrival += random.ExpFloat64() / w.rate
	}
	for len(t.agenda) > 0 {
		t.runUntil(t.agenda[0].at)
	}
	slices.Sort(t.latencies)
	return t.latencies
}

func (t *traffic) runUntil(end float64) {
	for len(t.agenda) > 0 && t.agenda[0].at <= end {
		e := heap.Pop(&t.agenda).(event)
		t.now = e.at
		switch e.phase {
		case travelling:
			t.travel(e.message)
		case arriving:
			t.arrive(e.message)
		case computed:
			t.release(e.message)
		case finished:
			t.finish(e.message)
		}
	}
}

func (t *traffic) after(seconds float64, next phase, m *message) {
	m.phase = next
	heap.Push(&t.agenda, event{t.now + seconds, m})
}

func (t *traffic) send(m message) {
	if m.to = t.layout.lead(); m.stage != sink {
		m.to = t.layout[m.stage][m.task]
	}
	t.travel(&m)
}

func (t *traffic) travel(m *message) {
	wire, bytes, ok := t.wire(m.from, m.to, m.step)
	if !ok {
		t.after(t.latency(m.from, m.to), arriving, m)
		return
	}
	m.step++
	t.wireFree[wire] = max(t.wireFree[wire], t.now) + m.bytes/bytes
	t.after(t.wireFree[wire]-t.now, travelling, m)
}

func (t *traffic) arrive(m *message) {
	if m.stage == sink {
		if m.born >= warmSeconds {
			t.latencies = append(t.latencies, t.now-m.born)
		}
		return
	}
	mailbox := &t.mailboxes[m.stage][m.task]
	if *mailbox = append(*mailbox, m); len(*mailbox) == 1 {
		t.compute(m)
	}
}

func (t *traffic) compute(m *message) {
	if t.running[m.to] == t.machines[m.to].cores {
		t.runnable[m.to] = append(t.runnable[m.to], m)
		return
	}
	t.running[m.to]++
	seconds := t.stages[m.stage].computing
	if m.from != m.to {
		seconds += m.bytes * secondsPerReceivedByte
	}
	t.after(seconds/t.machines[m.to].speed, computed, m)
}

// release gives a message's core to the next, while its task waits for whatever it has to.
func (t *traffic) release(m *message) {
	t.running[m.to]--
	if queue := t.runnable[m.to]; len(queue) > 0 {
		t.runnable[m.to] = queue[1:]
		t.compute(queue[0])
	}
	t.after(t.stages[m.stage].waiting, finished, m)
}

func (t *traffic) finish(m *message) {
	stage, mailbox := &t.stages[m.stage], &t.mailboxes[m.stage][m.task]
	if *mailbox = (*mailbox)[1:]; len(*mailbox) > 0 {
		t.compute((*mailbox)[0])
	}
	if len(stage.to) == 0 {
		t.send(message{born: m.born, bytes: stage.bytes, stage: sink, from: m.to})
	}
	for _, next := range stage.to {
		t.send(message{born: m.born, bytes: stage.bytes, stage: next, task: t.random.IntN(t.stages[next].tasks), from: m.to})
	}
}
