package placement_test

import (
	"testing"

	"github.com/tsalps/tsalps/scaler/placement"
)

func TestSlotsBoundTheTasksOnAWorkerUnlessTheWorkersAreTooFew(t *testing.T) {
	for slots, most := range map[int]int{1: 2, 2: 2, 3: 3} {
		result, err := placement.Place(placement.Problem{
			Workers: []placement.Worker{{Name: "a", Slots: 8}, {Name: "b", Slots: 8}, {Name: "c", Slots: 8}},
			Stages:  []placement.Stage{{Name: "read", Tasks: 6, Current: []string{"a", "a", "a", "a", "a", "a"}}},
			Slots:   slots,
		})
		if err != nil {
			t.Fatal(err)
		}
		tasks := map[string]int{}
		for _, worker := range result.Workers[0] {
			if tasks[worker]++; tasks[worker] > most {
				t.Errorf("with %d slots the tasks are on %v", slots, result.Workers[0])
			}
		}
	}
}
