package dataplane

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

func withSinks(sinks int) *coordinator {
	return &coordinator{Job: &Job{part: &part{}, sinks: make([]*sink, sinks)}}
}

func TestAShortSearchDoesNotEndTheRestAfterALongOne(t *testing.T) {
	c, rationed := withSinks(2), &source{ration: &ration{target: turnTime}}
	c.restAfter(&progress{feeds: []*source{rationed}}, time.Second)
	long := c.restUntil
	if c.restAfter(&progress{}, time.Nanosecond); c.restUntil.Before(long) {
		t.Errorf("the rest ends %v sooner", long.Sub(c.restUntil))
	}
	if target := rationed.ration.target; target != siftRest*time.Second {
		t.Errorf("an operator is dealt records for %v", target)
	}
}

func TestACheckpointWaitsForTotalsOnlyIfTheyAreAllTheOutput(t *testing.T) {
	for sinks, waits := range map[int]bool{2: true, 3: false} {
		c, totals := withSinks(sinks), &progress{nextEmit: time.Now()}
		c.nextCommit = totals.nextEmit
		c.restAfter(totals, time.Second)
		if c.awaitTurn(); c.nextCommit.Equal(totals.nextEmit) != waits || !c.restUntil.IsZero() {
			t.Errorf("with %d sinks, the checkpoint comes %v before the turn", sinks, totals.nextEmit.Sub(c.nextCommit))
		}
	}
}

func TestAJobDoesNotDozeThroughATurnThatWasPutOff(t *testing.T) {
	c := withSinks(3)
	c.spec, c.checkpoints, c.doze.commits = &pipeline.Spec{}, &Checkpoints{Interval: time.Second}, calmCommits
	c.restAfter(&progress{nextEmit: time.Now()}, time.Second)
	if c.lastBarrier = c.putOff; c.dozing() {
		t.Error("it dozes before the rows are committed")
	}
	if c.lastBarrier = c.putOff.Add(time.Minute); !c.dozing() {
		t.Error("it never dozes")
	}
}
