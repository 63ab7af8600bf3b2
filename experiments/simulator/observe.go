package simulator

import (
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// mostSampled is the size of a sample of keys, when there are records enough.
	mostSampled = 512
	// Keys are sampled for freshSamples observations after they change. Further
	// samples would tell little and take most of the time, so one in staleSamples has one.
	freshSamples, staleSamples = 64, 128
)

// interval is what has happened since the last observation.
type interval struct {
	// arrived and served count records at the sources, and rows those of the window.
	arrived, served, rows float64
	// pressed is the seconds for which the narrowest stage held records back, and firing those spent on the window.
	pressed, firing float64
	// paused says that the engine stood still for a change.
	paused bool
	// checkpoints has the counts and the costs of those that came to count.
	checkpoints pipeline.CheckpointObservation
}

// report is the observation, whose memory is used again, and what the next one is owed.
type report struct {
	pipeline.Observation
	// at is when it was made, and count how many came before.
	at           float64
	count, fresh int
	// arrived and records are the fractions of a record that are yet to be reported, the latter by stage.
	arrived, records []float64
	checkpoints      pipeline.CheckpointObservation
}

// Observe returns what has happened since the last call. The next call overwrites it.
func (e *Engine) Observe() *pipeline.Observation {
	r := &e.report
	if r.Stages == nil {
		r.prepare(e.world.Spec)
	}
	before := r.Epoch
	r.At, r.Interval, r.at = e.start.Add(duration(e.now)), duration(e.now-r.at), e.now
	r.Epoch, r.Settled, r.Restart = e.plan.Epoch, e.plan.Epoch, e.world.Restart
	r.Cores, r.CPU, r.Records.Read = e.world.Cores, 0, int64(e.queue.served-e.failure.replay)
	e.observeCheckpoints()
	for i := range e.stages {
		e.observeStage(i, &r.Stages[i])
	}
	if flink := e.world.Flink; flink != nil {
		flink.veil(&r.Observation, e.world.Spec, e.interval.paused, before)
	}
	e.interval, r.count, r.fresh = interval{}, r.count+1, r.fresh-1
	return &r.Observation
}

func (r *report) prepare(spec *pipeline.Spec) {
	for _, specified := range spec.Stages {
		observed := pipeline.StageObservation{Name: specified.Name, Received: make([]int64, len(specified.From))}
		if len(specified.From) == 0 {
			observed.Source = &pipeline.SourceObservation{}
		}
		if specified.Partitioning != pipeline.None {
			observed.Keys = &pipeline.KeyObservation{}
		}
		r.Stages = append(r.Stages, observed)
	}
	r.arrived, r.records = make([]float64, len(spec.Stages)), make([]float64, len(spec.Stages))
}

func (e *Engine) observeStage(i int, observed *pipeline.StageObservation) {
	stage, r, records := &e.stages[i], &e.report, e.recordsOf(i)
	e.observeTasks(i, observed, records)
	for input, from := range e.world.Spec.Stages[i].From {
		sender := slices.Index(e.world.Spec.Stages, from)
		observed.Received[input] = int64(math.Round(e.recordsOf(sender) * e.world.Stages[sender].FanOut))
	}
	if i == e.world.Window.Stage && e.interval.rows > 0 {
		observed.Received[0] += int64(e.interval.rows)
	}
	if source := observed.Source; source != nil {
		source.Arrived, source.Unknown = whole(e.interval.arrived*stage.flow, &r.arrived[i]), false
		source.Stalled, source.Partitions = int64(e.stalled*stage.flow), e.world.Source.Partitions
		source.Backlog = int64(e.Backlog()*stage.flow) + source.Stalled
		if e.world.Source.Silent {
			*source = pipeline.SourceObservation{Unknown: true}
		}
	}
	if keys := observed.Keys; keys != nil {
		if keys.Sample, keys.Hot = keys.Sample[:0], stage.keys.named; r.fresh > 0 || r.count%staleSamples == 0 {
			keys.Sample = stage.keys.sample(keys.Sample, int(min(records, mostSampled)), e.random)
		}
	}
}

func (e *Engine) recordsOf(i int) float64 {
	if i == e.world.Window.Stage {
		return e.interval.served*e.stages[i].flow + e.interval.rows
	}
	return e.interval.served * e.stages[i].flow
}

func (e *Engine) observeTasks(i int, observed *pipeline.StageObservation, records float64) {
	stage, truth, past := &e.stages[i], &e.world.Stages[i], &e.interval
	// working is the time that all tasks together worked while records waited.
	working := past.pressed * e.capacity * stage.flow * stage.seconds
	sinkIsFull := truth.Sink > 0 && e.capacity*stage.flow >= truth.Sink*fullLoad
	var pressed, firing, slowed float64
	switch {
	case i < e.narrowest, i == e.narrowest && sinkIsFull:
		pressed = past.pressed
	case i == e.narrowest:
		// Time spent waiting for a core, or for what the tasks share, looks like work.
		slowed = max(past.pressed/stage.hottest-working, 0)
	}
	if i < e.world.Window.Stage {
		firing = past.firing
	}
	observed.Tasks = slices.Grow(observed.Tasks[:0], len(stage.shares))[:len(stage.shares)]
	owed, dealt := e.report.records[i]+crumb, int64(0)
	for t, share := range stage.shares {
		owed += records * share
		task, done := &observed.Tasks[t], int64(owed)-dealt
		task.Records, task.Bytes, dealt = done, done*int64(truth.Bytes), dealt+done
		task.Busy, task.Blocked = duration(float64(done)*stage.seconds+slowed*share), 0
		if pressed+firing > 0 {
			task.Blocked = duration(max(pressed-working*share, 0) + firing)
		}
	}
	e.report.records[i] = owed - crumb - float64(dealt)
	total := float64(dealt) * stage.seconds
	if observed.Probe = (pipeline.Probe{Busy: duration(total)}); truth.Computes {
		observed.Probe.CPU = duration(total * (1 - e.world.Crowding))
		observed.Probe.Busy = observed.Probe.CPU
		e.report.CPU += observed.Probe.CPU
	}
}

// whole returns the whole records in so many and what is owed, and keeps the rest owed.
func whole(records float64, owed *float64) int64 {
	taken := int64(records + *owed + crumb)
	*owed += records - float64(taken)
	return taken
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds*float64(time.Second) + 0.5)
}
