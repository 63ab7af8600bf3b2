package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics are those of all pipelines. Their labels are names from pipeline
// files and fixed words, never keys or tasks, so the number of series is bounded.
type metrics struct {
	registry                                       *prometheus.Registry
	all                                            []*prometheus.MetricVec
	records, late, timed, decisions, taskSeconds   *prometheus.CounterVec
	median, tail, goal                             *prometheus.GaugeVec
	parallelism, split, load, busy, hottest, block *prometheus.GaugeVec
	arrivals, backlog, forecast                    *prometheus.GaugeVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	var all []*prometheus.MetricVec
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		options := prometheus.CounterOpts{Namespace: "tsalps", Name: name, Help: help}
		vector := promauto.With(registry).NewCounterVec(options, append([]string{"pipeline"}, labels...))
		all = append(all, vector.MetricVec)
		return vector
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		options := prometheus.GaugeOpts{Namespace: "tsalps", Name: name, Help: help}
		vector := promauto.With(registry).NewGaugeVec(options, append([]string{"pipeline"}, labels...))
		all = append(all, vector.MetricVec)
		return vector
	}
	m := &metrics{
		registry:    registry,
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
		forecast:    gauge("source_forecast_per_second", "Forecast arrivals, with a 90% interval.", "stage", "bound"),
	}
	m.all = all
	return m
}
