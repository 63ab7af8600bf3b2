package cluster

import (
	"context"
	"fmt"
	"testing"

	"github.com/tsalps/tsalps/controller/view"
)

func TestTheTopologyPredictsTheLossOfEachRack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 2, 8)
	w.run(4)
	var zone view.Zone
	w.eventually("both racks have a prediction", func() bool {
		zone = must(ask(w, func(ctx context.Context, c *Controller) (view.Topology, error) { return c.Topology(ctx) }))(t).Zones[0]
		return zone.Racks[0].Loss.Outage > 0 && zone.Racks[1].Workers[0].Loss.Outage > 0
	})
	if zone.Loss.Tasks != 5 || zone.Loss.Room != view.RoomLacking || zone.Racks[0].Loss.Room != view.RoomForAll {
		t.Errorf("got %+v", zone)
	}
}

func TestRecentRejectsComeFromTheLastPieces(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, 1, 8)
	w.run(1)
	for piece := range 3 {
		name := fmt.Sprintf("%s/rejects-%012d.jsonl", w.record().ID, piece)
		w.check(w.blobs.Put(t.Context(), name, fmt.Appendf(nil, "{\"line\":%d}\n", piece+1)))
	}
	if recent := must(named(w, (*Controller).RecentRejects, "p"))(t).Recent; len(recent) != 3 || recent[0].Line != 3 {
		t.Errorf("got %+v", recent)
	}
}
