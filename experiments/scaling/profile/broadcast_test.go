package profile_test

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/experiments/scaling/profile"
	"github.com/tsalps/tsalps/pipeline"
)

func TestABroadcastPaysItsCostInEachPart(t *testing.T) {
	step := &pipeline.Step{Operation: &pipeline.Broadcast{Parts: 8}, Cost: time.Second}
	world := profile.Declared(&pipeline.Spec{Stages: []*pipeline.Stage{{Steps: []*pipeline.Step{step}}}})
	if cost := world.Stages[0].Cost; cost != 8 {
		t.Errorf("a record takes %v s", cost)
	}
}
