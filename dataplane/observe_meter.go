package dataplane

import (
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tsalps/tsalps/dataplane/mail"
	"github.com/tsalps/tsalps/pipeline"
)

// partMeter measures what belongs to no one task.
type partMeter struct {
	// read counts what tasks have decoded, and filtered what their filters have dropped.
	read, filtered atomic.Int64

	lock sync.Mutex
	// sunk counts what sinks have taken.
	sunk      pipeline.RecordCounts
	latencies pipeline.Latencies
	// cpu is the processor time at the last collection.
	cpu time.Duration
}

func (m *partMeter) count(sunk pipeline.RecordCounts) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.sunk.Add(sunk)
}

func (m *partMeter) counted() pipeline.RecordCounts {
	m.lock.Lock()
	defer m.lock.Unlock()
	counts := m.sunk
	counts.Read += m.read.Load()
	return counts
}

// arrived counts the latency of records that have come to the end of their way.
// Combined partials have no arrival time, since their records were counted before.
func (m *partMeter) arrived(arrival time.Time, records int) {
	if arrival.IsZero() {
		return
	}
	latency := time.Since(arrival)
	m.lock.Lock()
	defer m.lock.Unlock()
	m.latencies.Add(latency, int64(records))
}

// collect returns the processor time and the latencies since the last call. The
// time is that of the whole process, since all its jobs share the cores.
func (m *partMeter) collect() (cpu time.Duration, latencies pipeline.Latencies) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	total := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	m.lock.Lock()
	defer m.lock.Unlock()
	cpu, latencies, m.cpu, m.latencies = total-m.cpu, m.latencies, total, pipeline.Latencies{}
	return cpu, latencies
}

type taskMeter struct {
	lock     sync.Mutex
	measured pipeline.TaskObservation
}

func (m *taskMeter) count(handled *mail.Label, works bool, busy, blocked time.Duration) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.measured.Blocked += blocked
	if !works {
		m.measured.Upkeep += busy
		return
	}
	m.measured.Records += handled.Records
	m.measured.Bytes += handled.Bytes
	m.measured.Busy += busy
}

func (m *taskMeter) merged(rows int) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.measured.Merged += int64(rows)
}

func (m *taskMeter) holds(rows int) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.measured.StateRows = int64(rows)
}

func (m *taskMeter) collect() pipeline.TaskObservation {
	m.lock.Lock()
	defer m.lock.Unlock()
	measured := m.measured
	m.measured = pipeline.TaskObservation{StateRows: measured.StateRows}
	return measured
}
