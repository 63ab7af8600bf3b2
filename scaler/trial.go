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
	// tasks and cost are from before the growth; tasks is 0 when nothing is on trial.
	tasks int
	cost  float64
	// The rest of the trial is what has been done since.
	seconds float64
	done    work

	// After a failure the stage is kept to useful tasks until retryAt.
	useful         int
	retryAt, pause float64
}

// begin notes a growth from so many tasks, unless an earlier one is still on trial.
func (t *trial) begin(tasks int, before work) {
	if t.tasks == 0 && before.records > 0 && before.busy > 0 {
		t.tasks, t.cost, t.seconds, t.done = tasks, before.busy/before.records, 0, work{}
	}
}

func (t *trial) observe(done work, seconds float64) {
	t.seconds += seconds
	t.done.records += done.records
	t.done.busy += done.busy
}

// judge ends a trial that has run its time, and reports whether the stage must go back to t.useful tasks.
func (t *trial) judge(now float64, tasks int, saturated bool) bool {
	if t.tasks == 0 || t.seconds < trialLength || t.done.records == 0 {
		return false
	}
	before := float64(t.tasks)
	slowed := t.done.busy/t.done.records > slowdown*t.cost
	// worth is the number of tasks that would have done the same work at the old cost.
	worth := t.done.records / t.seconds * t.cost
	t.tasks = 0
	if tasks <= t.useful && now < t.retryAt {
		// Going back was on trial. If records are as slow as ever, the tasks were not the cause.
		if slowed {
			t.retryAt = now
		}
		return false
	}
	if !saturated || !slowed || worth-before >= leastGain*(float64(tasks)-before) || float64(tasks) <= before {
		return false
	}
	t.useful, t.pause = int(max(before, math.Round(worth))), min(max(2*t.pause, firstRetry), lastRetry)
	t.retryAt = now + t.pause
	t.tasks, t.seconds, t.done = t.useful, 0, work{}
	return true
}

// mostTasks returns the size above which tasks are known not to help.
func (t *trial) mostTasks(now float64) float64 {
	if now < t.retryAt {
		return float64(t.useful)
	}
	return math.Inf(1)
}
