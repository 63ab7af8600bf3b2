package simd

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tsalps/tsalps/pipeline/record"
)

// eachRandomText calls check with padded bytes of many lengths.
func eachRandomText(check func(random *rand.Rand, text []byte, arena *record.Arena)) {
	var arena record.Arena
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := arena.Text(random.IntN(300))
		for i := range text[:cap(text)] {
			text[:cap(text)][i] = byte(random.Uint32())
		}
		check(random, text, &arena)
		arena.Reset()
	}
}

func TestMatchAndPositions(t *testing.T) {
	eachRandomText(func(random *rand.Rand, text []byte, arena *record.Arena) {
		low := random.IntN(256)
		class := Class{Low: byte(low), High: byte(min(low+random.IntN(1<<random.IntN(9)), 255)), Fold: byte(random.IntN(2) * 0x20)}
		var want []uint32
		for at, b := range text {
			if class.Low <= b|class.Fold && b|class.Fold <= class.High {
				want = append(want, uint32(at))
			}
		}
		masks := Match(text, class, arena)
		if got := Positions(masks, arena.Indexes(Count(masks)+64)); !slices.Equal(got, want) {
			t.Fatalf("%+v in %x: got %v, want %v", class, text, got, want)
		}
		if room := arena.Indexes(len(want) + 64); accelerated() && !slices.Equal(room[:positionsAVX2(masks, room)], want) {
			t.Fatalf("AVX2 finds other positions in %x", masks)
		}
		twin := make([]uint64, len(text)/64)
		if matchPortable(text, twin, class); !slices.Equal(twin, masks[:len(twin)]) {
			t.Fatalf("%+v in %x: the portable masks are %x, not %x", class, text, twin, masks)
		}
		if got := positionsPortable(masks, nil); !slices.Equal(got, want) {
			t.Fatalf("the portable positions of %x are %v", masks, got)
		}
	})
}

func TestSwapCase(t *testing.T) {
	eachRandomText(func(random *rand.Rand, text []byte, arena *record.Arena) {
		want, first := bytes.Clone(text), "Aa"[random.IntN(2)]
		for at, b := range want {
			if first <= b && b < first+26 {
				want[at] ^= 'a' - 'A'
			}
		}
		for _, swap := range []func(swapped, text []byte, first byte){SwapCase, swapCasePortable} {
			got := arena.Text(len(text))
			if swap(got, text, first); !bytes.Equal(got, want) {
				t.Fatalf("%x became %x", text, got)
			}
		}
	})
}

func TestTrueRows(t *testing.T) {
	eachRandomText(func(_ *rand.Rand, text []byte, arena *record.Arena) {
		var flags []bool
		var want []uint32
		for row, b := range text {
			if flags = append(flags, b < text[0]); flags[row] {
				want = append(want, uint32(row))
			}
		}
		if got := TrueRows(flags, arena); !slices.Equal(got, want) {
			t.Fatalf("the true rows of %v are not %v", flags, got)
		}
	})
}

func TestCharacters(t *testing.T) {
	eachRandomText(func(random *rand.Rand, _ []byte, arena *record.Arena) {
		text, spans, want := arena.Text(8 * 4 * 100)[:0], make([]record.Span, 8), make([]int64, 8)
		for row := range spans {
			spans[row].Start, want[row] = uint32(len(text)), random.Int64N(100)
			for range want[row] {
				text = append(text, []string{"a", "\x7f", "é", "¿", "字", "😀"}[random.IntN(6)]...)
			}
			spans[row].End = uint32(len(text))
		}
		for _, count := range []func([]int64, []byte, []record.Span){Characters, charactersPortable} {
			got := make([]int64, len(spans))
			if count(got, text, spans); !slices.Equal(got, want) {
				t.Fatalf("%v of %q have %v characters, not %v", spans, text, want, got)
			}
		}
	})
}
