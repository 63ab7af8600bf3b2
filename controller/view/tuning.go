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
	State   string         `json:"state" enum:"off,waiting,recording,trying,settled"`
	Reason  string         `json:"reason"`
	Applied *Configuration `json:"applied,omitempty" doc:"Absent while ALPS and the file alone decide"`
	Levels  []Level        `json:"levels,omitempty" doc:"The cheapest configuration to meet both goals at each load"`
	TuningLog
}

// TuningLog is what self-tuning has done since the last edit that changed the pipeline's work.
type TuningLog struct {
	Trials      map[string]int `json:"trials" doc:"How many have ended in each way"`
	CoreSeconds float64        `json:"trial_core_seconds" doc:"The cores that the finished ones held, times their length"`
	Changes     int            `json:"changes" doc:"How many configurations were applied"`
	Undone      int            `json:"undone" doc:"How many of those broke a goal"`
	LastChange  string         `json:"last_change,omitempty" doc:"Why the pipeline last got a configuration, or lost one"`
	Recent      []PastTrial    `json:"recent_trials,omitempty" doc:"The last trials, the oldest first"`
}

// Configuration is a way to run a pipeline. A setting that is absent is left to the engine.
type Configuration struct {
	Tasks             []int   `json:"tasks" doc:"By stage, in order; for a running pipeline a ceiling, or 0 for none"`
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
	Rate          float64       `json:"rate" doc:"The load, in records per second"`
	Configuration Configuration `json:"configuration"`
	Cores         float64       `json:"cores" doc:"What it costs"`
	MemoryBytes   int64         `json:"memory_bytes" doc:"What it costs"`
}

// PastTrial is one that has ended.
type PastTrial struct {
	At            time.Time     `json:"at"`
	Rate          float64       `json:"rate" doc:"The load, in records per second"`
	Configuration Configuration `json:"configuration"`
	End           string        `json:"end" enum:"met,missed,yielded,failed"`
	Result        string        `json:"result" doc:"What it measured, or why it measured nothing"`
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
