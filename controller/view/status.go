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
	// Lead is the worker that reads the sources and writes the sinks.
	Lead    string `json:"lead,omitempty"`
	Attempt uint64 `json:"attempt"`
	// Epoch is that of the plan, and Settled says that all state has reached its owners under it.
	Epoch      uint64            `json:"epoch"`
	Settled    bool              `json:"settled"`
	Checkpoint *CheckpointStatus `json:"checkpoint,omitempty"`
	// Checkpoints holds the recent ones, the oldest first.
	Checkpoints []CheckpointStatus `json:"checkpoints,omitempty"`
	// Restore is set if the present attempt loaded a checkpoint.
	Restore *RestoreStatus `json:"restore,omitempty"`
	// ExpectedOutage is for how many seconds output would stop if the worst of its workers to lose were killed.
	// It is absent unless the pipeline runs, and the other workers have the slots to go on with it.
	ExpectedOutage float64 `json:"expected_outage_seconds,omitempty"`
	// Recovery is absent unless the pipeline runs, takes checkpoints, and has shown its arrivals and its work.
	Recovery *scaler.Recovery `json:"recovery,omitempty"`
	// Tuning is absent unless its file has "tuning: auto".
	Tuning *Tuning `json:"tuning,omitempty"`
	// Sharing is absent for a group, and for a pipeline on Flink.
	Sharing *Sharing `json:"sharing,omitempty"`
	// StateSize is absent if it holds none, and for a member, whose state is counted with its group's.
	StateSize *StateSize `json:"state_size,omitempty"`
	// Stages has each after those that it reads.
	Stages []StageStatus `json:"stages"`
	// Now says why nothing is being done, the most decisive cause first.
	Now []Cause `json:"now"`
	// Sources holds those whose arrivals are known.
	Sources  []scaler.Demand `json:"sources,omitempty"`
	Forecast *ForecastStatus `json:"forecast,omitempty"`
	Flink    *FlinkStatus    `json:"flink,omitempty"`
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
	URL   string `json:"url"`
	JobID string `json:"job_id,omitempty"`
	// Savepoint is the one that its steps go on from.
	Savepoint string `json:"savepoint,omitempty"`
	// Advice is on what only the owner of a job can change.
	Advice string `json:"advice,omitempty"`
}

// ForecastStatus is the arrivals to expect at all sources together.
type ForecastStatus struct {
	// Path has an estimate for each step from Start on.
	Start       time.Time           `json:"start"`
	StepSeconds float64             `json:"step_seconds"`
	Path        []forecast.Estimate `json:"path"`
	// SeasonSeconds holds the periods that the load repeats with.
	SeasonSeconds []float64 `json:"season_seconds,omitempty"`
	// Accuracy is that of recent forecasts as far ahead as the end of Path.
	Accuracy forecast.Accuracy `json:"accuracy"`
}

// CheckpointStatus describes a checkpoint. Written is the part of its bytes that is new in it.
type CheckpointStatus struct {
	Number  uint64    `json:"number"`
	At      time.Time `json:"at"`
	Bytes   int64     `json:"bytes"`
	Written int64     `json:"written"`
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
