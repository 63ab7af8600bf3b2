package grouping

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/raftstore"
)

func TestAResetKeepsWhatTheBatchHasChangedInTheGroup(t *testing.T) {
	store, err := raftstore.Open("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	group := raftstore.Pipeline{ID: "g", Definition: pipeline.Definition{Name: "@in"}, Group: true}
	if err := store.Put(t.Context(), group); err != nil {
		t.Fatal(err)
	}
	group.Revision = 2
	got := Reset(store, raftstore.Batch{Pipelines: []raftstore.Pipeline{group}}, "@in", nil).Pipelines
	if len(got) != 1 || got[0].ID != "g" || got[0].Revision != 2 || !got[0].Discarded {
		t.Errorf("got %+v", got)
	}
}
