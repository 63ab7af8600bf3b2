package audit

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/controller/flink"
	"github.com/tsalps/tsalps/controller/flink/rest"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// Verdict is how a job's size suits its load.
type Verdict string

// The verdicts.
const (
	Behind     Verdict = "falling behind"
	Tight      Verdict = "tight"
	Oversized  Verdict = "oversized"
	Unmeasured Verdict = "not measured"
	WellSized  Verdict = "well sized"
	Idle       Verdict = "idle"
)

// rank is lower for a verdict that needs attention sooner.
func (v Verdict) rank() int {
	return slices.Index([]Verdict{Behind, Tight, Oversized, Unmeasured, WellSized, Idle}, v)
}

// Job is the audit of one job. Where it was not measured, it is advised to stay as it is.
type Job struct {
	ID      string     `json:"id"`
	Name    string     `json:"name"`
	State   rest.State `json:"state"`
	Verdict Verdict    `json:"verdict"`
	// Seconds is how long it was measured for.
	Seconds float64 `json:"measured_seconds"`
	// Bottleneck names the vertex that is nearest to its capacity, or furthest past it.
	Bottleneck string `json:"bottleneck,omitempty"`
	// Slots counts the widest vertex of each slot sharing group, and TaskManagers is how many would hold those alone.
	Slots        Sizing   `json:"slots"`
	TaskManagers Sizing   `json:"task_managers"`
	Vertices     []Vertex `json:"vertices"`
	// Findings are sentences about the load and the sizes.
	Findings []string `json:"findings"`
	// Checkpoints is nil, and Obstacles says nothing, if Flink did not describe the job.
	Checkpoints *Checkpoints    `json:"checkpoints"`
	Obstacles   []rest.Obstacle `json:"obstacles"`
	Manageable  bool            `json:"manageable"`
	// Recovery is that from the loss of a TaskManager, at the present sizes. It is nil unless checkpoints and arrivals are known.
	Recovery *scaler.Recovery `json:"recovery"`
}

// Vertex is the audit of a chain of operators.
type Vertex struct {
	ID string `json:"id"`
	// Name is the one that pipeline files and commands use, and Title the one that Flink shows.
	Name           string `json:"name"`
	Title          string `json:"title"`
	Parallelism    int    `json:"parallelism"`
	MaxParallelism int    `json:"max_parallelism"`
	// Measurement is nil if there is none.
	*Measurement
}

// Measurement is what a vertex did, and what follows from that.
type Measurement struct {
	// Advised is the fewest subtasks that keep up. Guess says that its input is held back by an amount that is not told.
	Advised int  `json:"advised"`
	Guess   bool `json:"guess"`
	// Offered and Taken are records a second.
	Offered float64 `json:"offered_per_second"`
	Taken   float64 `json:"taken_per_second"`
	// Load is the share of its time that the busiest subtask needs for what is offered, and Backpressure that of all in waiting.
	Load         float64 `json:"load"`
	Backpressure float64 `json:"backpressure"`
	// Untimed is for a legacy SourceFunction, whose Load is not known, and which is advised to stay as it is.
	Untimed bool `json:"untimed"`
	// Skew is the records of the subtask with most, over the mean. It is 0 if there were none.
	Skew float64 `json:"skew"`
	// HotKeyShare is the part of the records that one key would need to have to explain the skew.
	HotKeyShare float64 `json:"hot_key_share"`
	// Backlog is nil but for a source that tells it.
	Backlog *int64 `json:"backlog"`
	// Limit is what keeps even the advised size from keeping up, if anything does.
	Limit    scaler.Limit `json:"limit,omitempty"`
	Subtasks []Subtask    `json:"subtasks"`
}

// Subtask is one of a vertex's, in their order.
type Subtask struct {
	Records int64   `json:"records"`
	Busy    float64 `json:"busy"`
}

