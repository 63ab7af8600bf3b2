package record

import (
	"reflect"
	"testing"
	"time"
)

func sampleBatch(arena *Arena) Batch {
	text := arena.Text(11)
	copy(text, "hello world")
	words := []Span{{6, 11}, {0, 5}}
	return Batch{
		Rows: 2, Times: []int64{1, NoTime}, Lines: []uint32{1, 1}, Arrival: time.Unix(5, 6), Ticket: ChunkTicket(7, 8),
		Origin: Origin{Name: "in", FirstLine: 9, Lines: words, Text: text},
		Columns: []Column{
			{Type: String, Spans: words, Text: text, Nulls: []bool{false, true}}, {},
			{Type: List, Spans: []Span{{0, 2}, {1, 1}}, Items: words, Text: text},
			{Type: Time, Ints: []int64{-1, 1}}, {Type: Float, Floats: []float64{0.5, 2}}, {Type: Bool, Bools: []bool{true, false}},
		},
	}
}

func TestABatchDecodesToItself(t *testing.T) {
	var arena Arena
	batch := sampleBatch(&arena)
	data := batch.Encode(nil)
	got, rest, err := Decode(append(data, "next"...), &arena)
	if err != nil || string(rest) != "next" || !reflect.DeepEqual(got, batch) {
		t.Fatalf("got %+v, %q, %v\nwant %+v", got, rest, err, batch)
	}
	for length := range data {
		if _, _, err := Decode(data[:length], &arena); err == nil {
			t.Errorf("the first %d of %d bytes were accepted", length, len(data))
		}
	}
}

func FuzzDecode(f *testing.F) {
	var seeds Arena
	sample := sampleBatch(&seeds)
	f.Add(sample.Encode(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		var arena Arena
		batch, _, err := Decode(data, &arena)
		if err != nil {
			return
		}
		// Cloning follows every span.
		clone := batch.Clone(&arena)
		if again, _, err := Decode(clone.Encode(nil), &arena); err != nil || again.Rows != batch.Rows {
			t.Fatalf("%+v does not survive encoding: %v", batch, err)
		}
	})
}
