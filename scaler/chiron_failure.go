package scaler

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/scaler/recovery"
)

const (
	// usualDelay is the most seconds from a worker's death until the next attempt is placed. More is silence, or a wait for slots.
	usualDelay = 0.8
	// A recovery is waited for during watchedGoals times its goal, and for at least leastWatched seconds.
	watchedGoals, leastWatched = 4, 60.0
)

// ongoingRecovery is a recovery under way.
type ongoingRecovery struct {
	recovery.Watch
	// tasks is how many the prediction was for. A change that was under way may give the new attempt others.
	tasks int
	// resumed says that the new attempt has been observed, under the plan of epoch.
	resumed bool
	epoch   uint64
	// elapsed is the seconds from the failure to the end of that first observation, and ran those until
	// the attempt ran, if the engine says.
	elapsed, ran float64
}

// Recover is told that the attempt under plan failed so long ago, and returns the stages that the next should start on.
// It is called again for as long as that cannot start. Resume must follow.
func (a *ALPS) Recover(plan pipeline.Plan, since time.Duration) []pipeline.StagePlan {
	c := &a.chiron
	if c.recovering = nil; !c.knows() || len(plan.Stages) != len(a.stages) {
		return plan.Stages
	}
	delay := 0.0
	if since.Seconds() > usualDelay {
		delay = since.Seconds()
	}
	after := c.begin(delay)
	stages := slices.Clone(plan.Stages)
	for i, s := range a.stages {
		if chosen := after.layouts[i]; chosen.tasks > max(stages[i].Parallelism, s.current.tasks) && chosen.tasks <= s.bounds.Max {
			stages[i], _ = s.realise(chosen)
		}
	}
	return stages
}

// Resume says that the next observation is the first of the new attempt, and ends so long after the failure.
func (a *ALPS) Resume(since time.Duration) {
	if recovering := a.chiron.recovering; recovering != nil {
		recovering.elapsed = since.Seconds()
	}
}

// Recovering reports whether a recovery has yet to catch up.
func (a *ALPS) Recovering() bool { return a.chiron.recovering != nil }

// begin starts to watch a recovery that is late by delay, and returns its catch-up.
func (c *chiron) begin(delay float64) catchUp {
	behind := c.behind()
	after := c.catchUpAfter(behind + delay*c.rate)
	failure := c.failure(after, c.rate)
	watch := recovery.Watch{Failure: failure, Terms: c.model.Expect(failure), Behind: behind, Delay: delay}
	c.recovering = &ongoingRecovery{Watch: watch, tasks: after.tasks()}
	return after
}

// catchUpAfter returns the catch-up for a failure that leaves so many records behind. Like any backlog, they are
// drained as soon as the latency goal asks, since that takes no more work than draining them slowly.
func (c *chiron) catchUpAfter(behind float64) catchUp {
	terms := c.model.Expect(c.failure(c.catchUpAt(0), c.rate))
	const shortest = 0.25
	drain := max(min(max(c.engine.goal, shortestDrain), (c.goal()-terms.Outage())/2), shortest)
	return c.catchUpFor(c.model.EstimateFor(terms.CapacityFor(behind, terms.Outage()+drain)))
}

// followFailover watches the recovery of an engine that has made it by itself.
func (c *chiron) followFailover(observation *pipeline.Observation) {
	latest := observation.Failover
	if latest == nil {
		return
	}
	if c.failover != nil && !latest.Last.At.Equal(c.failover.Last.At) && !latest.Last.At.IsZero() && c.knows() {
		c.lapse = max(latest.Last.At.Sub(c.seenAt).Seconds(), 0)
		c.begin(0)
		w, last := c.recovering, &latest.Last
		w.elapsed, w.ran = observation.At.Sub(last.At).Seconds(), max(last.Detect+last.Start+observation.Restore.Took, 0).Seconds()
		if w.Partial = !last.Lost; w.Partial {
			w.Terms.Start = max(w.Terms.Start-c.failover.Detect.Seconds(), c.failover.Start.Seconds(), 0)
		}
	}
	c.failover = copied(c.failover, latest)
	c.reserve = Reserve{Alone: latest.Slots == 0, Silence: max(latest.Silent-latest.Detect, 0)}
}

// readingOf also returns the part of what waits that is known, and has not been dealt to a task.
func readingOf(observation *pipeline.Observation) (reading recovery.Reading, unread float64) {
	reading.Seconds = observation.Interval.Seconds()
	for i := range observation.Stages {
		stage := &observation.Stages[i]
		for t := range stage.Tasks {
			task := &stage.Tasks[t]
			if reading.Busy = max(reading.Busy, task.Busy.Seconds()+task.Upkeep.Seconds()); stage.Source != nil {
				reading.Read, reading.Waiting = reading.Read+max(float64(task.Records), 0), reading.Waiting+max(float64(task.Queued), 0)
			}
		}
		if source := stage.Source; source != nil && source.Unknown {
			reading.Waiting = math.MaxFloat32
		} else if source != nil {
			unread += max(float64(source.Backlog)-float64(source.Stalled), 0)
		}
	}
	reading.Waiting += unread
	return reading, unread
}

// watch takes an observation of the new attempt. A recovery that a source or a sink holds up says nothing of the model.
func (c *chiron) watch(reading recovery.Reading, observation *pipeline.Observation, troubled bool) {
	w := c.recovering
	if troubled || w.elapsed <= 0 {
		c.recovering = nil
		return
	}
	if !w.resumed {
		w.resumed, w.epoch = true, observation.Epoch
		begins := max(w.elapsed-reading.Seconds, 0)
		w.Resume(min(cmp.Or(w.ran, begins), w.elapsed), max(begins, min(w.ran, w.elapsed)))
	}
	usual, tasks := 0.0, 0
	for i, s := range c.stages {
		if tasks += len(observation.Stages[i].Tasks); s.source != nil {
			usual += 1 + s.source.arrivals()*(inFlight+s.source.rhythm.period)
		}
	}
	reading.Replanned = observation.Epoch != w.epoch || tasks != w.tasks
	caughtUp := w.Observe(reading, usual)
	if caughtUp || w.Elapsed() > w.Delay+max(watchedGoals*c.goal(), leastWatched) {
		c.model.Learn(&w.Watch, observation.At, caughtUp)
		c.recovering, c.unreported = nil, true
	}
}
