package policy

import (
	"math"
	"time"

	"github.com/tsalps/tsalps/controller"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler"
)

// In one turn of its loop, the HPA may double a stage or add this many tasks.
const hpaLeastStep = 4

// HPAConfig is the configuration of the Horizontal Pod Autoscaler.
type HPAConfig struct {
	// Target is what each task should show: a share of its time for NewHPA, and a lag in records for NewKEDA.
	Target float64
	// Tolerance is how far from its target, in parts of it, the metric may be.
	Tolerance float64
	Period    time.Duration
	// A stage grows to the least that was asked for in UpWindow, and shrinks to the most in DownWindow.
	UpWindow, DownWindow time.Duration
}

// PublishedHPA returns the defaults of Kubernetes.
func PublishedHPA() HPAConfig {
	return HPAConfig{Target: 0.8, Tolerance: 0.1, Period: 15 * time.Second, DownWindow: 5 * time.Minute}
}

// PublishedKEDA returns the defaults of KEDA's Kafka scaler, which works through an HPA.
func PublishedKEDA() HPAConfig {
	config := PublishedHPA()
	config.Target = 10
	return config
}

// HPA is the Horizontal Pod Autoscaler of Kubernetes, with each stage as a
// deployment. It sizes a stage so that a metric, shared among its tasks, is on target.
type HPA struct {
	config HPAConfig
	meter  meter
	// metric returns the sum over the tasks of a stage.
	metric   func(stages []reading, stage int) float64
	reason   string
	up, down []recent
	sizes    []int
}

// NewHPA returns the HPA with the share of their time that tasks work as its metric.
func NewHPA(graph Graph, config HPAConfig) *HPA {
	return newHPA(graph, config, "utilisation over its target", func(stages []reading, stage int) float64 {
		return stages[stage].busy
	})
}

// NewKEDA returns the HPA with lag as its metric. The lag at the sources counts
// only for the busiest stage, as if each stage read a topic of its own.
func NewKEDA(graph Graph, config HPAConfig) *HPA {
	return newHPA(graph, config, "lag over its threshold", func(stages []reading, stage int) float64 {
		for _, other := range stages {
			if other.hottest > stages[stage].hottest {
				return stages[stage].queued
			}
		}
		return stages[stage].queued + stages[stage].lag
	})
}

func newHPA(graph Graph, config HPAConfig, reason string, metric func([]reading, int) float64) *HPA {
	return &HPA{
		config: config, meter: newMeter(graph, config.Period), metric: metric, reason: reason,
		up: make([]recent, len(graph)), down: make([]recent, len(graph)), sizes: make([]int, len(graph)),
	}
}

// Decide implements controller.Policy.
func (h *HPA) Decide(plan pipeline.Plan, observation *pipeline.Observation) scaler.Decision {
	if !h.meter.turn(plan, observation) {
		return scaler.Decision{}
	}
	for i, vertex := range h.meter.graph {
		tasks := plan.Stages[i].Parallelism
		asked := tasks
		if needed := h.metric(h.meter.stages, i) / h.config.Target; math.Abs(needed/float64(tasks)-1) > h.config.Tolerance {
			asked = vertex.fit(needed)
		}
		least := -h.up[i].largest(-asked, h.meter.now, h.config.UpWindow)
		most := h.down[i].largest(asked, h.meter.now, h.config.DownWindow)
		h.sizes[i] = min(max(tasks, least), most, tasks+max(tasks, hpaLeastStep))
	}
	return resize(plan, h.sizes, h.reason)
}

// DefaultHPA is the recipe of PublishedHPA.
func DefaultHPA(day Day) Recipe {
	config := PublishedHPA().on(day)
	return Recipe{config.Period, func(graph Graph) controller.Policy { return NewHPA(graph, config) }}
}

// DefaultKEDA is the recipe of PublishedKEDA, with KEDA's default for the most replicas.
func DefaultKEDA(day Day) Recipe {
	const mostTasks = 100
	config := PublishedKEDA().on(day)
	return Recipe{config.Period, func(graph Graph) controller.Policy {
		for i := range graph {
			graph[i].Max = graph[i].Clamp(mostTasks)
		}
		return NewKEDA(graph, config)
	}}
}

func (c HPAConfig) on(day Day) HPAConfig {
	c.Period, c.DownWindow = day.Scale(c.Period), day.Scale(c.DownWindow)
	return c
}
