package dataplane

import (
	"cmp"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/connector/file"
	"github.com/tsalps/tsalps/pipeline/threads"
	"github.com/tsalps/tsalps/statemgr"
)

const (
	// quietTicks with no input bring a checkpoint, so that a job at rest has nothing left to save.
	quietTicks = 2
	// slowTicks is how many may pass while a job catches up, and while a consumer group waits for its offsets.
	slowTicks = 5
	// A job is behind if reading its backlog would take more than a tick divided by behindPart.
	behindPart = 4
)

// cadence is when a job seals its output and takes checkpoints. Where the plan makes those sparse,
// a plain barrier comes at each tick in between, and becomes a checkpoint if something cannot wait.
type cadence struct {
	interval time.Duration
	// nextCommit and nextTick are zero if the output is committed only at the end.
	lastSeal, nextCommit, nextTick time.Time
	// dealt is how many records had been read at the last tick, and behind says that many more were waiting.
	dealt  int64
	behind bool
}

// sparse reports whether checkpoints are further apart than ticks.
func (c *coordinator) sparse() bool { return c.interval > c.checkpoints.Interval }

// setInterval follows a plan's setting, which counts from the last checkpoint.
func (c *coordinator) setInterval(setting time.Duration) {
	interval := c.checkpoints.Interval
	if c.store != nil && c.group == nil { // A group's queues, edits and lifts all go by its checkpoints.
		interval = cmp.Or(setting, interval)
	}
	if interval != c.interval && !c.nextCommit.IsZero() {
		c.nextCommit = c.lastSeal.Add(interval)
	}
	c.interval = interval
}

// schedule makes a barrier a tick or a seal, if it is time for one.
func (c *coordinator) schedule(b *barrier) {
	if c.committing != nil {
		return
	}
	now := b.due
	if b.tick = c.sparse() && !now.Before(c.nextTick); b.tick {
		c.nextTick = following(c.nextTick, c.checkpoints.Interval, now)
	}
	if c.hurried.Swap(false) || c.endangered(b) || b.tick && c.cannotWait(now) {
		c.nextCommit = now
	}
	if b.seal = !c.nextCommit.IsZero() && !now.Before(c.nextCommit); b.seal {
		c.lastSeal, c.nextCommit = now, following(c.nextCommit, c.interval, now)
		c.turnedOver.Store(false)
	} else if b.tick {
		c.doze.commits++
	}
}

func (j *Job) noteTurnover() {
	if j.store != nil && !j.turnedOver.Swap(true) {
		threads.Wake(j.wanted)
	}
}

// endangered reports whether a failure could lose what was read of followed files. That
// does not wait for a tick, since a whole interval is at stake, unless the last seal is more recent than one.
func (c *coordinator) endangered(b *barrier) bool {
	return c.sparse() && c.spec.Settings.Checkpoint == 0 && c.turnedOver.Load() &&
		(b.tick || b.due.Sub(c.lastSeal) >= c.checkpoints.Interval)
}

// cannotWait is called at a tick, and reports whether anything needs a checkpoint before the next.
func (c *coordinator) cannotWait(now time.Time) bool {
	if c.doze.commits >= quietTicks || slices.ContainsFunc(c.sources, troubled) ||
		slices.ContainsFunc(c.progress, func(p *progress) bool { return c.outgrows(p, now) }) {
		return true
	}
	if c.spec.Settings.Checkpoint != 0 {
		return false
	}
	// Without one after catching up, the next failure would go back by that backlog as well as by the interval.
	if c.caughtUp() || slices.ContainsFunc(c.sources, fleeting) {
		return true
	}
	if c.nextTick.Sub(c.lastSeal) > slowTicks*c.checkpoints.Interval && (c.behind || slices.ContainsFunc(c.sources, grouped)) {
		return true
	}
	due := c.nextTick.Add(-max(c.checkpoints.Interval, c.spec.Goals.Latency))
	return slices.ContainsFunc(c.sinks, func(s *sink) bool { return s.unpublished.overdue(due, c.lastSeal) })
}

// caughtUp notes whether the job is behind, and reports whether it has just ceased to be.
func (c *coordinator) caughtUp() bool {
	var dealt, backlog int64
	for _, source := range c.sources {
		demand := source.input.Demand()
		dealt, backlog = dealt+source.numbering.taken.Load(), backlog+demand.Backlog-demand.Stalled
	}
	wasBehind := c.behind
	c.behind, c.dealt = backlog > 1+(dealt-c.dealt)/behindPart, dealt
	return wasBehind && !c.behind
}

func grouped(s *source) bool { return s.Capabilities().KeepsPosition }

// outgrows reports whether a stage is about to give up a journal, where saving all of its state would then cost more.
func (c *coordinator) outgrows(stage *progress, now time.Time) bool {
	expected := float64(stage.journalled) * c.interval.Seconds() / now.Sub(c.lastSeal).Seconds()
	return stage.crowded && statemgr.Amplification*expected < float64(stage.held)
}

// troubled is for MQTT, which reconnects only soon after a checkpoint.
func troubled(s *source) bool {
	return s.Capabilities().NeedsCommits && connector.TroubleOf(s.input).Cause != nil
}

// fleeting reports whether the input cannot be read again, so that what came since the last checkpoint is in a spool or nowhere.
func fleeting(s *source) bool {
	return !s.Capabilities().Rewinds || file.IsDevice(s.URL)
}
