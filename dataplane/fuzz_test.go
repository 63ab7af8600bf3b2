package dataplane

import (
	"bytes"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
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
