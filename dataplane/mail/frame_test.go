package mail

import (
	"bytes"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

// FuzzLinkFrames holds that frames are read as they were sent, and take no more memory than has come.
func FuzzLinkFrames(f *testing.F) {
	seeds := AppendFrame(nil, Label{Kind: Sync, Turn: 3}, nil)
	seeds = AppendFrame(seeds, Label{Kind: Handover, To: 2}, &record.Batch{
		Rows: 2, Columns: []record.Column{{Type: record.Int, Ints: []int64{1, 2}}}, Origin: record.Origin{Preamble: "a,b"},
	})
	seeds = AppendFrame(seeds, Label{Kind: Relayed}, nil, []byte("relayed")...)
	f.Add(seeds)
	f.Add(bytes.Repeat([]byte{0x3f}, 200))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again []byte
		frames := NewFrameReader(bytes.NewReader(data))
		for head, payload, err := frames.Next(); err == nil; head, payload, err = frames.Next() {
			again = AppendFrame(again, head, nil, payload...)
			if m := (Message{Arena: new(record.Arena)}); m.Unpack(payload) == nil {
				m.Batch.Clone(m.Arena)
			}
		}
		if !bytes.HasPrefix(data, again) || frames.payload.Cap() > 4*len(data)+1<<20 {
			t.Fatalf("%q was read as %q, in %d bytes", data, again, frames.payload.Cap())
		}
	})
}
