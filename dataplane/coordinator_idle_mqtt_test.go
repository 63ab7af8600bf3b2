package dataplane

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

func TestAnIdleJobGoesOnCommittingIfItHasToBeAbleToReconnect(t *testing.T) {
	t.Parallel()
	subscribing := new(pipeline.Read)
	subscribing.Connector = new(pipeline.MQTT)
	for read, dozes := range map[*pipeline.Read]bool{new(pipeline.Read): true, subscribing: false} {
		spec := &pipeline.Spec{Steps: []*pipeline.Step{{Operation: read}}}
		c := &coordinator{Job: &Job{part: &part{spec: spec}, checkpoints: &Checkpoints{Interval: time.Second}}}
		if c.doze.commits, c.lastBarrier = calmCommits, time.Now(); c.dozing() != dozes {
			t.Errorf("%+v: it dozes: %v", read, !dozes)
		}
	}
}
