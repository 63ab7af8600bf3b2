package member_test

import (
	"bytes"
	"encoding/gob"
	"testing"

	"github.com/tsalps/tsalps/dataplane/member"
)

func FuzzPage(f *testing.F) {
	for _, counts := range [][]member.CountLine{{{Slot: 1}}, nil} {
		page := member.Page{
			Members: []member.Line{{Slot: 1, Feed: 1, Clock: 1, Number: 5}}, Counts: counts,
			Feeds: []member.FeedLine{{Slot: 1, Topic: "a/b", Read: 3}}, Clocks: []member.ClockLine{{Slot: 1, Closed: 9}},
		}
		data, err := page.Encode()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// Memory follows the highest slot, and only a page with the right checksum is read.
		var slots struct{ Members, Counts, Feeds, Clocks []struct{ Slot uint16 } }
		var saved member.Saved
		if gob.NewDecoder(bytes.NewReader(data)).Decode(&slots) != nil || saved.Read(data) != nil {
			return
		}
		if pasts := saved.Pasts(); len(pasts) > len(slots.Members) {
			t.Fatalf("%d lines gave %d members", len(slots.Members), len(pasts))
		}
	})
}
