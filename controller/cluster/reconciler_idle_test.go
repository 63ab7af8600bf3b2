package cluster

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
)

func TestAPipelineIsIdleAfterACalmAndBusyAtOnce(t *testing.T) {
	var a activity
	idle := false
	for i, step := range []struct {
		seconds int
		share   float64
		want    bool
	}{{4, 0.01, false}, {1, 0.05, false}, {4, 0, false}, {1, 0, true}, {9, 0.05, true}, {1, 0.5, false}, {9, 0.05, false}} {
		for range 10 * step.seconds {
			task := pipeline.TaskObservation{Busy: time.Duration(step.share * float64(100*time.Millisecond))}
			a.observe(&pipeline.Observation{
				Interval: 100 * time.Millisecond, Stages: []pipeline.StageObservation{{Tasks: []pipeline.TaskObservation{task}}},
			})
			idle = a.idle(idle)
		}
		if idle != step.want {
			t.Errorf("after step %d it is idle: %v", i, idle)
		}
	}
}
