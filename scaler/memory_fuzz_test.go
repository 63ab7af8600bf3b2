package scaler_test

import (
	"encoding/json"
	"testing"

	"github.com/tsalps/tsalps/scaler"
)

// FuzzMemory holds that a stored memory is refused, or leaves ALPS able to size a stage.
func FuzzMemory(f *testing.F) {
	begin := func(tb testing.TB) *scenario {
		tb.Helper()
		s := newScenario(tb)
		for _, line := range []string{"input live", "engine restart tick=100s", "stage work waits=1ms", "run 0s rate=5000"} {
			s.execute(line)
		}
		return s
	}
	learner := begin(f)
	learner.execute("run 20m")
	stored, err := learner.alps.Memory().MarshalBinary()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(stored)
	f.Fuzz(func(t *testing.T, stored []byte) {
		var memory scaler.Memory
		if memory.UnmarshalBinary(stored) != nil {
			return
		}
		s := begin(t)
		s.alps.Recall(memory)
		s.execute("run 500s")
		predicted, _ := s.alps.Forecast(12)
		if _, err := json.Marshal([]any{s.alps.Standing(), predicted.Path}); err != nil || s.plan.Stages[0].Parallelism < 5 {
			t.Fatalf("it leaves %d tasks: %v", s.plan.Stages[0].Parallelism, err)
		}
	})
}
