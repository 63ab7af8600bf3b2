package checkpoint

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// oneBlob is a store in which every name has the same data.
type oneBlob struct {
	blob.Store
	data []byte
}

func (o oneBlob) Get(_ context.Context, _ string, check func([]byte) error) ([]byte, error) {
	return o.data, check(o.data)
}

// FuzzManifest holds that a manifest is refused, or can be followed by another checkpoint.
func FuzzManifest(f *testing.F) {
	segments := []statemgr.Segment{{Blob: "p/1", Checkpoint: 1, Rows: 9, Whole: 4}}
	ledger := new(statemgr.Ledger).With(1, statemgr.Range{To: 8}, segments)
	seed, err := json.Marshal(Manifest{
		Version: version, Sources: map[string]SourceState{"read": {Position: []byte("at")}},
		Sinks:      map[string][]byte{"write": {1}},
		Aggregates: map[string]KeyedState{"count": {Ledger: ledger, Held: 9}}, Group: &Book{Version: BookVersion},
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte(`{"version":1,"aggregates":{"a":{"ledger":{"next":-4,"segments":[{"rows":1}]}}}}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, data []byte) {
		store := oneBlob{data: data}
		loaded, err := Load(t.Context(), store, pipeline.Checkpoint{Number: 1, Checksum: xxh3.Hash(data)})
		if err != nil {
			return
		}
		loaded.Segments()
		_, _ = loaded.Group.Pasts(t.Context(), store)
		for _, state := range loaded.Aggregates {
			next := state.Ledger.With(2, state.Ledger.Choose(1<<20, 1, false), nil)
			if next.Rows(); next.Next < 0 || next.Next >= statemgr.Shards {
				t.Fatalf("the next checkpoint would save shard %d", next.Next)
			}
		}
	})
}
