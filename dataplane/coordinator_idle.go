package dataplane

import (
	"slices"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

const (
	// A job dozes once calmCommits have passed with nothing to do, and then looks at its clocks only every longestDoze.
	calmCommits = 3
	longestDoze = 30 * time.Second
)

// doze lets a job that has no input leave out the barriers for commits and totals, which would find nothing to do.
// Thousands of such jobs would otherwise keep a core busy. Every other reason for a barrier wakes it.
type doze struct {
	// since is when the job was last woken, and commits counts those that it has begun, or left out at a tick, from then on.
	since   time.Time
	commits int
}

// dozing reports whether all that the job has read has been written and committed.
func (c *coordinator) dozing() bool {
	if c.doze.commits < calmCommits || c.members != nil || c.committing != nil || slices.ContainsFunc(c.spec.Steps, wakeful) {
		return false
	}
	if c.sparse() && c.lastSeal.Before(c.doze.since) {
		return false
	}
	// Rows may have to wait for their turn in each total, and then for a commit.
	passage := calmCommits * c.checkpoints.Interval
	for _, stage := range c.progress {
		if stage.listens() && stage.keyed.Patience > 0 {
			return false // It has to notice that its source is down.
		}
		if !stage.nextEmit.IsZero() {
			passage += 2 * stage.keyed.Interval
		}
	}
	return c.lastBarrier.Sub(c.doze.since) > passage && c.lastBarrier.Sub(c.putOff) > passage
}

// wakeful reports whether a step needs commits even without input. A write
// may hold rows back for a time of its own, and an MQTT read reconnects only soon after a commit.
func wakeful(step *pipeline.Step) bool {
	read, reads := step.Operation.(*pipeline.Read)
	write, writes := step.Operation.(*pipeline.Write)
	return reads && read.Capabilities().NeedsCommits || writes && write.Roll > 0
}

// wake ends any doze. The ticks that were left out are not made up for.
func (c *coordinator) wake() {
	now := time.Now()
	if c.dozing() {
		c.nextCommit, c.nextTick = resumed(c.nextCommit, c.interval, now), resumed(c.nextTick, c.checkpoints.Interval, now)
		for _, stage := range c.progress {
			if stage.keyed != nil {
				stage.nextEmit = resumed(stage.nextEmit, stage.keyed.Interval, now)
			}
		}
	}
	c.doze = doze{since: now}
}

func resumed(tick time.Time, interval time.Duration, now time.Time) time.Time {
	if tick.IsZero() || tick.After(now) {
		return tick
	}
	return following(tick, interval, now)
}
