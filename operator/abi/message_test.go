package abi

import (
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

func FuzzDecode(f *testing.F) {
	batch := record.Batch{Rows: 2, Columns: []record.Column{{Type: record.Int, Ints: []int64{1, 2}}}}
	f.Add((&Message{Unit: 1, Batches: []record.Batch{batch, batch}}).Encode(nil))
	f.Add((&Message{Note: &Note{Refusal: "no", Units: []Description{{Width: 8}}}}).Encode(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		var arena record.Arena
		message, err := Decode(data, &arena)
		if err != nil {
			return
		}
		if again, err := Decode(message.Encode(nil), &arena); err != nil || len(again.Batches) != len(message.Batches) {
			t.Fatalf("%+v does not survive encoding: %v", message, err)
		}
	})
}
