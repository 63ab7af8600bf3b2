package scaler

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline"
)

func TestABroadcastGetsNoTaskThatLeavesTheHottestAsManyParts(t *testing.T) {
	sizes := pipeline.Bounds{Min: 1, Max: 8}
	s := newStage(&pipeline.Stage{
		Steps: []*pipeline.Step{{Operation: &pipeline.Broadcast{Parts: 8}}}, From: []*pipeline.Stage{{}},
		Parallelism: sizes, Partitioning: pipeline.None,
	}, pipeline.Goals{}, &engine{})
	for share, want := range map[float64]int{0.5: 2, 0.34: 4, 0.25: 4, 0.2: 8} {
		if got := s.cheapest(share, sizes).tasks; got != want {
			t.Errorf("for a share of %v it takes %d tasks, not %d", share, got, want)
		}
	}
}