func (w *watched) judge(recovery time.Duration) Job {
	seen := w.facts.Job
	goals := pipeline.Goals{Latency: time.Minute, Recovery: recovery} // The sizes are for keeping up, so any latency will do.
	spec, plan := flink.Describe(&pipeline.Spec{Goals: goals, Advise: true, Flink: &pipeline.Flink{Job: seen.ID}}, seen)
	job := Job{
		ID: seen.ID, Name: seen.Name, State: seen.State, Verdict: Unmeasured,
		Vertices: []Vertex{}, Findings: []string{}, Obstacles: []rest.Obstacle{},
	}
	for i, v := range seen.Vertices {
		job.Vertices = append(job.Vertices, Vertex{v.ID, spec.Stages[i].Name, v.Name, v.Parallelism, v.MaxParallelism, nil})
	}
	if w.described {
		job.Checkpoints, job.Obstacles = checkpointsOf(w.facts), append(job.Obstacles, rest.Preflight(w.facts)...)
		job.Manageable = !slices.ContainsFunc(job.Obstacles, func(o rest.Obstacle) bool { return o.Blocks })
	}
	var appraisals []scaler.Appraisal
	if w.doubt == nil {
		observation := flink.ObservationOf(seen, w.work)
		appraisals, w.doubt = scaler.Appraise(spec, plan, observation)
		w.monitor.Testify(&observation)
		job.Recovery, _ = scaler.Foresee(spec, plan, observation) // It fails only where the appraisal has.
	}
	now, advised := seen.Sizes(), seen.Sizes()
	for i, appraisal := range appraisals {
		job.Vertices[i].Measurement, advised[i] = measurementOf(w.work, i, appraisal), appraisal.Tasks
	}
	for i, vertex := range seen.Vertices {
		if vertex.State == rest.Finished {
			now[i], advised[i] = 0, 0
		}
	}
	job.Slots = sizing(seen.Slots(now), seen.Slots(advised))
	if w.doubt == nil {
		job.Seconds = w.work.Interval.Seconds()
		job.conclude()
	}
	job.Findings = append(job.Findings, w.findings(job, appraisals)...)
	return job
}

func measurementOf(work rest.Work, vertex int, appraisal scaler.Appraisal) *Measurement {
	done, seconds := work.Vertices[vertex], work.Interval.Seconds()
	total, size := done.Total(), float64(len(done.Subtasks))
	m := &Measurement{
		Advised: appraisal.Tasks, Guess: appraisal.AtLeast, Offered: appraisal.Rate, Taken: float64(total.RecordsIn) / seconds,
		Load: appraisal.Load, Backpressure: min(total.Blocked.Seconds()/seconds/size, 1),
		HotKeyShare: appraisal.HotShare, Limit: appraisal.Limit, Untimed: done.Untimed,
	}
	for _, subtask := range done.Subtasks {
		m.Subtasks = append(m.Subtasks, Subtask{subtask.RecordsIn, min(subtask.Busy.Seconds()/seconds, 1)})
		m.Skew = max(m.Skew, float64(subtask.RecordsIn)*size/float64(max(total.RecordsIn, 1)))
	}
	if total.RecordsIn == 0 { // It has no cost to go by, and may be stuck on one record.
		m.Load = slices.MaxFunc(m.Subtasks, func(a, b Subtask) int { return cmp.Compare(a.Busy, b.Busy) }).Busy
	}
	if done.Backlog != nil {
		m.Backlog = &done.Backlog.Pending
	}
	return m
}

// backlogged reports whether more waits at a source than is always under way.
func (m *Measurement) backlogged() bool {
	const notableSeconds = 2
	return m.Backlog != nil && float64(*m.Backlog) > notableSeconds*m.Offered
}

// gain returns the records a second by which a backlog shrinks, or 0 if that is within the error of measuring.
func (m *Measurement) gain() float64 {
	const noise = 0.02
	if gain := m.Taken - m.Offered; math.Abs(gain) > noise*m.Offered {
		return gain
	}
	return 0
}

// conclude sets the bottleneck and the verdict of a job that was measured.
func (j *Job) conclude() {
	fullest := slices.MaxFunc(j.Vertices, func(a, b Vertex) int { return cmp.Compare(a.Load, b.Load) })
	some := func(test func(Vertex) bool) bool { return slices.ContainsFunc(j.Vertices, test) }
	switch j.Bottleneck = fullest.Name; {
	case some(func(v Vertex) bool {
		return v.Load > 1 || v.Guess || v.Limit != "" || v.backlogged() && (v.gain() < 0 || v.Taken == 0)
	}):
		j.Verdict = Behind
	case !some(func(v Vertex) bool { return v.Taken > 0 || v.Offered > 0 }):
		j.Verdict, j.Bottleneck = Idle, ""
	case some(func(v Vertex) bool { return v.Advised > v.Parallelism }):
		j.Verdict = Tight
	case j.Slots.Saved > 0:
		j.Verdict = Oversized
	default:
		j.Verdict = WellSized
	}
}
