package scaler

import "math"

const (
	// trialLength is the seconds that new tasks get to show what they can do.
	trialLength = 1.0
	// Growth has failed if it brought less than leastGain of the capacity
	// promised, because a record came to take slowdown times as long.
	leastGain = 0.25
	slowdown  = 1.5
	// firstRetry is the seconds until more tasks are tried again. Each failure doubles it, up to lastRetry.
	firstRetry, lastRetry = 30.0, 3600.0
)

// trial checks that growth helps. It does not when tasks share something that
// was already at its limit: each record then takes longer, and calls for yet more tasks.
type trial struct {
	attempt
	// After a failure the stage is kept to useful tasks until retryAt, which is pause seconds later.
	useful         int
	retryAt, pause float64
}

// attempt is a change that is being watched. Its zero value is none.
type attempt struct {
	// tasks and cost are from before the growth.
	tasks int
	cost  float64
	// seconds, records and busy are what has been done since.
	seconds, records, busy float64
	// suspect says that the stage has grown again because records slowed. It must then await the verdict.
	suspect bool
	// undoing says that the change is the way back from a failure.
	undoing bool
}

// grew notes a growth from so many tasks, which did that work just before.
func (t *trial) grew(tasks int, before work) {
	if before.records == 0 || before.busy == 0 {
		return
	}
	if cost := before.busy / before.records; t.tasks == 0 {
		t.attempt = attempt{tasks: tasks, cost: cost}
	} else {
		t.suspect = cost > slowdown*t.cost
	}
}

func (t *trial) observe(done work, seconds float64) {
	t.seconds, t.records, t.busy = t.seconds+seconds, t.records+done.records, t.busy+done.busy
}

// failed ends an attempt that has run its time, and reports whether the stage must go back to t.useful tasks.
func (t *trial) failed(now float64, tasks int, saturated bool) bool {
	if t.tasks == 0 || t.seconds < trialLength || t.records == 0 {
		return false
	}
	ended := t.attempt
	t.attempt = attempt{}
	slowed := ended.busy/ended.records > slowdown*ended.cost
	if ended.undoing {
		if slowed { // Records are as slow as ever, so the tasks were not the cause.
			t.retryAt = now
		}
		return false
	}
	// worth is the number of tasks that would have done the same work at the old cost.
	before, worth := float64(ended.tasks), ended.records/ended.seconds*ended.cost
	if !saturated || !slowed || tasks <= ended.tasks || worth-before >= leastGain*(float64(tasks)-before) {
		return false
	}
	t.useful, t.pause = int(max(before, math.Round(worth))), min(max(2*t.pause, firstRetry), lastRetry)
	t.retryAt, t.attempt = now+t.pause, attempt{tasks: t.useful, cost: ended.cost, undoing: true}
	return true
}

// mostTasks returns the size above which tasks are known not to help.
func (t *trial) mostTasks(now float64) float64 {
	if now < t.retryAt {
		return float64(t.useful)
	}
	return math.Inf(1)
}
