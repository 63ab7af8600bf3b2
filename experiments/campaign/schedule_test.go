package campaign

import (
	"reflect"
	"testing"
)

func TestASeedRepeatsItsScheduleWhichMeetsEveryChangeWithEveryFault(t *testing.T) {
	count := len(kinds()) * len(allChanges())
	faults := schedule(7, count)
	if !reflect.DeepEqual(schedule(7, 10), faults[:10]) || reflect.DeepEqual(schedule(8, 10), faults[:10]) {
		t.Error("the schedule does not go by the seed alone")
	}
	pairs := map[string]bool{}
	for _, f := range faults {
		pairs[f.String()] = true
	}
	if len(pairs) != count {
		t.Errorf("%d faults have only %d pairs of a kind and a change", count, len(pairs))
	}
}
