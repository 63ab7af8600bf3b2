package dataplane

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/statemgr"
	"github.com/tsalps/tsalps/statemgr/blob"
)

// FuzzLinkFrames holds that frames are read as they were sent, and take no more memory than has come.
func FuzzLinkFrames(f *testing.F) {
	var seeds outbox
	seeds.send(label{Kind: kindSync, Turn: 3}, nil)
	seeds.send(label{Kind: kindHandover, To: 2}, &record.Batch{
		Rows: 2, Columns: []record.Column{{Type: record.Int, Ints: []int64{1, 2}}}, Origin: record.Origin{Preamble: "a,b"},
	})
	seeds.send(label{Kind: kindRelayed}, nil, []byte("relayed")...)
	f.Add(seeds.pending)
	f.Add(bytes.Repeat([]byte{0x3f}, 200))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again outbox
		frames := newFrameReader(bytes.NewReader(data))
		for head, payload, err := frames.next(); err == nil; head, payload, err = frames.next() {
			again.send(head, nil, payload...)
			if m := (mail{arena: new(record.Arena)}); m.unpack(payload) == nil {
				m.batch.Clone(m.arena)
			}
		}
		if !bytes.HasPrefix(data, again.pending) || frames.payload.Cap() > 4*len(data)+1<<20 {
			t.Fatalf("%q was read as %q, in %d bytes", data, again.pending, frames.payload.Cap())
		}
	})
}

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
	seed, err := json.Marshal(manifest{
		Version: manifestVersion, Sources: map[string]sourceState{"read": {Position: []byte("at")}},
		Sinks:      map[string][]byte{"write": {1}},
		Aggregates: map[string]aggregateState{"count": {Ledger: ledger, Held: 9}}, Group: &bookState{Version: bookVersion},
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Add([]byte(`{"version":1,"aggregates":{"a":{"ledger":{"next":-4,"segments":[{"rows":1}]}}}}`))
	f.Add([]byte(`null`))
	f.Fuzz(func(t *testing.T, data []byte) {
		store := oneBlob{data: data}
		loaded, err := loadManifest(t.Context(), store, pipeline.Checkpoint{Number: 1, Checksum: xxh3.Hash(data)})
		if err != nil {
			return
		}
		loaded.segments()
		_, _ = loaded.Group.pasts(t.Context(), store)
		for _, state := range loaded.Aggregates {
			next := state.Ledger.With(2, state.Ledger.Choose(1<<20, 1, false), nil)
			if next.Rows(); next.Next < 0 || next.Next >= statemgr.Shards {
				t.Fatalf("the next checkpoint would save shard %d", next.Next)
			}
		}
	})
}
