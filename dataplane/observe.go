package dataplane

import (
	"context"
	"runtime"
	"time"

	"github.com/tsalps/tsalps/dataplane/keysample"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
)

// measures is what one worker has measured of a job since it was last asked.
type measures struct {
	Cores   int
	CPU     time.Duration
	Latency pipeline.Latencies
	Tasks   map[roster.TaskID]pipeline.TaskObservation
	// Stages has only what this worker's senders counted.
	Stages      []pipeline.StageObservation
	StaleTables []pipeline.Trouble
}

// Observe returns what the job has done since the previous call.
func (j *Job) Observe(ctx context.Context) (pipeline.Observation, error) {
	j.observing.Lock()
	defer j.observing.Unlock()
	all, err := measureOrder().toAll(ctx, j.part, j.roster.Workers, transport.Empty{})
	if err != nil {
		return pipeline.Observation{}, err
	}
	observation := pipeline.Observation{At: time.Now(), Epoch: j.epoch, Settled: j.settled.Load(), Restore: j.restored}
	observation.Interval, j.observedAt = observation.At.Sub(j.observedAt), observation.At
	for _, worker := range all {
		observation.Cores, observation.CPU = observation.Cores+worker.Cores, observation.CPU+worker.CPU
		observation.Latency.Merge(&worker.Latency)
	}
	observation.Records, observation.Troubles = j.Records(), withStaleTables(j.Troubles(), all)
	for _, stage := range j.stages[:len(j.spec.Stages)] {
		observation.Stages = append(observation.Stages, stage.observe(j.roster.Stages[stage.index].Seats, all))
	}
	if j.store != nil {
		observation.Checkpoints = j.costs.Collect(j.dealtRecords())
	}
	if j.members != nil {
		j.observeMembers(&observation)
	}
	return observation, nil
}

// Records accounts for the records so far, those of earlier attempts included.
// What other workers read is counted at each checkpoint or tick.
func (j *Job) Records() pipeline.RecordCounts {
	counts := j.meter.counted()
	counts.Add(j.before)
	return counts
}

func (s *stage) observe(seats []roster.Seat, workers []*measures) pipeline.StageObservation {
	observed := pipeline.StageObservation{
		Name: s.Name, Tasks: make([]pipeline.TaskObservation, len(seats)),
		Received: make([]int64, len(s.From)), ReceivedBytes: make([]int64, len(s.From)),
	}
	var samples []*pipeline.KeyObservation
	for _, worker := range workers {
		for place, seat := range seats {
			if measured, ok := worker.Tasks[seat.Task]; ok {
				observed.Tasks[place] = measured
			}
		}
		sent := worker.Stages[s.index]
		for from := range s.From {
			observed.Received[from] += sent.Received[from]
			observed.ReceivedBytes[from] += sent.ReceivedBytes[from]
		}
		observed.Probe.Busy, observed.Probe.CPU = observed.Probe.Busy+sent.Probe.Busy, observed.Probe.CPU+sent.Probe.CPU
		if sent.Keys != nil {
			samples = append(samples, sent.Keys)
		}
	}
	if s.source != nil {
		demand := s.source.input.Demand()
		arrived := max(demand.Arrived-s.source.observedArrivals, 0)
		observed.Source = &pipeline.SourceObservation{
			Arrived: arrived, Backlog: demand.Backlog, Stalled: demand.Stalled, Held: demand.Held, Unknown: demand.Unknown,
		}
		if s.source.observedArrivals = demand.Arrived; s.source.intake.paused.Load() {
			observed.Source.Stalled, observed.Source.Held = demand.Backlog, demand.Backlog-demand.Stalled
		}
	}
	if s.clock != nil {
		observed.Watermark = s.clock.observe(s)
	}
	if s.keys != nil {
		observed.Keys = keysample.Pool(samples)
	}
	return observed
}

func (p *part) measure(context.Context, transport.Empty) (*measures, error) {
	p.lock.RLock()
	defer p.lock.RUnlock()
	m := &measures{Cores: runtime.GOMAXPROCS(0), Tasks: map[roster.TaskID]pipeline.TaskObservation{}, StaleTables: p.staleTables()}
	m.CPU, m.Latency = p.meter.collect()
	for _, stage := range p.stages[:len(p.spec.Stages)] {
		for _, member := range stage.members {
			measured := member.meter.collect()
			measured.Queued = member.mailbox.WaitingRecords()
			measured.StateBytes, measured.SpilledBytes = member.tenant.Bytes()
			m.Tasks[member.id] = measured
		}
		sent := pipeline.StageObservation{Probe: stage.probe.Collect()}
		for from := range stage.received {
			sent.Received = append(sent.Received, stage.received[from].records.Swap(0))
			sent.ReceivedBytes = append(sent.ReceivedBytes, stage.received[from].bytes.Swap(0))
		}
		if stage.keys != nil {
			sent.Keys = stage.keys.Collect()
		}
		m.Stages = append(m.Stages, sent)
	}
	return m, nil
}
