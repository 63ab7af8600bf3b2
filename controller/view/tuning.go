package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tsalps/tsalps/pipeline"
)

// The states of self-tuning.
const (
	// TuningOff lasts until the pipeline is edited, and TuningWaiting until something else changes.
	TuningOff       = "off"
	TuningWaiting   = "waiting"
	TuningRecording = "recording"
	TuningTrying    = "trying"
	// TuningSettled says that no trial is worth its cost at the load that there is, or that is forecast.
	TuningSettled = "settled"
)

// The ends of a trial.
const (
	TrialMet    = "met"
	TrialMissed = "missed"
	// TrialYielded gave way to real work, and TrialFailed could not be run.
	TrialYielded = "yielded"
	TrialFailed  = "failed"
)

// Tuning is how "tuning: auto" stands with a pipeline. It is never changed once it is shown.
type Tuning struct {
	State  string `json:"state" enum:"off,waiting,recording,trying,settled"`
	Reason string `json:"reason"`
	// Applied is absent while ALPS and the file alone decide.
	Applied *Configuration `json:"applied,omitempty"`
	// Levels holds the cheapest configuration that has met both goals at each level of load.
	Levels []Level `json:"levels,omitempty"`
	TuningLog
}

// TuningLog is what self-tuning has done since the last edit that changed the pipeline's work.
type TuningLog struct {
	// Trials counts them by how they ended, and CoreSeconds is the cores that the finished ones held, times their length.
	Trials      map[string]int `json:"trials"`
	CoreSeconds float64        `json:"trial_core_seconds"`
	// Changes counts the configurations that were applied, and Undone those that broke a goal.
	Changes int `json:"changes"`
	Undone  int `json:"undone"`
	// LastChange says why the pipeline last got a configuration, or lost one.
	LastChange string `json:"last_change,omitempty"`
	// Recent holds the last trials, the oldest first.
	Recent []PastTrial `json:"recent_trials,omitempty"`
}

// Configuration is a way to run a pipeline. A setting that is absent is left to the engine.
type Configuration struct {
	// Tasks has the size of each stage, in order. For a running pipeline it is a ceiling, or 0 for none.
	Tasks             []int   `json:"tasks"`
	CheckpointSeconds float64 `json:"checkpoint_seconds,omitempty"`
	Batch             int     `json:"batch,omitempty"`
	MemoryBytes       int64   `json:"memory_bytes,omitempty"`
	Slots             int     `json:"slots,omitempty"`
}

// ConfigurationOf describes sizes and settings.
func ConfigurationOf(tasks []int, settings pipeline.Settings) Configuration {
	return Configuration{tasks, settings.Checkpoint.Seconds(), settings.Batch, settings.Memory, settings.Slots}
}

func (c Configuration) String() string {
	sizes := make([]string, len(c.Tasks))
	for i, tasks := range c.Tasks {
		if sizes[i] = strconv.Itoa(tasks); tasks == 0 {
			sizes[i] = "any"
		}
	}
	text := strings.Join(sizes, "+") + " tasks"
	if !slices.ContainsFunc(c.Tasks, func(tasks int) bool { return tasks > 0 }) {
		text = "no ceiling on tasks"
	}
	if c.CheckpointSeconds > 0 {
		text += fmt.Sprint(", checkpoint ", roughly(c.CheckpointSeconds))
	}
	if c.Batch > 0 {
		text += fmt.Sprint(", batch ", c.Batch)
	}
	if c.MemoryBytes > 0 {
		text += ", memory " + humanize.IBytes(uint64(c.MemoryBytes))
	}
	if c.Slots > 0 {
		text += fmt.Sprint(", slots ", c.Slots)
	}
	return text
}

// Level is what trials have found for one load.
type Level struct {
	Rate          float64       `json:"rate"`
	Configuration Configuration `json:"configuration"`
	// Cores and MemoryBytes are what it costs.
	Cores       float64 `json:"cores"`
	MemoryBytes int64   `json:"memory_bytes"`
}

// PastTrial is one that has ended.
type PastTrial struct {
	At            time.Time     `json:"at"`
	Rate          float64       `json:"rate"`
	Configuration Configuration `json:"configuration"`
	End           string        `json:"end" enum:"met,missed,yielded,failed"`
	// Result is what it measured, or why it measured nothing.
	Result string `json:"result"`
}

// Measured reports whether the readings tell of the present.
func (p *Picture) Measured() bool { return p.measured() }

// Strained reports whether a pipeline is missing its latency goal, by more than a hiccup. No trial may then compete with it.
func (p *Picture) Strained() bool { return p.Late(2) }

// Late reports whether an endless pipeline has missed its latency goal in each of its last few seconds.
func (p *Picture) Late(seconds int) bool {
	recent, goal := p.Readings.Recent, p.Spec.Goals.Latency.Seconds()
	onTime := func(point Point) bool { return float64(max(point.Latency, point.Lag)) <= goal }
	return p.measured() && p.Spec.Endless() && len(recent) >= seconds &&
		!slices.ContainsFunc(recent[len(recent)-seconds:], onTime)
}
