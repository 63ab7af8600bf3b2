package cluster

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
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

func TestAWorkerThatHearsOnlyChangesKnowsTheWholeRoll(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	book := newRollBook(raftstore.State{Index: 1})
	known, heard := map[string]uint64{}, uint64(0)
	for index := uint64(2); index < 400; index++ {
		records := make([]raftstore.Pipeline, 1+random.IntN(3)+int(index%100/99)*2*keptRollChanges)
		for i := range records {
			records[i] = raftstore.Pipeline{ID: fmt.Sprint(random.IntN(50)), Attempt: index, Discarded: true}
			if records[i].Discarded = random.IntN(3) == 0; !records[i].Discarded && random.IntN(2) == 0 {
				records[i].Lead = "w1"
			}
		}
		if book.note(index, records); random.IntN(2) == 0 {
			continue
		}
		roll := book.since(heard)
		if heard = roll.Index; roll.Since == 0 {
			clear(known)
		}
		maps.Copy(known, roll.Attempts)
		for _, id := range roll.Gone {
			delete(known, id)
		}
		if again := book.since(heard); !maps.Equal(known, book.attempts) || len(again.Attempts)+len(again.Gone) > 0 {
			t.Fatalf("at %d it knows %v of %v, and is then told %+v", index, known, book.attempts, again)
		}
	}
}
