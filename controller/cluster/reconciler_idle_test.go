package cluster

import (
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/transport"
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

func TestIdlePipelinesAreDealtOverTheWorkersThatCouldRunThem(t *testing.T) {
	worker := func(name string, slots, tasks int) standing {
		return standing{Worker: transport.Worker{Name: name, Slots: slots}, tasks: tasks}
	}
	workers := fleet{workers: []standing{worker("full", 8, 7), worker("large", 8, 0), worker("small", 4, 0)}}
	for range 300 {
		stages, found := workers.placeIdle([]pipeline.StagePlan{{Parallelism: 1}, {Parallelism: 1}})
		for i := range workers.workers {
			workers.workers[i].idle += tasksByWorker(stages)[workers.workers[i].Name]
		}
		if !found {
			t.Fatal("idle tasks took the slots")
		}
	}
	full, large, small := workers.workers[0], workers.workers[1], workers.workers[2]
	if full.idle != 0 || large.idle != 2*small.idle {
		t.Errorf("got %+v", workers)
	}
}
