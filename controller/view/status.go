package view

import (
	"time"

	"github.com/tsalps/tsalps/forecast"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
)

// Status is a pipeline in full.
type Status struct {
	Summary
	Lead        string             `json:"lead,omitempty" doc:"The worker that reads the sources and writes the sinks"`
	Attempt     uint64             `json:"attempt" doc:"Rises with every start, as after a recovery or an edit"`
	Epoch       uint64             `json:"epoch" doc:"Rises with every change of plan"`
	Settled     bool               `json:"settled" doc:"All state has reached its owners under that plan"`
	Checkpoint  *CheckpointStatus  `json:"checkpoint,omitempty"`
	Checkpoints []CheckpointStatus `json:"checkpoints,omitempty" doc:"The recent ones, the oldest first"`
	Restore     *RestoreStatus     `json:"restore,omitempty" doc:"Set if the present attempt loaded a checkpoint"`

	ExpectedOutage float64 `json:"expected_outage_seconds,omitempty" doc:"The pause in output if its worst worker were lost"`

	Recovery  *scaler.Recovery `json:"recovery,omitempty" doc:"Absent until it runs with checkpoints, and has been measured"`
	Tuning    *Tuning          `json:"tuning,omitempty" doc:"Absent unless its file has tuning: auto"`
	Sharing   *Sharing         `json:"sharing,omitempty" doc:"Absent for a group, and for a pipeline on Flink"`
	StateSize *StateSize       `json:"state_size,omitempty" doc:"Absent if it has none; a member's counts with its group's"`
	Stages    []StageStatus    `json:"stages" doc:"Each comes after those that it reads"`
	Now       []Cause          `json:"now" doc:"Why nothing is being done, the most decisive cause first"`
	Sources   []scaler.Demand  `json:"sources,omitempty" doc:"Those whose arrivals are known"`
	Forecast  *ForecastStatus  `json:"forecast,omitempty"`
	Flink     *FlinkStatus     `json:"flink,omitempty"`
}

// StateSize is how much keyed state there is, and where.
type StateSize struct {
	Rows        int64 `json:"rows"`
	MemoryBytes int64 `json:"memory_bytes"`
	DiskBytes   int64 `json:"disk_bytes"`
}

// Add adds another to it.
func (s *StateSize) Add(other StateSize) {
	*s = StateSize{s.Rows + other.Rows, s.MemoryBytes + other.MemoryBytes, s.DiskBytes + other.DiskBytes}
}

// FlinkStatus is where a pipeline runs on Flink.
type FlinkStatus struct {
	URL       string `json:"url"`
	JobID     string `json:"job_id,omitempty"`
	Savepoint string `json:"savepoint,omitempty" doc:"The one that its steps go on from"`
	Advice    string `json:"advice,omitempty" doc:"On what only the owner of a job can change"`
}

// ForecastStatus is the arrivals to expect at all sources together.
type ForecastStatus struct {
	Start         time.Time           `json:"start" doc:"When the path begins"`
	StepSeconds   float64             `json:"step_seconds"`
	Path          []forecast.Estimate `json:"path" doc:"An estimate of the load for each step"`
	SeasonSeconds []float64           `json:"season_seconds,omitempty" doc:"The periods that the load repeats with"`
	Accuracy      forecast.Accuracy   `json:"accuracy" doc:"That of recent forecasts as far ahead as the path's end"`
}

// CheckpointStatus describes a checkpoint. Written is the part of its bytes that is new in it.
type CheckpointStatus struct {
	Number  uint64    `json:"number"`
	At      time.Time `json:"at"`
	Bytes   int64     `json:"bytes" doc:"The size of all that it needs"`
	Written int64     `json:"written" doc:"The bytes that are new in it"`
}

// CheckpointOf describes a checkpoint.
func CheckpointOf(c pipeline.Checkpoint) CheckpointStatus {
	return CheckpointStatus{Number: c.Number, At: c.At, Bytes: c.Bytes, Written: c.Written}
}

// RestoreStatus is what it took to load a checkpoint.
type RestoreStatus struct {
	Rows    int64   `json:"rows"`
	Bytes   int64   `json:"bytes"`
	Seconds float64 `json:"seconds"`
}

// Status leaves ExpectedOutage to a cluster.
func (p *Picture) Status() Status {
	record := &p.Record
	status := Status{
		Summary: p.Summary(), Lead: record.Lead, Attempt: record.Attempt,
		Epoch: record.Plan.Epoch, Settled: record.Settled == record.Plan.Epoch,
		Stages: p.stages(), Now: p.causes(), Sources: p.standing().Numbers.Sources, Tuning: p.Tuning,
	}
	if status.StateSize = p.stateSize(); !record.Group && p.Spec.Flink == nil {
		status.Sharing = &Sharing{Alone: p.whyAlone()}
	}
	if record.Checkpoint.Number > 0 {
		status.Checkpoint = new(CheckpointOf(record.Checkpoint))
		for _, earlier := range p.Readings.Checkpoints {
			if earlier.Number < status.Checkpoint.Number {
				status.Checkpoints = append(status.Checkpoints, earlier)
			}
		}
		status.Checkpoints = append(status.Checkpoints, *status.Checkpoint)
	}
	if restore := p.Seen.Restore; p.current() && restore != (pipeline.Restore{}) {
		status.Restore = &RestoreStatus{Rows: restore.Rows, Bytes: restore.Bytes, Seconds: restore.Took.Seconds()}
	}
	if p.Forecast != nil && record.Phase == raftstore.Running {
		status.Forecast = forecastStatusOf(p.Forecast)
	}
	if record.Phase == raftstore.Running {
		status.Recovery = p.standing().Numbers.Recovery
	}
	if flink := p.Spec.Flink; flink != nil {
		status.Flink = &FlinkStatus{URL: flink.URL, JobID: record.Flink.ID, Savepoint: record.Flink.Savepoint}
		if p.Spec.Adopts() {
			status.Flink.Advice = NeedlessCheckpoints(status.Recovery)
		}
	}
	return status
}

func (p *Picture) stateSize() *StateSize {
	var size StateSize
	for _, stage := range p.Readings.Stages {
		for _, task := range stage.Tasks {
			size.Add(task.State)
		}
	}
	if !p.current() || size == (StateSize{}) {
		return nil
	}
	return &size
}

func forecastStatusOf(predicted *scaler.Forecast) *ForecastStatus {
	status := &ForecastStatus{
		Start: predicted.Start.UTC(), StepSeconds: scaler.HistoryStep.Seconds(), Path: predicted.Path, Accuracy: predicted.Accuracy,
	}
	for _, season := range predicted.Seasons {
		status.SeasonSeconds = append(status.SeasonSeconds, season.Seconds())
	}
	return status
}
