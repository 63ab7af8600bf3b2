package scaler

import "github.com/tsalps/tsalps/pipeline"

const (
	// A stage is saturated when its busiest task works this share of the time.
	saturatedShare = 0.93
	// A stage is blocked when its tasks wait for their output this share of the time.
	blockedShare = 0.5
	// Work is reported when it is done, so nothing can be said of less time than this many records take.
	fewRecords = 4
)

// work is what all the tasks of a stage did in one interval. Times are in seconds.
// rows is the state that they held at its end.
type work struct{ records, bytes, busy, upkeep, blocked, rows float64 }

// activity is what the tasks of a stage have been doing since its layout last changed.
type activity struct {
	latest work
	// throughput is in records a second, and upkeep in tasks kept occupied.
	throughput, upkeep average
	// blocked is a share of the tasks' time, and hottest the share that the busiest of them works.
	blocked average
	hottest float64
	tasks   []taskActivity
	// readings counts the observations, of which the first so many were cold, and age is their seconds.
	readings, cold int
	age            float64
}

type taskActivity struct {
	// busy is the seconds that it has worked of late, which fade as throughput does.
	busy float64
	// records and worked are what it has finished, and the seconds that took. They fade slowly.
	records, worked float64
	// silent is the seconds for which it has had input and finished nothing.
	silent float64
}

// restart forgets all but the upkeep, which comes too seldom to be measured anew each time.
func (a *activity) restart(tasks int) {
	*a = activity{upkeep: a.upkeep, tasks: append(a.tasks[:0], make([]taskActivity, tasks)...)}
}

// observe takes an interval of so many seconds. cost is the seconds of one record, or 0 if that is unknown.
func (a *activity) observe(tasks []pipeline.TaskObservation, seconds, cost float64) {
	const second = 1e-9
	kept, keptLong := fading(seconds, max(quickMemory, fewRecords*cost)), fading(seconds, longMemory)
	done, busiest := work{}, 0.0
	for i := range tasks {
		observed, task := &tasks[i], &a.tasks[i]
		records, busy, upkeep := float64(observed.Records), float64(observed.Busy)*second, float64(observed.Upkeep)*second
		done.records, done.bytes = done.records+records, done.bytes+float64(observed.Bytes)
		done.busy, done.upkeep, done.blocked = done.busy+busy, done.upkeep+upkeep, done.blocked+float64(observed.Blocked)*second
		done.rows += float64(observed.StateRows)
		task.busy = task.busy*kept + busy + upkeep
		task.records, task.worked = task.records*keptLong+records, task.worked*keptLong+busy
		if task.busy > busiest {
			busiest = task.busy
		}
		if task.silent += seconds; observed.Queued == 0 || observed.Records > 0 {
			task.silent = 0
		}
		// A task whose output is stuck cannot say so until it is free again.
		if cost > 0 && task.silent > fewRecords*cost {
			done.blocked += seconds
		}
	}
	a.throughput.add(done.records, seconds, kept)
	a.blocked.add(done.blocked, seconds*float64(len(tasks)), kept)
	a.upkeep.add(done.upkeep, seconds, keptLong)
	a.latest, a.hottest, a.readings, a.age = done, busiest/a.throughput.weight, a.readings+1, a.age+seconds
}

func (a *activity) saturated() bool { return a.hottest >= saturatedShare }

func (a *activity) isBlocked() bool { return a.blocked.value() >= blockedShare }

// totals returns the records that all tasks have finished of late, the seconds that took, and the most seconds of one task.
func (a *activity) totals() (records, worked, most float64) {
	for _, task := range a.tasks {
		records, worked, most = records+task.records, worked+task.worked, max(most, task.worked)
	}
	return records, worked, most
}

// unevenness returns the busiest task's share of the work, or 0 unless it is more above the mean than chance explains.
func (a *activity) unevenness() float64 {
	// Records come in batches, so chance moves more than one at a time.
	const batch = 16
	records, worked, most := a.totals()
	mean := records / batch / float64(len(a.tasks))
	if worked == 0 || most/worked*records/batch <= worthwhile*mean+byChance(mean, len(a.tasks)) {
		return 0
	}
	return most / worked
}

// busiest returns the number of the task that has had the most records, and its share of them.
func (a *activity) busiest() (busiest int, share float64) {
	for i, task := range a.tasks {
		if task.records > a.tasks[busiest].records {
			busiest = i
		}
	}
	records, _, _ := a.totals()
	return busiest, a.tasks[busiest].records / max(records, 1)
}

// skew returns that share, or 0 unless it is more above the mean than hashing each record could make it by chance.
func (a *activity) skew() float64 {
	busiest, share := a.busiest()
	records, _, _ := a.totals()
	if mean := records / float64(len(a.tasks)); a.tasks[busiest].records <= rebalancedImbalance*mean+byChance(mean, len(a.tasks)) {
		return 0
	}
	return share
}

// capacity returns the records a second at which the busiest task would be full.
func (a *activity) capacity() float64 {
	records, worked, _ := a.totals()
	return records / worked / max(a.unevenness(), 1/float64(len(a.tasks)))
}
