package controller

import (
	"time"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
)

// gaugeWindow is the time that a gauge sums up. One observation is too short to be steady.
const gaugeWindow = time.Second

// meter sums up the observations of one pipeline. It only adds: what a metric or a view needs beyond that is left to them.
type meter struct {
	// records never falls, as counted does when an engine starts counting again. opened is records as the open window found it.
	records, counted, opened pipeline.RecordCounts
	stages                   []stageMeter
	// group is the latest, and nil unless the pipeline is a group.
	group *pipeline.GroupObservation
	// settled is the latest epoch whose state has all reached its owners.
	settled uint64
	// elapsed is the length of the open window, lasted that of the last, and metered that of all since began.
	elapsed, lasted, metered time.Duration
	began                    time.Time
	// highestLoad is that of any window.
	highestLoad float32
	// latency is that of the open window, lastLatency of the last that had records, and earlier of all before the open one.
	latency, lastLatency, earlier pipeline.Latencies
}

func newMeter(spec *pipeline.Spec) *meter {
	m := &meter{stages: make([]stageMeter, len(spec.Stages)), began: time.Now()}
	for i, stage := range spec.Stages {
		m.stages[i].reads = len(stage.From) == 0
	}
	return m
}

// observe returns the window that the observation closes, if it does, as a point with no time and no forecast.
// Its lag is the time that the backlog would take to read.
func (m *meter) observe(observation *pipeline.Observation) (point view.Point, closed bool) {
	if observation.Interval <= 0 || len(observation.Stages) != len(m.stages) {
		return point, false
	}
	now, before := observation.Records, m.counted
	m.counted, m.settled, m.group = now, observation.Settled, observation.Group
	m.records.Add(pipeline.RecordCounts{
		Read: max(now.Read-before.Read, 0), Written: max(now.Written-before.Written, 0),
		Rejected: max(now.Rejected-before.Rejected, 0), Late: max(now.Late-before.Late, 0),
	})
	if m.metered+m.elapsed == 0 {
		m.opened = m.records // After an edit or a change of leader, the first counts are those of the whole past.
	}
	m.latency.Merge(&observation.Latency)
	for i := range m.stages {
		m.stages[i].observe(&observation.Stages[i], observation.Interval)
		m.stages[i].keys.observe(&observation.Stages[i], observation.Epoch)
	}
	if m.elapsed += observation.Interval; m.elapsed < gaugeWindow {
		return point, false
	}
	point = m.sumUp()
	m.notePeaks(point)
	m.closeWindow()
	return point, true
}

func (m *meter) sumUp() view.Point {
	var load, read, backlog int64
	var taskTime time.Duration
	for i := range m.stages {
		s := &m.stages[i]
		if taskTime += s.open.taskTime; !s.reads {
			continue
		}
		if s.tells {
			backlog += s.backlog
		}
		if read += s.open.records; s.live {
			load += s.open.arrived
		} else {
			load += s.open.records
		}
	}
	seconds := m.elapsed.Seconds()
	rate := func(count int64) float32 { return float32(float64(count) / seconds) }
	point := view.Point{
		Seconds: float32(seconds), Load: rate(load), Rate: rate(read), Rejected: rate(m.records.Rejected - m.opened.Rejected),
		Tasks: float32(taskTime.Seconds() / seconds), Backlog: float32(backlog), Latency: float32(m.latency.Quantile(0.99).Seconds()),
	}
	if read > 0 {
		point.Lag = point.Backlog / point.Rate
	}
	return point
}

// live reports whether records have been seen to arrive at some source.
func (m *meter) live() bool {
	for i := range m.stages {
		if m.stages[i].live {
			return true
		}
	}
	return false
}

func (m *meter) closeWindow() {
	if m.latency != (pipeline.Latencies{}) {
		m.earlier.Merge(&m.latency)
		m.lastLatency, m.latency = m.latency, pipeline.Latencies{}
	}
	for i := range m.stages {
		m.stages[i].closeWindow()
	}
	m.lasted, m.metered, m.elapsed, m.opened = m.elapsed, m.metered+m.elapsed, 0, m.records
}
