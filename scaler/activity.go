package scaler

import (
	"slices"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// A stage is saturated when its busiest task works this share of the time.
	saturatedShare = 0.93
	// A stage is blocked when its tasks wait for their output this share of the time.
	blockedShare = 0.5
	// Work is reported when it is done, so nothing can be said of less time than this many records take.
	fewRecords = 4
)

// activity is what the tasks of a stage have been doing lately.
type activity struct {
	// throughput is in records a second; busy and upkeep are in tasks kept occupied.
	throughput, busy, upkeep average
	// blocked is a share of the tasks' time.
	blocked average
	tasks   []taskActivity
	// resized says that the number of tasks has just changed, so that only upkeep is remembered from before.
	resized bool
}

type taskActivity struct {
	// load is the share of its time that it works.
	load average
	// silent is the seconds for which it has had input and finished nothing.
	silent float64
}

// observe takes an interval of so many seconds. cost is the seconds of one record, or 0 if that is unknown.
func (a *activity) observe(tasks []pipeline.TaskObservation, done work, seconds, cost float64) {
	if a.resized = len(a.tasks) != len(tasks); a.resized {
		*a = activity{resized: true, upkeep: a.upkeep, tasks: make([]taskActivity, len(tasks))}
	}
	kept, blocked := fading(seconds, max(quickMemory, fewRecords*cost)), done.blocked
	for i, observed := range tasks {
		task := &a.tasks[i]
		task.load.add(observed.Busy.Seconds()+observed.Upkeep.Seconds(), seconds, kept)
		if task.silent += seconds; observed.Queued == 0 || observed.Records > 0 {
			task.silent = 0
		}
		// A task whose output is stuck cannot say so until it is free again.
		if cost > 0 && task.silent > fewRecords*cost {
			blocked += seconds
		}
	}
	a.throughput.add(done.records, seconds, kept)
	a.busy.add(done.busy+done.upkeep, seconds, kept)
	a.blocked.add(blocked, seconds*float64(len(tasks)), kept)
	a.upkeep.add(done.upkeep, seconds, fading(seconds, longMemory))
}

func (a *activity) saturated() bool {
	return slices.ContainsFunc(a.tasks, func(task taskActivity) bool { return task.load.value() >= saturatedShare })
}

func (a *activity) isBlocked() bool { return a.blocked.value() >= blockedShare }
