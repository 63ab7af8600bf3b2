package controller

import (
	"cmp"
	"math"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tsalps/tsalps/controller/view"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// metrics is the prometheus.Collector of all pipelines, and works them out when it is scraped.
// Their labels are names from pipeline files and fixed words, never keys or tasks, so the number of series is bounded.
type metrics struct {
	// advisors holds each pipeline's *Advisor by its name.
	advisors sync.Map

	records, late, timed, decisions, taskSeconds   metric
	median, tail, goal                             metric
	parallelism, split, load, busy, hottest, block metric
	arrivals, backlog, forecast, state             metric
	recovery, recoveryGoal, unmet                  metric
	trials, trialCores, tuning, tuned, undone      metric
	interval, checkpoints, checkpointWork          metric
}

// Metrics returns those of the pipelines that are being managed.
func (c *Controller) Metrics() prometheus.Collector { return c.metrics }

type metric struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
}

func newMetrics() *metrics {
	ofKind := func(kind prometheus.ValueType) func(name, help string, labels ...string) metric {
		return func(name, help string, labels ...string) metric {
			return metric{prometheus.NewDesc("tsalps_"+name, help, append([]string{"pipeline"}, labels...), nil), kind}
		}
	}
	counter, gauge := ofKind(prometheus.CounterValue), ofKind(prometheus.GaugeValue)
	return &metrics{
		records:     counter("records_total", "Records read, written and rejected.", "outcome"),
		late:        counter("late_records_total", "Rejected records that came after their window had closed."),
		timed:       counter("latency_records_total", "Records that met or missed the latency goal.", "goal"),
		decisions:   counter("decisions_total", "Decisions committed.", "action"),
		taskSeconds: counter("stage_task_seconds_total", "Time that the stage's tasks have existed.", "stage"),
		median:      gauge("latency_p50_seconds", "Median latency in the last second with records."),
		tail:        gauge("latency_p99_seconds", "99th percentile of latency in the last second with records."),
		goal:        gauge("latency_goal_seconds", "The goal for the 99th percentile of latency."),
		parallelism: gauge("stage_parallelism", "Tasks of the stage.", "stage"),
		split:       gauge("stage_splits_hot_keys", "1 while the stage is partitioned by TSA, else 0.", "stage"),
		load:        gauge("stage_records_per_second", "Input that the stage finished.", "stage"),
		busy:        gauge("stage_busy_ratio", "Share of their time that the stage's tasks worked.", "stage"),
		hottest:     gauge("stage_hottest_busy_ratio", "Share of its time that the stage's busiest task worked.", "stage"),
		block:       gauge("stage_blocked_ratio", "Share of their time that the stage's tasks waited for their output.", "stage"),
		arrivals:    gauge("source_arrivals_per_second", "Records that became available at the source.", "stage"),
		backlog:     gauge("source_backlog_records", "Records that wait unread at the source.", "stage"),
		state:       gauge("stage_state_bytes", "The keyed state of the stage, in memory and on disk.", "stage", "place"),
		forecast:    gauge("source_forecast_per_second", "Forecast arrivals, with a 90% interval.", "stage", "bound"),

		recovery:       gauge("recovery_seconds", "Time to recover from a worker's death: now, at worst, and last time.", "case"),
		recoveryGoal:   gauge("recovery_goal_seconds", "The goal for that time."),
		unmet:          gauge("recovery_goal_unmet", "1 while a worker's death could break the recovery goal, else 0."),
		interval:       gauge("checkpoint_interval_seconds", "The longest time between two checkpoints."),
		checkpoints:    counter("checkpoints_total", "Checkpoints that came to count."),
		checkpointWork: counter("checkpoint_work_seconds_total", "Processor time that checkpoints took."),

		trials:     counter("trials_total", "Trials of self-tuning, by how they ended.", "end"),
		trialCores: counter("trial_core_seconds_total", "Cores that those trials held, times their length."),
		tuning:     gauge("tuning_state", "1, for the state that self-tuning is in.", "state"),
		tuned:      gauge("tuning_applied", "1 while self-tuning has chosen a configuration, else 0."),
		undone:     counter("tuning_undone_total", "Configurations that were taken back because a goal was broken."),
	}
}

// Describe implements prometheus.Collector. It describes nothing, as which series exist depends on the pipelines.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for name, advisor := range m.advisors.Range {
		page := scrape{metrics: m, pipeline: name.(string)}
		page.addPipeline(advisor.(*Advisor))
		for _, sample := range page.samples {
			out <- sample
		}
	}
}

