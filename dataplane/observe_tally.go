package dataplane

// Tally is where the records of one attempt went.
type Tally struct {
	Read, Filtered int64
	// Written is by the name of the write.
	Written map[string]int64
}

// Tally accounts for a job that runs in one process, and leaves out its earlier attempts.
func (j *Job) Tally() Tally {
	tally := Tally{Read: j.meter.counted().Read, Filtered: j.meter.filtered.Load(), Written: map[string]int64{}}
	for _, sink := range j.sinks {
		if sink.stage != j.rejects() {
			tally.Written[sink.step] = sink.written.Load()
		}
	}
	return tally
}
