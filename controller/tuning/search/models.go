package search

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/tsalps/tsalps/controller/tuning/trial"
	"github.com/tsalps/tsalps/pipeline"
)

const (
	// fullest is the share of its throughput beyond which a configuration counts as not keeping up.
	fullest = 0.98
	// Latencies are cut off at these multiples of the goal. How far they are beyond says nothing of where it is crossed.
	quickest, slowest = 0.1, 2.0
)

// models predict what any configuration gives and costs at one rate.
type models struct {
	space *Space
	goals pipeline.Goals
	rate  float64

	// work matches the stages. See priors.go for what each of these predicts.
	work                             []*process
	slack, latency, recovery, memory *process
	// stateBytes is the state at the rate.
	stateBytes float64
	// outage is the seconds from a failure until records flow again.
	outage float64
	// A worker takes process bytes, and overhead for each byte of state that it holds.
	process, overhead float64
}

// newModels needs at least one result. They may be of any rate.
func newModels(space *Space, goals pipeline.Goals, rate float64, results []result) *models {
	m := &models{space: space, goals: goals, rate: rate}
	stateAt, shapes := fitState(rate, results), make([]shape, len(results))
	m.stateBytes = stateAt(rate)
	for i, r := range results {
		shapes[i] = m.shapeAt(r.Configuration, r.Rate, stateAt(r.Rate))
		shapes[i].features[queueing] = queueingAt(r.use())
	}
	m.fitThroughput(results, shapes)
	m.fitLatency(results, shapes)
	m.fitRecovery(results, shapes)
	m.fitMemory(results, shapes)
	return m
}

// fitState returns the bytes of state by rate. A trial that saw none was too short, unless all did.
func fitState(level float64, results []result) func(rate float64) float64 {
	at := func(rate float64) features { return features{load: math.Log(rate / level)} }
	var samples []sample
	for _, r := range results {
		if r.Outcome.State > 0 {
			samples = append(samples, sample{at(r.Rate), math.Log(float64(r.Outcome.State))})
		}
	}
	state := fit(statePrior(), samples)
	return func(rate float64) float64 { return math.Exp(state.expect(new(at(rate)))) }
}

func (m *models) fitThroughput(results []result, shapes []shape) {
	for stage := range m.space.Stages {
		work := make([]sample, len(results))
		for i, r := range results {
			work[i] = sample{shapes[i].ofStage(stage), math.Log(r.Outcome.Work[stage] * float64(r.Configuration.Tasks[stage]))}
		}
		m.work = append(m.work, fit(workPrior(m.space.Keyed[stage]), work))
	}
	slack := make([]sample, len(results))
	for i, r := range results {
		slack[i] = sample{shapes[i].features, math.Log(r.Outcome.Throughput * slices.Max(r.Outcome.Work))}
	}
	m.slack = fit(slackPrior(), slack)
}

// fitLatency leaves out the trials that did not keep up, whose latency only tells how long they ran.
func (m *models) fitLatency(results []result, shapes []shape) {
	var latency []sample
	for i, r := range results {
		if r.use() < fullest {
			latency = append(latency, m.latencySample(&shapes[i], r.Outcome.Latency))
		}
	}
	m.latency = fit(latencyPrior(), latency)
}

// fitReal returns a model of the latency that knows the real pipeline's too.
func (m *models) fitReal(latencySamples []latencySample) *process {
	latency := slices.Clone(m.latency.samples)
	for _, seen := range latencySamples {
		latency = append(latency, m.latencySample(new(m.realShape(seen.Configuration, seen.Rate, seen.State)), seen.Latency))
	}
	return fit(latencyPrior(), latency)
}

func (m *models) latencySample(s *shape, latency time.Duration) sample {
	return sample{s.features, math.Log(min(max(latency.Seconds()/m.goals.Latency.Seconds(), quickest), slowest))}
}

func (m *models) fitRecovery(results []result, shapes []shape) {
	excess := func(outage float64, i int) float64 {
		r := &results[i]
		if r.use() >= fullest {
			return 0
		}
		excess := math.Log(r.Outcome.Recovery.Seconds() / recoverySeconds(outage, shapes[i].checkpoint, r.use()))
		if !r.Outcome.Recovered {
			return max(excess, 0) // It would have taken longer than it was given.
		}
		return excess
	}
	goal := m.goals.Recovery.Seconds()
	m.outage = leastSquares(floats.LogSpan(make([]float64, 48), goal/500, 2*goal), len(results), excess)
	var recovery []sample
	for i, r := range results {
		if value := excess(m.outage, i); r.use() < fullest && (r.Outcome.Recovered || value > 0) {
			recovery = append(recovery, sample{shapes[i].features, value})
		}
	}
	m.recovery = fit(recoveryPrior(), recovery)
}

// recoverySeconds is Chiron's formula, for a failure just before a checkpoint.
func recoverySeconds(outage, checkpoint, use float64) float64 {
	return (outage + checkpoint*use) / (1 - use)
}

func (m *models) fitMemory(results []result, shapes []shape) {
	excess := func(i int) float64 { return math.Log(float64(results[i].Outcome.Memory) / m.plainMemory(&shapes[i])) }
	// Where trials cannot tell the process from the state, one more residual leans towards the usual.
	const leaning = 0.03
	processes, least := floats.LogSpan(make([]float64, 40), 4<<20, 8<<30), math.Inf(1)
	var best [2]float64
	for _, m.overhead = range []float64{1, 1.25, 1.6, 2, 3} {
		for _, m.process = range processes {
			loss := leaning * leaning * (math.Abs(math.Log(m.process/trial.WorkerBytes)) + 4*math.Log(m.overhead))
			for i := range results {
				loss += math.Pow(excess(i), 2)
			}
			if loss < least {
				least, best = loss, [2]float64{m.process, m.overhead}
			}
		}
	}
	m.process, m.overhead = best[0], best[1]
	memory := make([]sample, len(results))
	for i := range results {
		memory[i] = sample{shapes[i].features, excess(i)}
	}
	m.memory = fit(memoryPrior(), memory)
}

func (m *models) plainMemory(s *shape) float64 { return s.workers*m.process + s.held*m.overhead }

// leastSquares returns the first of the values whose n residuals have the least sum of squares.
func leastSquares(values []float64, n int, residual func(value float64, i int) float64) float64 {
	losses := make([]float64, len(values))
	for v, value := range values {
		for i := range n {
			losses[v] += math.Pow(residual(value, i), 2)
		}
	}
	return values[floats.MinIdx(losses)]
}
