package simulator

import (
	"math"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/trace"
	"github.com/tsalps/tsalps/scaler"
)

func TestAFailureGoesBackByAWholeInterval(t *testing.T) {
	spec := &pipeline.Spec{
		Goals:    pipeline.Goals{Latency: time.Second, Recovery: time.Minute},
		Settings: pipeline.Settings{Checkpoint: 10 * time.Second},
		Stages: []*pipeline.Stage{{
			Name: "work", Steps: []*pipeline.Step{{Endless: true}}, Partitioning: pipeline.None,
			Parallelism: pipeline.Bounds{Min: 1, Max: 1},
		}},
	}
	result := Trial{
		World: World{Spec: spec, Stages: []Stage{{Cost: 1e-3}}, Checkpoints: &Checkpoints{Start: 20 * time.Second}},
		Load:  trace.Series{Step: 10 * time.Minute, Values: []float64{600}}, Policy: scaler.New(spec),
		Failures: []time.Duration{time.Minute},
	}.Run()
	// At 60% of the capacity, 10 s to repeat and an outage of 20 s take 45 s to make up. No record counts twice.
	if len(result.Recoveries) != 1 || math.Abs(result.Recoveries[0].Took.Seconds()-65) > 0.1 ||
		math.Abs(result.Records-360_000) > 1 {
		t.Errorf("got %+v", result)
	}
}
