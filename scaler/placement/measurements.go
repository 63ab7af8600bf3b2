package placement

import (
	"cmp"
	"math"
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// halfLife is in seconds. It is long, because a move is dear.
	halfLife = 5
	// A worker's speed is taken to be 1 until it has computed for more than trustSeconds.
	trustSeconds = 0.2
)

// Measurements is what one pipeline has lately been seen to do. Its zero value is ready, and knows nothing.
type Measurements struct {
	// The fields are sums that fade together; seconds is the time that they cover.
	seconds, cpu float64
	stages       map[string]*stageSums
}

type stageSums struct {
	seconds, bytes float64
	received       []float64
	on             map[string]effort
	// rows is the latest count.
	rows float64
}

// effort is so many records done in so many seconds.
type effort struct{ records, busy float64 }

// Observe takes in an observation of the pipeline under plan.
func (m *Measurements) Observe(plan pipeline.Plan, seen pipeline.Observation) {
	seconds := seen.Interval.Seconds()
	if seconds <= 0 {
		return
	}
	kept := math.Exp2(-seconds / halfLife)
	m.seconds, m.cpu = m.seconds*kept+seconds, m.cpu*kept+seen.CPU.Seconds()
	if !m.knows(seen.Stages) {
		m.adopt(seen.Stages)
	}
	for s, stage := range seen.Stages {
		sums := m.stages[stage.Name]
		if s < len(plan.Stages) && len(plan.Stages[s].Workers) == len(stage.Tasks) {
			sums.add(stage, plan.Stages[s].Workers, seconds, kept)
		}
	}
}

func (m *Measurements) knows(stages []pipeline.StageObservation) bool {
	return len(stages) == len(m.stages) &&
		!slices.ContainsFunc(stages, func(stage pipeline.StageObservation) bool { return m.stages[stage.Name] == nil })
}

// adopt keeps the sums of the stages that an edit has left.
func (m *Measurements) adopt(stages []pipeline.StageObservation) {
	earlier := m.stages
	m.stages = make(map[string]*stageSums, len(stages))
	for _, stage := range stages {
		m.stages[stage.Name] = cmp.Or(earlier[stage.Name], &stageSums{on: map[string]effort{}})
	}
}

func (s *stageSums) add(seen pipeline.StageObservation, workers []string, seconds, kept float64) {
	const forgotten = 1e-9
	s.seconds, s.bytes, s.rows = s.seconds*kept+seconds, s.bytes*kept, 0
	for name, done := range s.on {
		if s.on[name] = (effort{done.records * kept, done.busy * kept}); done.busy < forgotten {
			delete(s.on, name)
		}
	}
	for t, task := range seen.Tasks {
		done := s.on[workers[t]]
		s.on[workers[t]] = effort{done.records + float64(task.Records), done.busy + (task.Busy + task.Upkeep).Seconds()}
		s.bytes += float64(task.Bytes)
		s.rows += float64(task.StateRows)
	}
	if len(s.received) != len(seen.ReceivedBytes) {
		s.received = make([]float64, len(seen.ReceivedBytes))
	}
	for i, bytes := range seen.ReceivedBytes {
		s.received[i] = s.received[i]*kept + float64(bytes)
	}
}

// Problem describes how to get from the current plan, which may be empty, to the sizes of the wanted one.
// Workers with no Speed get the one measured. The caller adds any Pins, Costs and Outage.
func (m *Measurements) Problem(spec *pipeline.Spec, current, wanted pipeline.Plan, workers []Worker) Problem {
	problem := Problem{Workers: slices.Clone(workers), Spread: spec.Spread}
	problem.Slots = spec.Settings.Or(wanted.Settings).Or(current.Settings).Slots
	waiting := m.waiting()
	for s, shape := range spec.Stages {
		stage := Stage{Name: shape.Name, Tasks: wanted.Stages[s].Parallelism, Waiting: waiting[shape.Name]}
		if i := slices.IndexFunc(current.Stages, func(p pipeline.StagePlan) bool { return p.Name == shape.Name }); i >= 0 {
			stage.Current = current.Stages[i].Workers
		}
		for _, step := range shape.Steps {
			stage.Steps = append(stage.Steps, step.Name)
			_, reads := step.Operation.(*pipeline.Read)
			_, writes := step.Operation.(*pipeline.Write)
			stage.Reads, stage.Writes = stage.Reads || reads, stage.Writes || writes
		}
		for _, from := range shape.From {
			stage.Inputs = append(stage.Inputs, Edge{From: slices.Index(spec.Stages, from)})
		}
		if sums := m.stages[shape.Name]; sums != nil && sums.seconds > 0 {
			sums.describe(&stage)
		}
		problem.Stages = append(problem.Stages, stage)
	}
	m.separateSpeeds(&problem)
	return problem
}

func (s *stageSums) total() (total effort) {
	for _, name := range sortedKeys(s.on) {
		total = effort{total.records + s.on[name].records, total.busy + s.on[name].busy}
	}
	return total
}

func (s *stageSums) describe(stage *Stage) {
	total := s.total()
	stage.Rate, stage.StateRows, stage.Seconds = total.records/s.seconds, s.rows, unknownSeconds
	if total.records > 0 && total.busy > 0 {
		stage.Seconds = total.busy / total.records
	}
	// What a stage writes is not measured, so it is taken to be what it is given.
	if stage.Reads || stage.Writes {
		stage.LeadBytes = s.bytes / s.seconds
	}
	for i := range min(len(stage.Inputs), len(s.received)) {
		stage.Inputs[i].Bytes = s.received[i] / s.seconds
	}
}

// Cores returns how many cores the pipeline keeps busy on each worker, which is Worker.Busy to the other pipelines.
func (m *Measurements) Cores() map[string]float64 {
	cores := make(map[string]float64)
	waiting := m.waiting()
	for _, stage := range sortedKeys(m.stages) {
		for name, done := range m.stages[stage].on {
			cores[name] += (1 - waiting[stage]) * done.busy / m.stages[stage].seconds
		}
	}
	return cores
}
