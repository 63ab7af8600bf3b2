package view

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
	"github.com/tsalps/tsalps/scaler/placement"
)

// healthy returns an endless pipeline with a goal of a second, which has kept up for five.
func healthy(t *testing.T) *Picture {
	t.Helper()
	specs, err := pipeline.Parse("p.yaml", []byte("steps: [{read: {url: in.txt, follow: true}}, {write: {url: out/}}]"), nil)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Unix(1_800_000_000, 0)
	point := Point{At: now, Seconds: 1, Load: 100, Rate: 100, Latency: 0.1, Backlog: 5}
	return &Picture{
		At: now, Spec: specs[0], Record: raftstore.Pipeline{Phase: raftstore.Running},
		Readings: Readings{Recent: slices.Repeat([]Point{point}, judgedPoints), KnowsBacklog: true},
	}
}

func TestHealth(t *testing.T) {
	lately := func(seconds int, change func(*Point)) func(*Picture) {
		return func(p *Picture) {
			for i := range seconds {
				change(&p.Readings.Recent[judgedPoints-1-i])
			}
		}
	}
	late := func(p *Point) { p.Latency = 2.5 }
	behind := func(p *Point) { p.Backlog, p.Lag = 400, 4 }
	in := func(phase raftstore.Phase, problem string) func(*Picture) {
		return func(p *Picture) { p.Record.Phase, p.Record.Problem = phase, problem }
	}
	for _, c := range []struct {
		want   string
		change func(*Picture)
	}{
		{"healthy: ", lately(2, late)},
		{"sick: its latency is 2.5s, and its goal is 1s", lately(3, late)},
		{"healthy: ", func(p *Picture) { lately(5, late)(p); p.At = p.At.Add(time.Minute) }},
		{"healthy: ", func(p *Picture) { lately(5, late)(p); p.Record.Attempt++ }},
		{"sick: it is 4s behind, with 400 records waiting, and its goal is 1s", lately(3, behind)},
		{"sick: it reads nothing, with 5 records waiting", lately(3, func(p *Point) { p.Load, p.Rate = 0, 0 })},
		{"sick: in: down", func(p *Picture) { p.Seen.Troubles = []pipeline.Trouble{{Step: "in", Cause: "down"}} }},
		{"sick: it is recovering", in(raftstore.Recovering, "")},
		{"sick: no slots", in(raftstore.Pending, "no slots")},
		{"idle: ", in(raftstore.Pending, "")},
		{"idle: ", in(raftstore.Stopped, "")},
		{"warning: misread", func(p *Picture) { p.Seen.Warnings = []string{"misread"} }},
		{"warning: it is rejecting records, 3 so far", func(p *Picture) {
			p.Readings.Recent[0].Rejected, p.Seen.Records.Rejected = 3, 3
		}},
	} {
		picture := healthy(t)
		c.change(picture)
		if health := picture.Status().Health; health.Level+": "+health.Reason != c.want {
			t.Errorf("got %+v, want %q", health, c.want)
		}
	}
}

func TestWhatEachLossWouldCost(t *testing.T) {
	worker := func(name, zone, rack string, slots, tasks int) WorkerStatus {
		return WorkerStatus{Name: name, Zone: zone, Rack: rack, State: "ready", Slots: slots, Tasks: tasks}
	}
	on := func(workers string) []pipeline.StagePlan {
		return []pipeline.StagePlan{{Name: "s", Parallelism: len(strings.Fields(workers)), Workers: strings.Fields(workers)}}
	}
	occupancy := Occupancy{
		Workers: []WorkerStatus{
			worker("a", "x", "2", 4, 1), worker("b", "y", "1", 1, 0), worker("c", "x", "1", 5, 5), worker("d", "y", "1", 9, 0),
		},
		Pipelines: []Placed{
			{Name: "p", Lead: "c", Stages: on("c a c c"), Least: 2}, {Name: "q", Lead: "c", Stages: on("c c"), Least: 1},
		},
		Outages: map[placement.Domain]time.Duration{{Level: placement.WorkerLevel, Name: "c"}: time.Second},
	}
	occupancy.Workers[3].State = "lost"
	zones := occupancy.Topology().Zones
	c, both := zones[0].Racks[0].Workers[0], []string{"p", "q"}
	for name, pair := range map[string][2]any{
		"c runs":  {c.Runs, []Holding{{"p", []string{"s/0", "s/2", "s/3"}, true}, {"q", []string{"s/0", "s/1"}, true}}},
		"c":       {c.Loss, Loss{Tasks: 5, Pipelines: both, Outage: 1, FreeSlots: 4, Room: RoomForFewer}},
		"rack x2": {zones[0].Racks[1].Loss, Loss{Tasks: 1, Pipelines: both[:1], FreeSlots: 1, Room: RoomForAll}},
		"zone x":  {zones[0].Loss, Loss{Tasks: 6, Pipelines: both, FreeSlots: 1, Room: RoomLacking}},
		"zone y":  {zones[1].Loss, Loss{Pipelines: []string{}, FreeSlots: 3, Room: RoomForAll}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %+v, want %+v", name, pair[0], pair[1])
		}
	}
}

func TestALossThatTakesTheMajorityOfServersIsNoShortPause(t *testing.T) {
	occupancy := Occupancy{
		Pipelines: []Placed{{Name: "p", Stages: []pipeline.StagePlan{{Name: "s", Parallelism: 1, Workers: []string{"a"}}}}},
		Outages:   map[placement.Domain]time.Duration{{Level: placement.ZoneLevel, Name: "x"}: time.Second},
	}
	for i, name := range []string{"a", "b", "c"} {
		occupancy.Workers = append(occupancy.Workers,
			WorkerStatus{Name: name, Address: name, Zone: "xxy"[i : i+1], State: "ready", Slots: 4})
		occupancy.Servers = append(occupancy.Servers, ServerStatus{Name: name, Address: name, State: "follower"})
	}
	zones := occupancy.Topology().Zones
	if x, y := zones[0].Loss, zones[1].Loss; !x.NoMajority || x.Outage != 0 || y.NoMajority {
		t.Errorf("two of three servers cost %+v, and one %+v", x, y)
	}
	occupancy.Servers[0].State = "lost"
	if y := occupancy.Topology().Zones[1].Loss; !y.NoMajority {
		t.Errorf("with one server lost, another costs %+v", y)
	}
}

func TestAPageOfRejectsIsBoundedAndNewestFirst(t *testing.T) {
	var page Rejects
	for _, piece := range [][2]int{{91, 100}, {1, 90}} {
		var lines []byte
		for line := piece[0]; line <= piece[1]; line++ {
			lines = fmt.Appendf(lines, `{"line":%d,"record":%q}`+"\n", line, strings.Repeat("é", line*line/5))
		}
		if err := page.AddEarlier(lines); err != nil {
			t.Fatal(err)
		}
	}
	first, last := page.Recent[0], page.Recent[len(page.Recent)-1]
	if first.Line != 100 || !first.Cut || first.Record != strings.Repeat("é", mostRejectRunes) || last.Line != 51 || last.Cut {
		t.Errorf("it runs from %+v to %+v", first, last)
	}
}
