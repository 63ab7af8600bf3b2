package roster_test

import (
	"slices"
	"testing"

	"github.com/tsalps/tsalps/dataplane/roster"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/transport"
)

func TestAMovedTaskRetiresAndItsStateFollows(t *testing.T) {
	var last roster.TaskID
	next := func(before roster.Seating, workers ...string) roster.Seating {
		plan := pipeline.StagePlan{Parallelism: len(workers), Partitioning: pipeline.Hash, Workers: workers}
		return before.Next(plan, before.Holding, func() roster.TaskID {
			last++
			return last
		})
	}
	first := next(roster.Seating{}, "a", "b")
	if again := next(first, "a", "b"); again.Version != first.Version || !slices.Equal(again.Everyone(), first.Seats) {
		t.Errorf("the same plan gave version %d and the tasks %v", again.Version, again.Everyone())
	}
	moved, stays, retired := next(first, "a", "c"), first.Seats[0], first.Seats[1]
	if moved.Seats[0] != stays || !slices.Equal(moved.Retired, []roster.Seat{retired}) || moved.Holding != first.Holding {
		t.Fatalf("the seats are %v, and the retired %v", moved.Seats, moved.Retired)
	}
	held := moved.Holding.Step(statemgr.AllShards(), &moved)
	if held.Version != moved.Version || slices.Contains(held.Tasks, retired.Task) || held.TakesFrom(stays.Task, first.Holding) {
		t.Error("other state has moved than that of the retired task")
	}
	all := roster.Roster{Stages: []roster.Seating{moved}, Workers: map[string]transport.Worker{"a": {}, "b": {}, "c": {}}}
	if left := all.WithoutRetired(); left.HasRetired() || len(left.Workers) != 2 || !all.HasRetired() {
		t.Errorf("the workers that are left are %v", left.Workers)
	}
}
