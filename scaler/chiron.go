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
	// A silent worker is allowed for in a goal of at least silenceRoom times its silence.
	silenceRoom = 5
	// keptGaps is how many checkpoints in a row must have come early for the next to be expected early.
	keptGaps = 4
)

// Reserve is what a pipeline would have once the worst of its workers to lose were lost.
type Reserve struct {
	// Spare is the slots beyond those of its plan. It is negative if some of those would be lacking.
	Spare int
	// Cores is 0 if there would be as many as now.
	Cores int
	// Alone says that no other worker could take over. The rest is then for one that replaces it at once.
	Alone bool
	// Silence is how much longer it takes to notice a worker that falls silent than one that dies.
	Silence time.Duration
}

// chiron keeps the recovery goal, by the checkpoint interval, the sizes after a failure and, failing those, headroom.
type chiron struct {
	engine  *engine
	spec    *pipeline.Spec
	stages  []*stage
	model   recovery.Model
	costs   recovery.Costs
	reserve Reserve
	// frozen says that no size may change.
	frozen bool

	// seen is the latest, if the job takes checkpoints, and failover the same if the engine recovers by itself.
	seen     *pipeline.CheckpointObservation
	failover *pipeline.Failover
	// unread is the records that waited at the sources at seenAt, which was lapse seconds ago.
	seenAt        time.Time
	unread, lapse float64
	// rate is the arrivals, and ahead those that a promise allows for. level is their mean while they only waver.
	rate, ahead float64
	level       average

	// interval is the one that is wanted, or 0 for the engine's own. inForce is that of the plan.
	interval, inForce time.Duration
	follower          recovery.Follower
	// reviewedAt is the time of the last review, and reviewedFor its load. countedAt is when a checkpoint last came to count.
	reviewedAt, reviewedFor, countedAt float64
	// gaps holds the seconds between the last few checkpoints under the interval in force.
	gaps []float64

	// recovering is nil unless a recovery is under way. unreported says that the outcome of the last has yet to be told.
	recovering *ongoingRecovery
	unreported bool
}

// SetReserve holds from the next observation on. Until it is called, a failure is taken to leave all the slots that are wanted.
func (a *ALPS) SetReserve(reserve Reserve) { a.chiron.reserve = reserve }

// Freeze says whether changes of size are being held back, so that none is counted on after a failure.
func (a *ALPS) Freeze(frozen bool) { a.chiron.frozen = frozen }

// Lapse says how long ago the last observation was. A failure now would go back that much further.
func (a *ALPS) Lapse(since time.Duration) { a.chiron.lapse = max(since.Seconds(), 0) }

// observe takes each observation, even one that ALPS cannot use.
func (c *chiron) observe(plan pipeline.Plan, observation *pipeline.Observation, withheld State) {
	if plan.Settings.Checkpoint != c.inForce {
		c.inForce, c.gaps = plan.Settings.Checkpoint, c.gaps[:0]
	}
	if c.reviewedAt == 0 {
		c.interval = c.inForce
	}
	if observation.Checkpoints == nil || observation.Interval <= 0 || len(observation.Stages) != len(c.stages) {
		return
	}
	c.followFailover(observation)
	c.seen = copied(c.seen, observation.Checkpoints)
	reading, unread := readingOf(observation)
	c.unread, c.seenAt, c.lapse = unread, observation.At, 0
	if c.costs.Observe(c.seen, reading.Read); c.seen.Count > 0 {
		gap := (c.engine.now - c.countedAt) / float64(c.seen.Count)
		c.gaps, c.countedAt = append(slices.Delete(c.gaps, 0, len(c.gaps)/keptGaps), gap), c.engine.now
	}
	restorers := c.restorers(observation.Cores, func(i int) int { return len(observation.Stages[i].Tasks) })
	c.model.SeeRestore(observation.Restore, restorers)
	if c.recovering != nil {
		c.watch(reading, observation, withheld == Troubled)
	}
}

// copied returns kept, or a new one if that is nil, with the value of latest.
func copied[T any](kept, latest *T) *T {
	if kept == nil {
		kept = new(T)
	}
	*kept = *latest
	return kept
}

// restorers returns how many of the cores restore state, when the stages have so many tasks.
func (c *chiron) restorers(cores int, tasksOf func(stage int) int) float64 {
	tasks := 0
	for i, s := range c.stages {
		if s.Partitioning != pipeline.None {
			tasks += tasksOf(i)
		}
	}
	return float64(max(min(tasks, cmp.Or(cores, tasks)), 1))
}

// knows reports whether a recovery can be predicted, which takes checkpoints, arrivals and work.
func (c *chiron) knows() bool {
	return c.seen != nil && slices.ContainsFunc(c.stages, func(s *stage) bool { return s.cost.known() }) &&
		!slices.ContainsFunc(c.stages, func(s *stage) bool { return s.source != nil && s.source.kind != live })
}

// goal returns the seconds that the recovery from a worker's death is planned to take at most.
func (c *chiron) goal() float64 {
	goal, silence := c.spec.Goals.Recovery.Seconds(), c.reserve.Silence.Seconds()
	if goal >= silenceRoom*silence {
		return goal - silence
	}
	return goal
}

// effective returns the time between checkpoints under a plan that has this interval.
func (c *chiron) effective(interval time.Duration) time.Duration {
	if c.seen == nil || c.seen.Longest <= 0 {
		return cmp.Or(interval, recovery.DefaultInterval)
	}
	if c.spec.Adopts() && (c.frozen || c.spec.Advise) { // No checkpoint is then added to the job's own.
		return c.seen.Longest
	}
	return min(cmp.Or(interval, c.seen.Longest), c.seen.Longest)
}

// kept is effective, but for a job that takes checkpoints sooner of its own accord, as for output that waits.
func (c *chiron) kept(interval time.Duration) time.Duration {
	planned := c.effective(interval)
	if interval != c.inForce || len(c.gaps) < keptGaps {
		return planned
	}
	if longest := max(slices.Max(c.gaps), c.engine.now-c.countedAt); longest*notableChange < planned.Seconds() {
		return max(duration(longest).Round(pipeline.ShortestCheckpoint), pipeline.ShortestCheckpoint)
	}
	return planned
}

// behind returns the records that a failure now would leave to be read, beyond those that are always in flight.
// Checkpoints that were on time are taken to have stayed so.
func (c *chiron) behind() float64 {
	const jitter = 0.02
	interval, age := c.kept(c.inForce).Seconds(), c.seen.Age.Seconds()
	took := c.costs.At(c.rate)(interval).Took
	if oldest := interval + took; age <= oldest && age+c.lapse > oldest+jitter {
		return c.unread + c.rate*(took+math.Mod(age+c.lapse-took, interval)-inFlight)
	}
	return c.unread + max(float64(c.seen.Replay), 0) + c.rate*(c.lapse-inFlight)
}

// failure describes one that is followed by a catch-up, while records arrive at rate.
func (c *chiron) failure(after catchUp, rate float64) recovery.Failure {
	f := recovery.Failure{Rate: rate, Capacity: after.capacity, State: recovery.State{
		Rows: max(float64(c.seen.Rows), 0), Bytes: max(float64(c.seen.Bytes), 0),
		Cores: c.restorers(c.cores(), func(i int) int { return after.layouts[i].tasks }),
	}}
	if c.failover != nil {
		f.Start = max(c.failover.Detect+c.failover.Start, 0).Seconds()
	} else if c.engine.restarts() {
		f.Start, f.State = c.engine.pause, recovery.State{}
	}
	return f
}
