package depot

import (
	"bytes"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tsalps/tsalps/dataplane/connector"
)

// FuzzQueues holds that a checkpoint's queues are refused, or give whole frames.
func FuzzQueues(f *testing.F) {
	rows := frame{member: 7, rows: 2, text: []byte("a\nb\n")}.append(nil, "")
	size := int32(len(rows))
	for _, piece := range []listedPiece{{Size: size, Rows: 2}, {Page: 1, Size: size}, {Offset: 1, Size: size}, {Size: size - 1}} {
		state, err := connector.EncodeState(stateFormat, listing{
			Pages: []pageID{{Name: "page", Size: len(rows)}}, Lanes: []listedLane{{Key: "out", Pieces: []listedPiece{piece}}},
		})
		if err != nil {
			f.Fatal(err)
		}
		f.Add(state, rows)
	}
	f.Fuzz(func(t *testing.T, state, stored []byte) {
		store := new(memoryStore)
		store.blobs.Store("page", stored)
		d, err := Open(t.Context(), Options{Store: store}, connector.Resume{Pipeline: "g", Attempt: 2, State: state})
		if err != nil {
			return
		}
		defer d.Abort()
		for _, l := range d.lanes {
			for _, p := range l.pieces {
				p.page.Checksum = xxh3.Hash(stored) // No fuzzer would find it.
				run, _ := d.read(p)
				for frame := range frames(run) {
					if !bytes.Contains(stored, frame.text) {
						t.Fatalf("%q is not in %q", frame.text, stored)
					}
				}
			}
		}
	})
}
