package dataplane

import (
	"context"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/checkpoint"
	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/statemgr"
)

// CommitInterval is how often the output of a live job is made visible, and the time between checkpoints unless a plan sets it.
const CommitInterval = time.Second

// longestRest bounds the time between two steps of a move, where barriers are slow because queues are long.
const longestRest = 50 * time.Millisecond

// lookPause is the least time between barriers that only look whether a session, a join or a count window has rows due.
const lookPause = 20 * time.Millisecond

// coordinator is the one goroutine that changes a job's plan and walks its barriers, one thing at a time.
type coordinator struct {
	*Job
	progress []*progress
	// returns gives the coordinator back to its goroutine after a loan.
	returns  chan struct{}
	lastTask roster.TaskID
	// round is how many checkpoints have been cut, and read the records decoded before the last.
	round uint64
	read  int64
	cadence
	// nextMove is when more state is to move, or zero if none has to.
	nextMove time.Time
	// nextLook is zero unless something has stirred since lastBarrier.
	nextLook, lastBarrier time.Time
	// walked is how long that one took.
	walked time.Duration
	// restUntil is how long barriers wait after one that has searched the disk, and putOff how long only totals do.
	restUntil, putOff time.Time
	// committing is set while a commit is under way. The next one waits for it.
	committing *commit
	// clean is the roster whose retired tasks have nothing left once the commit under way is done.
	clean *roster.Roster
	// flushed is set once a barrier has followed the last of a group's input.
	flushed bool
	doze    doze
}

func newCoordinator(job *Job) *coordinator {
	c := &coordinator{Job: job, returns: make(chan struct{})}
	for _, stage := range job.stages {
		c.progress = append(c.progress, newProgress(stage))
	}
	return c
}

// begin is called once the sources are open, before they are read.
func (c *coordinator) begin(from *checkpoint.Manifest) {
	c.setClocks(from)
	for _, source := range c.sources {
		source.numbering.skipTo(from.Sources[source.stage.head().StateKey()].Records)
	}
	now := time.Now()
	for _, stage := range c.progress {
		stage.begin(now)
	}
	c.behind = c.checkpoints.From.Number > 0
	c.setRations()
	if c.members != nil {
		c.members.schedule(c.progress[c.group.keyed.index], now)
	}
	if c.Live() || c.store != nil {
		c.lastSeal, c.nextCommit, c.nextTick = now, now.Add(c.interval), now.Add(c.checkpoints.Interval)
	}
	if c.costs.Stand(checkpoint.CutPoint{At: now}, &c.last); c.store != nil {
		keep := c.last.Blobs()
		c.threads.Go(func() { checkpoint.Sweep(c.running, c.store, c.id, keep) })
	}
}

func (c *coordinator) run() {
	defer func() {
		// Nothing is put in the store once the job is said to have ended.
		if c.committing != nil {
			<-c.committing.done
		}
	}()
	for c.await() {
		c.step()
	}
}

// step walks the next barrier, and starts what follows from it.
func (c *coordinator) step() {
	b := c.plan(time.Now())
	if b.final && c.committing != nil {
		c.awaitCommit()
	}
	if c.check(c.walk(b)); b.seal && c.running.Err() == nil {
		c.doze.commits++
		c.startCommit(b)
	}
	if len(b.lifts) > 0 {
		// The reader has been held since the cut, for the members to leave.
		c.group.read.source.dealing.Unlock()
	}
	switch {
	case c.running.Err() != nil:
	case b.final:
		c.awaitCommit()
		c.end(concluded{finished: b.finished() && (c.depot == nil || !c.depot.Owes())})
	default:
		c.walked = time.Since(b.due)
		c.check(c.follow(b))
	}
}

// followCommit is called once the commit under way is over.
func (c *coordinator) followCommit() {
	c.awaitCommit()
	c.check(c.settle(c.clean))
}