// MemberMetrics returns a function that gives a member of a group those that it has of its own, under the same names.
func MemberMetrics() func(*view.Summary) []prometheus.Metric {
	m := newMetrics()
	return func(member *view.Summary) []prometheus.Metric {
		s := scrape{metrics: m, pipeline: member.Name}
		s.addRecords(member.Records.Counts())
		if s.add(s.goal, member.Goal); member.Latency > 0 {
			s.add(s.tail, member.Latency)
		}
		return s.samples
	}
}

// scrape gathers the samples of one pipeline, so that its loop never waits for a slow reader.
type scrape struct {
	*metrics
	pipeline string
	samples  []prometheus.Metric
}

func (s *scrape) add(m metric, value float64, labels ...string) {
	labels = append([]string{s.pipeline}, labels...)
	s.samples = append(s.samples, prometheus.MustNewConstMetric(m.description, m.kind, value, labels...))
}

func (s *scrape) addPipeline(a *Advisor) {
	standing, _ := a.Standing()
	for _, demand := range standing.Numbers.Sources {
		s.add(s.forecast, demand.Forecast.Low, demand.Stage, "low")
		s.add(s.forecast, demand.Forecast.Value, demand.Stage, "expected")
		s.add(s.forecast, demand.Forecast.High, demand.Stage, "high")
	}
	if recovery := standing.Numbers.Recovery; recovery != nil {
		s.addRecovery(recovery)
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	s.addRecords(a.meter.records)
	s.addTuning(a.selfTuning.shown)
	s.addLatency(a.meter, a.spec.Goals.Latency)
	for action, count := range a.decisions {
		s.add(s.decisions, float64(count), string(action))
	}
	for _, stage := range a.plan.Stages {
		split := 0.0
		if stage.Partitioning == pipeline.TSA {
			split = 1
		}
		s.add(s.parallelism, float64(stage.Parallelism), stage.Name)
		s.add(s.split, split, stage.Name)
	}
	for i, stage := range a.spec.Stages {
		s.addStage(stage.Name, &a.meter.stages[i], a.meter.lasted)
	}
}

func (s *scrape) addRecovery(r *scaler.Recovery) {
	s.add(s.recovery, cmp.Or(r.Expected, math.Inf(1)), "now")
	if s.add(s.recovery, cmp.Or(r.Worst, math.Inf(1)), "worst"); r.Last != nil {
		s.add(s.recovery, r.Last.Seconds, "last")
	}
	s.add(s.recoveryGoal, r.Goal)
	s.add(s.unmet, float64(min(len(r.Unmet), 1)))
	s.add(s.interval, r.Interval)
	s.add(s.checkpoints, float64(r.Checkpoints.Count))
	s.add(s.checkpointWork, r.Checkpoints.Work)
}

func (s *scrape) addRecords(records pipeline.RecordCounts) {
	s.add(s.records, float64(records.Read), "read")
	s.add(s.records, float64(records.Written), "written")
	s.add(s.records, float64(records.Rejected), "rejected")
	s.add(s.late, float64(records.Late))
}

func (s *scrape) addLatency(m *meter, goal time.Duration) {
	met := m.earlier.Within(goal) + m.latency.Within(goal)
	s.add(s.goal, goal.Seconds())
	s.add(s.timed, float64(met), "met")
	s.add(s.timed, float64(m.earlier.Count()+m.latency.Count()-met), "missed")
	if m.lastLatency.Count() > 0 {
		s.add(s.median, m.lastLatency.Quantile(0.5).Seconds())
		s.add(s.tail, m.lastLatency.Quantile(0.99).Seconds())
	}
}

func (s *scrape) addStage(name string, stage *stageMeter, window time.Duration) {
	if stage.tells {
		s.add(s.backlog, float64(stage.backlog), name)
	}
	var size view.StateSize
	for i := range stage.tasks {
		size.Add(stage.tasks[i].state)
	}
	if size != (view.StateSize{}) {
		s.add(s.state, float64(size.MemoryBytes), name, "memory")
		s.add(s.state, float64(size.DiskBytes), name, "disk")
	}
	if window == 0 {
		return
	}
	last := &stage.last
	s.add(s.taskSeconds, stage.taskSeconds, name)
	s.add(s.load, float64(last.records)/window.Seconds(), name)
	s.add(s.busy, shareOf(last.busy, last.taskTime), name)
	s.add(s.block, shareOf(last.blocked, last.taskTime), name)
	s.add(s.hottest, stage.hottest(), name)
	if stage.tells {
		s.add(s.arrivals, float64(last.arrived)/window.Seconds(), name)
	}
}
