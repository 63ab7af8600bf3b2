package fleet

import (
	"testing"

	"github.com/tsalps/tsalps/controller/cluster/health"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler"
	"github.com/tsalps/tsalps/transport"
)

func TestIdlePipelinesAreDealtOverTheWorkersThatCouldRunThem(t *testing.T) {
	worker := func(name string, slots, tasks int) Worker {
		return Worker{Worker: transport.Worker{Name: name, Slots: slots}, Tasks: tasks}
	}
	workers := Fleet{Workers: []Worker{worker("full", 8, 7), worker("large", 8, 0), worker("small", 4, 0)}}
	for range 300 {
		stages, found := workers.PlaceIdle([]pipeline.StagePlan{{Parallelism: 1}, {Parallelism: 1}})
		for i := range workers.Workers {
			workers.Workers[i].Idle += TasksByWorker(stages)[workers.Workers[i].Name]
		}
		if !found {
			t.Fatal("idle tasks took the slots")
		}
	}
	full, large, small := workers.Workers[0], workers.Workers[1], workers.Workers[2]
	if full.Idle != 0 || large.Idle != 2*small.Idle {
		t.Errorf("got %+v", workers)
	}
}

func TestTheReserveIsAPartOfWhatTheWorstLossLeaves(t *testing.T) {
	spec, err := pipeline.Definition{Name: "p", File: "p.yaml", Directory: "/data", Text: `steps:
  - {name: in, read: {url: in.json, follow: true, fields: {a: string}}}
  - {name: count, parallelism: {min: 1, max: 32}, aggregate: {by: [a], compute: {n: count()}}}
  - write: {url: p/, format: json}
`}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	record := raftstore.Pipeline{Crew: map[string]uint64{"a": 1, "b": 1}}
	record.Plan.Stages = []pipeline.StagePlan{
		{Parallelism: 1, Workers: []string{"a"}}, {Parallelism: 3, Workers: []string{"a", "b", "b"}},
	}
	for _, c := range []struct {
		// The workers a, b and c have so many slots, and b has others' tasks.
		slots  []int
		others int
		want   scaler.Reserve
	}{
		{[]int{8, 8, 8}, 0, scaler.Reserve{Spare: 12, Cores: 4}},
		{[]int{8, 8, 8}, 6, scaler.Reserve{Spare: 1, Cores: 4}},
		{[]int{3, 3}, 0, scaler.Reserve{Spare: -1, Cores: 2}},
		{[]int{2, 8}, 6, scaler.Reserve{Spare: -2, Cores: 2}},
	} {
		var f Fleet
		for i, slots := range c.slots {
			worker := Worker{Tasks: []int{2, 2 + c.others, 0}[i]}
			worker.Worker, worker.Heard = transport.Worker{Name: "abc"[i : i+1], Slots: slots, Cores: 2}, true
			f.Workers = append(f.Workers, worker)
		}
		if c.want.Silence = health.Silence; f.Reserve(spec, &record, f.Free()) != c.want {
			t.Errorf("%+v: got %+v", c, f.Reserve(spec, &record, f.Free()))
		}
	}
}
