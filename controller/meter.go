package controller

import (
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// gaugeWindow is the time that a gauge sums up. One observation is too short to be steady.
const gaugeWindow = time.Second

// meter turns the observations and decisions of one pipeline into metrics.
type meter struct {
	*metrics
	spec    *pipeline.Spec
	counted pipeline.RecordCounts
	// The rest sums up the observations since the gauges were last set.
	elapsed time.Duration
	latency pipeline.Latencies
	stages  []stageWindow
}

type stageWindow struct {
	records, arrived                 int64
	taskTime, busy, hottest, blocked time.Duration
}

func (m *metrics) meter(spec *pipeline.Spec) *meter {
	m.goal.WithLabelValues(spec.Name).Set(spec.Goals.Latency.Seconds())
	fresh := &meter{metrics: m, spec: spec, stages: make([]stageWindow, len(spec.Stages))}
	fresh.count(&pipeline.Observation{}) // Counters exist from the start, so that a rate sees their first rise.
	return fresh
}

func (m *meter) decided(decision scaler.Decision) {
	m.decisions.WithLabelValues(m.spec.Name, string(decision.Action)).Inc()
	m.planned(decision.Stages)
}

func (m *meter) planned(stages []pipeline.StagePlan) {
	for _, stage := range stages {
		m.parallelism.WithLabelValues(m.spec.Name, stage.Name).Set(float64(stage.Parallelism))
		split := 0.0
		if stage.Partitioning == pipeline.TSA {
			split = 1
		}
		m.split.WithLabelValues(m.spec.Name, stage.Name).Set(split)
	}
}

func (m *meter) observed(observation *pipeline.Observation, numbers scaler.Numbers) {
	if observation.Interval <= 0 || len(observation.Stages) != len(m.stages) {
		return
	}
	m.count(observation)
	m.elapsed += observation.Interval
	m.latency.Merge(&observation.Latency)
	for i, stage := range observation.Stages {
		m.stages[i].add(stage, observation.Interval)
		if source := stage.Source; source != nil && !source.Unknown {
			m.backlog.WithLabelValues(m.spec.Name, stage.Name).Set(float64(source.Backlog))
		}
	}
	for _, demand := range numbers.Sources {
		m.forecast.WithLabelValues(m.spec.Name, demand.Stage, "low").Set(demand.Forecast.Low)
		m.forecast.WithLabelValues(m.spec.Name, demand.Stage, "expected").Set(demand.Forecast.Value)
		m.forecast.WithLabelValues(m.spec.Name, demand.Stage, "high").Set(demand.Forecast.High)
	}
	if m.elapsed >= gaugeWindow {
		m.closeWindow(observation)
	}
}

func (m *meter) count(observation *pipeline.Observation) {
	name, now, before := m.spec.Name, observation.Records, m.counted
	m.counted = now
	m.records.WithLabelValues(name, "read").Add(rise(before.Read, now.Read))
	m.records.WithLabelValues(name, "written").Add(rise(before.Written, now.Written))
	m.records.WithLabelValues(name, "rejected").Add(rise(before.Rejected, now.Rejected))
	m.late.WithLabelValues(name).Add(rise(before.Late, now.Late))
	met := observation.Latency.Within(m.spec.Goals.Latency)
	m.timed.WithLabelValues(name, "met").Add(rise(0, met))
	m.timed.WithLabelValues(name, "missed").Add(rise(met, observation.Latency.Count()))
}

// rise returns how far a count went up. An engine that starts counting again must not make a counter fall.
func rise(before, now int64) float64 { return float64(max(now-before, 0)) }

func (w *stageWindow) add(stage pipeline.StageObservation, interval time.Duration) {
	var hottest time.Duration
	for _, task := range stage.Tasks {
		w.records += task.Records
		w.taskTime += interval
		w.busy += task.Busy + task.Upkeep
		w.blocked += task.Blocked
		hottest = max(hottest, task.Busy+task.Upkeep)
	}
	w.hottest += hottest
	if stage.Source != nil {
		w.arrived += stage.Source.Arrived
	}
}

func (m *meter) closeWindow(latest *pipeline.Observation) {
	if m.latency.Count() > 0 {
		m.median.WithLabelValues(m.spec.Name).Set(m.latency.Quantile(0.5).Seconds())
		m.tail.WithLabelValues(m.spec.Name).Set(m.latency.Quantile(0.99).Seconds())
	}
	// Work is counted when a batch is done, so a window can hold a little more than its length.
	share := func(part, whole time.Duration) float64 { return min(float64(part)/float64(max(whole, 1)), 1) }
	for i, window := range m.stages {
		labels := []string{m.spec.Name, m.spec.Stages[i].Name}
		m.taskSeconds.WithLabelValues(labels...).Add(window.taskTime.Seconds())
		m.load.WithLabelValues(labels...).Set(float64(window.records) / m.elapsed.Seconds())
		m.busy.WithLabelValues(labels...).Set(share(window.busy, window.taskTime))
		m.block.WithLabelValues(labels...).Set(share(window.blocked, window.taskTime))
		m.hottest.WithLabelValues(labels...).Set(share(window.hottest, m.elapsed))
		if source := latest.Stages[i].Source; source != nil && !source.Unknown {
			m.arrivals.WithLabelValues(labels...).Set(float64(window.arrived) / m.elapsed.Seconds())
		}
	}
	m.elapsed, m.latency = 0, pipeline.Latencies{}
	clear(m.stages)
}
