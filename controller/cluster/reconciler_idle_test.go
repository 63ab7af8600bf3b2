package cluster

import (
	"fmt"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

func TestOnlyANewSmallPipelineInACrowdStartsWithFewCheckpoints(t *testing.T) {
	const steps = "\nsteps: [{read: {url: 'generate://text', format: lines, replay: {rate: 1}}}, {write: {url: out/}}]"
	for _, c := range []struct {
		pipelines int
		head      string
		attempt   uint64
		want      time.Duration
	}{
		{fewPipelines, "", 0, 0},
		{fewPipelines + 1, "", 0, idleCheckpoint},
		{fewPipelines + 1, "", 1, 0},
		{fewPipelines + 1, "advise: true", 0, 0},
		{fewPipelines + 1, "goals: {recovery: 7s}", 0, 2 * time.Second},
	} {
		spec, err := pipeline.Definition{Name: "p", File: "f", Directory: "/", Text: "name: p\n" + c.head + steps}.Parse()
		if err != nil {
			t.Fatal(err)
		}
		l := &leader{reconcilers: map[string]*reconciler{}}
		for i := range c.pipelines {
			l.reconcilers[fmt.Sprint(i)] = nil
		}
		if got := l.firstSettings(spec, &raftstore.Pipeline{Attempt: c.attempt}).Checkpoint; got != c.want {
			t.Errorf("%+v: the interval is %v", c, got)
		}
	}
}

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
