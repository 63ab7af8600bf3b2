package simd

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

func TestPack(t *testing.T) {
	eachRandomText(func(random *rand.Rand, text []byte, _ *record.Arena) {
		spans, want := make([]record.Span, 20), make([]Packed, 20)
		for i := range spans {
			start := random.IntN(len(text) + 1)
			end := min(start+random.IntN(20), len(text))
			spans[i] = record.Span{Start: uint32(start), End: uint32(end)}
			padded := [Long]byte{Long - 1: byte(min(end-start, Long))}
			if end-start < Long {
				copy(padded[:], text[start:end])
			}
			want[i] = Packed{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
		}
		for _, pack := range []func([]Packed, []byte, []record.Span){Pack, packPortable} {
			got := make([]Packed, len(spans))
			if pack(got, text, spans); !slices.Equal(got, want) {
				t.Fatalf("%v of %x: got %x, want %x", spans, text, got, want)
			}
		}
	})
}

func TestLookUp(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		someKey := func() Packed { return Packed{random.Uint64N(8), random.Uint64N(8)} }
		table := Table{Slots: make([]uint32, 64), Keys: []Packed{{High: 99}}, Seed: Packed{random.Uint64(), random.Uint64()}}
		for range 40 {
			if key := someKey(); table.Slots[table.Hash(key)%64] == 0 {
				table.Slots[table.Hash(key)%64], table.Keys = uint32(len(table.Keys)), append(table.Keys, key)
			}
		}
		wanted := make([]Packed, random.IntN(50))
		for row := range wanted {
			wanted[row] = someKey()
		}
		for _, lookUp := range []func([]Packed, []uint32, []uint32) []uint32{table.LookUp, table.lookUpPortable} {
			ids := make([]uint32, len(wanted))
			missed := lookUp(wanted, ids, make([]uint32, len(wanted)))
			for row, key := range wanted {
				id := slices.Index(table.Keys[1:], key)
				if slices.Contains(missed, uint32(row)) != (id < 0) || id >= 0 && int(ids[row]) != id {
					t.Fatalf("seed %d: row %d has the id %d, but got %d with the misses %v", seed, row, id, ids[row], missed)
				}
			}
		}
	}
}
