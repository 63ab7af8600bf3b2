package trial

import "github.com/tsalps/tsalps/pipeline"

// WorkerBytes is the memory of a worker's process, beside its state.
const WorkerBytes = 48 << 20

// Usage follows the state of a copy through its observations.
type Usage struct {
	// resident is the most bytes that were in memory at once, and total the most in memory and on disk.
	resident, total int64
}

// Note takes in an observation.
func (u *Usage) Note(observation *pipeline.Observation) {
	var resident, spilled int64
	for _, stage := range observation.Stages {
		for _, task := range stage.Tasks {
			resident, spilled = resident+task.StateBytes, spilled+task.SpilledBytes
		}
	}
	u.resident, u.total = max(u.resident, resident), max(u.total, resident+spilled)
}

// Footprint is that of a Copy on the built-in dataplane, which runs on so many workers.
func (u *Usage) Footprint(configuration Configuration, workers int) (cores float64, memory int64) {
	for _, tasks := range configuration.Tasks {
		cores += float64(tasks)
	}
	return cores, int64(workers)*WorkerBytes + u.resident
}
