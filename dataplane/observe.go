package dataplane

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

// Observe returns what the job has done since the previous call.
func (j *Job) Observe(context.Context) (pipeline.Observation, error) {
	j.planning.Lock()
	defer j.planning.Unlock()
	observation := pipeline.Observation{Epoch: j.epoch, Cores: runtime.GOMAXPROCS(0), Records: j.Records()}
	j.meter.collect(&observation)
	for _, stage := range j.stages {
		observation.Stages = append(observation.Stages, stage.observe())
	}
	return observation, nil
}

// Records accounts for the records so far.
func (j *Job) Records() pipeline.RecordCounts {
	m := &j.meter
	return pipeline.RecordCounts{Read: m.read.Load(), Written: m.written.Load(), Rejected: m.rejected.Load(), Late: m.late.Load()}
}

func (s *stage) observe() pipeline.StageObservation {
	observed := pipeline.StageObservation{Name: s.Name}
	for _, task := range s.layout.Load().tasks {
		measured := task.meter.collect()
		measured.Queued = int64(task.mailbox.waitingRecords())
		observed.Tasks = append(observed.Tasks, measured)
	}
	for i := range s.received {
		observed.Received = append(observed.Received, s.received[i].Swap(0))
	}
	if s.source != nil {
		demand := s.source.input.Demand()
		arrived := demand.Arrived - s.source.observedArrivals
		observed.Source = &pipeline.SourceObservation{Arrived: arrived, Backlog: demand.Backlog, Unknown: demand.Unknown}
		s.source.observedArrivals = demand.Arrived
	}
	if s.keys != nil {
		observed.Keys = s.keys.collect()
	}
	return observed
}

// jobMeter measures what belongs to no one task.
type jobMeter struct {
	read, written, rejected, late atomic.Int64

	lock      sync.Mutex
	latencies pipeline.Latencies
	// since and cpu are the clock and the processor time at the last collection.
	since time.Time
	cpu   time.Duration
}

func (m *jobMeter) start() { m.since, m.cpu = time.Now(), processorTime() }

// arrived counts the latency of records that have come to the end of their way.
// Combined partials have no arrival time, since their records were counted before.
func (m *jobMeter) arrived(arrival time.Time, records int) {
	if arrival.IsZero() {
		return
	}
	latency := time.Since(arrival)
	m.lock.Lock()
	defer m.lock.Unlock()
	m.latencies.Add(latency, int64(records))
}

func (m *jobMeter) collect(into *pipeline.Observation) {
	now, cpu := time.Now(), processorTime()
	m.lock.Lock()
	defer m.lock.Unlock()
	into.At, into.Interval, into.CPU, into.Latency = now, now.Sub(m.since), cpu-m.cpu, m.latencies
	m.since, m.cpu, m.latencies = now, cpu, pipeline.Latencies{}
}

// processorTime is that of the whole process, since all its jobs share the cores.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

type taskMeter struct {
	lock     sync.Mutex
	measured pipeline.TaskObservation
}

func (m *taskMeter) count(mail envelope, busy, blocked time.Duration) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.measured.Blocked += blocked
	if mail.records == 0 {
		m.measured.Upkeep += busy
		return
	}
	m.measured.Records += int64(mail.records)
	m.measured.Bytes += int64(mail.bytes)
	m.measured.Busy += busy
}

func (m *taskMeter) merged(rows int) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.measured.Merged += int64(rows)
}

func (m *taskMeter) collect() pipeline.TaskObservation {
	m.lock.Lock()
	defer m.lock.Unlock()
	measured := m.measured
	m.measured = pipeline.TaskObservation{}
	return measured
}