// await serves requests until there is a reason for a barrier, and reports whether the job still runs.
func (c *coordinator) await() bool {
	for c.running.Err() == nil {
		var committed <-chan struct{}
		if c.committing != nil {
			committed = c.committing.done
		}
		var timer <-chan time.Time
		if next := c.nextDue(); !next.IsZero() {
			timer = time.After(time.Until(c.rested(next)))
		}
		stirred := c.stirred
		if !c.nextLook.IsZero() {
			stirred = nil
		}
		var fed <-chan struct{}
		if c.doze.commits > 0 { // A busy job hears of its input once for each commit.
			fed = c.fed
		}
		select {
		case <-fed:
			c.wake()
		case <-c.wanted:
			c.wake()
			now := time.Now()
			if c.rested(now).Equal(now) {
				return true
			}
			c.nextLook = now
		case <-stirred:
			c.wake()
			c.nextLook = c.lastBarrier.Add(c.pause())
		case <-timer:
			return true
		case c.loans <- c:
			<-c.returns
			c.wake()
		case <-committed:
			c.followCommit()
		case <-c.running.Done():
		}
	}
	return false
}

// pause returns the time from one barrier to the next that only looks. All rows of a
// group's keyed steps wait for that, so it looks more often as long as that costs little.
func (c *coordinator) pause() time.Duration {
	const shortest, restFactor = 8 * time.Millisecond, 4
	if c.members == nil {
		return lookPause
	}
	return min(max(restFactor*c.walked, shortest), lookPause)
}

// borrow lends the coordinator to the caller between two barriers. It is nil if the job or ctx has ended.
func (j *Job) borrow(ctx context.Context) (_ *coordinator, giveBack func(), _ error) {
	select {
	case c := <-j.loans:
		return c, func() { c.returns <- struct{}{} }, nil
	case <-j.running.Done():
		return nil, nil, nil
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// nextDue returns when the clock next calls for a barrier, or zero if it never does.
func (c *coordinator) nextDue() time.Time {
	if c.dozing() && !c.hurried.Load() && c.settled.Load() == c.epoch { // A change of plan goes on at its own pace.
		return c.lastBarrier.Add(longestDoze)
	}
	times := []time.Time{c.nextMove, c.nextLook}
	if c.committing == nil {
		if times = append(times, c.nextCommit); c.hurried.Load() {
			return time.Now()
		} else if c.sparse() {
			times = append(times, c.nextTick)
		}
	}
	for _, stage := range c.progress {
		times = append(times, stage.nextEmit)
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// follow arranges what has to come after a barrier for a change of plan to be complete.
func (c *coordinator) follow(b *barrier) error {
	if b.move {
		c.nextMove = time.Time{}
	}
	switch {
	case slices.ContainsFunc(c.progress, func(p *progress) bool { return p.moved < statemgr.Shards }):
		if b.move {
			// Records get as long as the step took, so that none waits behind two.
			c.nextMove = time.Now().Add(min(time.Since(b.due), longestRest))
		}
	case c.store == nil || !c.roster.HasRetired():
		return c.settle(c.roster)
	case b.cut:
		c.clean = c.roster
	case c.clean != c.roster:
		// Retired tasks have journals, which only a checkpoint relieves them of.
		c.nextCommit = b.due
	}
	return nil
}

// settle completes the change to a roster, if that is still the one in force.
func (c *coordinator) settle(clean *roster.Roster) (err error) {
	if clean != c.roster || c.running.Err() != nil {
		return context.Cause(c.running)
	}
	if clean.HasRetired() {
		err = c.enforce(c.roster.WithoutRetired(), c.epoch)
	}
	c.settled.Store(c.epoch)
	return err
}

// following returns the first tick after now, skipping those that were missed.
func following(tick time.Time, interval time.Duration, now time.Time) time.Time {
	return tick.Add((now.Sub(tick)/interval + 1) * interval)
}
