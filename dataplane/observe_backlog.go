package dataplane

import "time"

// tolerableWait is the arrivals, in time, that may wait at the sources of a job that keeps up.
const tolerableWait = 100 * time.Millisecond

// Behind reports whether input waits, or may. It asks no other worker, so it costs far less than Observe.
func (j *Job) Behind() bool {
	if !j.observing.TryLock() {
		return false // The observation under way will tell.
	}
	defer j.observing.Unlock()
	elapsed := time.Since(j.observedAt).Seconds()
	for _, source := range j.sources {
		demand := source.input.Demand()
		arrived := max(demand.Arrived-source.observedArrivals, 0)
		if demand.Unknown || float64(demand.Backlog)*elapsed > float64(arrived)*tolerableWait.Seconds() {
			return true
		}
	}
	return false
}
