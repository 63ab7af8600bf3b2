// Package monitor serves what Prometheus and probes ask of a process.
//
// Labels are fixed words, or names from pipeline files. Keys, tasks, workers
// and reasons never are, so that the number of series is bounded.
// Of the members of a group, only a few have series of their own.
package monitor

import (
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves /healthz, which says that the process lives, /readyz, which says that it serves,
// and /metrics, with those of the process and of others.
func Handler(version string, ready func() bool, others ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(others...)
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		collector(func(out page) {
			out.gauge("build_info", "1, with the version of the binary as a label.", 1, "version", version)
			out.gauge("ready", "1 while the process serves, as /readyz says, else 0.", oneIf(ready()))
		}),
	)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "it has not joined, is leaving, or knows of no leader", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}

// collector works out its gauges when it is scraped.
type collector func(page)

// Describe describes nothing, as which series exist depends on the moment.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) { c(out) }

// page takes the samples of one scrape.
type page chan<- prometheus.Metric

// gauge takes labels as a name, its value, the next name, and so on.
func (p page) gauge(name, help string, value float64, labels ...string) {
	named := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		named[labels[i]] = labels[i+1]
	}
	p <- prometheus.MustNewConstMetric(prometheus.NewDesc("tsalps_"+name, help, nil, named), prometheus.GaugeValue, value)
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
