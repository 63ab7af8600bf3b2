package dataplane

import (
	"slices"
	"time"
)

const (
	// After a barrier that sifted the disk for some keys, records flow siftRest times as long, up to longestSiftRest.
	// The next one then reads no more and finds more, so sifting cannot crowd out the records.
	siftRest        = 4
	longestSiftRest = 15 * time.Second
)

// restAfter puts off a stage's next turn, if its tasks have just spent so long sifting the disk. Only
// totals can sit out a barrier: those that follow the others count on them to have reached the frontier.
func (c *coordinator) restAfter(stage *progress, sifted time.Duration) {
	if sifted == 0 {
		return
	}
	rest := min(siftRest*sifted, longestSiftRest)
	for _, source := range stage.feeds {
		// A ration for a short turn would leave the source waiting all through the rest.
		if source.ration != nil {
			source.ration.target = max(source.ration.target, rest)
		}
	}
	switch until := time.Now().Add(rest); {
	case stage.nextEmit.IsZero() && until.After(c.restUntil):
		c.restUntil = until
	case !stage.nextEmit.IsZero() && until.After(stage.nextEmit):
		stage.nextEmit, c.putOff = until, until
	}
}

// awaitTurn has the checkpoint after this one wait for a turn of totals that was put off, unless other output
// needs it. Each one before then would have nothing to publish, and would list all the unwritten keys once more.
func (c *coordinator) awaitTurn() {
	const oneAndRejects = 2
	if c.members == nil && len(c.sinks) == oneAndRejects && c.putOff.After(c.nextCommit) {
		c.nextCommit = c.putOff
	}
}

// rested returns when a barrier may come that is due at some time.
func (c *coordinator) rested(due time.Time) time.Time {
	if due.Before(c.restUntil) && slices.ContainsFunc(c.sources, func(s *source) bool { return !s.stopped.Load() }) {
		return c.restUntil
	}
	return due
}
