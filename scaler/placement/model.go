package placement

import (
	"maps"
	"slices"

	"github.com/tsalps/tsalps/scaler/recovery"
)

// What is assumed of the engine and the network. Times are in seconds.
const (
	// A message holds at most messageSeconds of a task's work, and at most messageBytes.
	messageSeconds = 5e-3
	messageBytes   = 128 << 10
	// Leaving a worker, then its rack, then its zone, each adds a delay and a time for every byte.
	workerHop, workerByte = 100e-6, 1e-9
	rackHop, rackByte     = 200e-6, 2e-9
	zoneHop, zoneByte     = 700e-6, 2e-9
	// Until it is measured, a task is taken to keep unknownLoad of a core busy, with records of unknownSeconds.
	unknownLoad    = 0.5
	unknownSeconds = 1e-6
)

// The rates at which other things are traded for a pipeline's latency.
const (
	// Using twice the fewest workers is as bad as rentShare more latency.
	rentShare = 0.1
	// Measurements may be wrong by doubt, so a move must gain more than such an error would show.
	doubt = 0.1
	// Moving state must pay for itself within paybackSeconds.
	paybackSeconds = 600
	// After a shrink, each worker that is freed is worth savingSeconds more, so that only a real want of processor keeps one.
	savingSeconds = 0.01
	// Where the user asks for spread, a task beyond its worker's even part costs crowdSeconds: more than all but an overload.
	crowdSeconds = 0.1
)

// model is a problem with all its defaults and overrides applied, and its costs
// in one unit: seconds of a record's way through the pipeline.
type model struct {
	*cluster
	stages []role
	tasks  int
	// pairs lists for each worker those to which the cost file gives its delay.
	pairs [][]pair
	// rent is the cost of using each domain at all.
	rent [levels][]float64
	// saving is the worth of a worker that a shrink frees. It is 0 if the user sees none.
	saving float64
	// restore is the time that the task with most state takes to restore it.
	pace    recovery.Pace
	restore float64
}

// role is what the tasks of a stage have in common.
type role struct {
	*Stage
	// limit is the most tasks that a rack or zone should hold, and evenPart the most that a worker should.
	limit, evenPart int
	links           []link
	// toLead is the exchange of one task with the lead.
	toLead link
	// on gives what one task asks of each worker.
	on []demand
	// latency is the time in the stage on usual workers, and move the cost of moving one task.
	latency, move float64
}

// link is the exchange between one task and one task of another stage.
type link struct {
	stage int
	// share is the part of the records that takes this way, and hop its cost for leaving a domain of each level.
	share float64
	hop   [levels]float64
}

// pair corrects the delay to another worker by so many seconds.
type pair struct {
	worker int
	extra  float64
}

func hops(bytes float64) [levels]float64 {
	return [levels]float64{workerHop + bytes*workerByte, rackHop + bytes*rackByte, zoneHop + bytes*zoneByte}
}

// newLink makes one of ways equal links, which carry the share of records and the bytes a second between them.
func newLink(stage, ways int, share, bytes float64) link {
	l := link{stage: stage, share: share / float64(ways), hop: hops(min(bytes/float64(ways)*messageSeconds, messageBytes))}
	for level := range l.hop {
		l.hop[level] *= l.share
	}
	return l
}

func newModel(problem Problem) *model {
	m := &model{cluster: newCluster(problem.Workers, problem.Costs), pace: problem.Outage.OrUsual()}
	var latency, rows float64
	for _, stage := range problem.Stages {
		rows = max(rows, stage.StateRows/float64(stage.Tasks))
	}
	m.restore = rows * m.pace.Row
	for s := range problem.Stages {
		m.stages = append(m.stages, m.newRole(&problem.Stages[s], problem.Costs))
		if m.connect(s); problem.Spread && len(m.hosts) > 0 {
			m.stages[s].evenPart = (m.stages[s].Tasks + len(m.hosts) - 1) / len(m.hosts)
		}
		m.tasks += m.stages[s].Tasks
		latency += m.stages[s].latency
	}
	if !problem.Spread {
		m.saving = savingSeconds * problem.Costs.packingWeight()
	}
	m.findPairs(problem.Costs)
	m.setRents(latency * rentShare * problem.Costs.packingWeight())
	return m
}

func (m *model) newRole(stage *Stage, costs Costs) role {
	r := role{Stage: stage, limit: (stage.Tasks + 1) / 2, evenPart: stage.Tasks, on: make([]demand, len(m.hosts))}
	seconds := costs.seconds(stage, "")
	on := func(h *host) demand {
		return newDemand(stage, taskRate(stage, seconds), costs.secondsOn(stage, h, seconds), m.pace.Row/h.Speed)
	}
	for w := range m.hosts {
		r.on[w] = on(&m.hosts[w])
	}
	tasks := float64(stage.Tasks)
	usual, faster := on(&host{Worker: Worker{Speed: 1}}), on(&host{Worker: Worker{Speed: 1 + doubt}})
	r.latency = tasks*usual.latency() + workerHop
	r.move = m.alone(&usual) - m.alone(&faster) + doubt*r.latency/tasks + usual.restore/paybackSeconds
	if stage.Reads || stage.Writes {
		r.toLead = newLink(0, stage.Tasks, 1, stage.LeadBytes)
	}
	return r
}

// connect links a stage with its inputs, which count by their bytes.
func (m *model) connect(s int) {
	to := &m.stages[s]
	var total float64
	for _, edge := range to.Inputs {
		total += edge.Bytes + 1
	}
	for _, edge := range to.Inputs {
		from := &m.stages[edge.From]
		l := newLink(edge.From, from.Tasks*to.Tasks, (edge.Bytes+1)/total, edge.Bytes)
		to.links = append(to.links, l)
		l.stage = s
		from.links = append(from.links, l)
	}
}

func (m *model) findPairs(costs Costs) {
	m.pairs = make([][]pair, len(m.hosts))
	for _, names := range slices.SortedFunc(maps.Keys(costs.links), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if v, w := m.find(names[0]), m.find(names[1]); v != nowhere && w != nowhere {
			extra := costs.links[names] - m.crossing(link{share: 1, hop: hops(0)}, v, w)
			m.pairs[v] = append(m.pairs[v], pair{w, extra})
			m.pairs[w] = append(m.pairs[w], pair{v, extra})
		}
	}
}

// crossing is the cost of l between two workers, before any pair's correction.
func (m *model) crossing(l link, v, w int) float64 {
	if v == w {
		return 0
	}
	cost := l.share * (m.hosts[v].delay + m.hosts[w].delay)
	for level, hop := range l.hop {
		if m.hosts[v].in[level] != m.hosts[w].in[level] {
			cost += hop
		}
	}
	return cost
}

// setRents charges each domain for the failures that it lets in, and each otherwise idle worker for being kept.
// Both count against the fewest domains that could hold the job, so they weigh the same in jobs of any size.
func (m *model) setRents(keeping float64) {
	for level, hazard := range [levels]float64{workerHazard, rackHazard, zoneHazard} {
		fewest := max(float64(m.tasks)*float64(len(m.domains[level]))/float64(max(m.slots, 1)), 1)
		m.rent[level] = make([]float64, len(m.domains[level]))
		for d, seconds := range m.roughRecoveries(level) {
			m.rent[level][d] = hazard * seconds / fewest
			if level == atWorker && m.hosts[d].Taken == 0 {
				m.rent[level][d] += keeping / fewest
			}
		}
	}
}
