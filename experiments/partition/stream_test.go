package partition

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func fileOf(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "keys.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSpellingsOfTheSameKeys(t *testing.T) {
	clean, err := ReadKeys(t.Context(), fileOf(t, "the\nété\nthe\ns\n"))
	if err != nil || len(clean.Hashes) != 4 || clean.Hashes[0] != clean.Hashes[2] || clean.Hashes[0] == clean.Hashes[1] {
		t.Fatal(clean, err)
	}
	if marked, err := ReadKeys(t.Context(), fileOf(t, "\ufeffthe\r\nété\r\nthe\r\ns")); !slices.Equal(marked.Hashes, clean.Hashes) {
		t.Error("with a byte-order mark and CRLF:", marked, err)
	}
	if words, err := ReadWords(t.Context(), fileOf(t, "The ÉTÉ,\n\n12\xffthe's\n")); !slices.Equal(words.Hashes, clean.Hashes) {
		t.Error("as words:", words, err)
	}
}

func TestZipfFollowsTheLawAndMoves(t *testing.T) {
	const half, topShare = 50_000, 0.608
	var tops []uint64
	for hashes := range slices.Chunk(Zipf(2, 2*half, half).Hashes, half) {
		counts, top := map[uint64]float64{}, hashes[0]
		for _, hash := range hashes {
			if counts[hash]++; counts[hash] > counts[top] {
				top = hash
			}
		}
		if tops = append(tops, top); math.Abs(counts[top]/half-topShare) > 0.01 {
			t.Errorf("the top key has a share of %v", counts[top]/half)
		}
	}
	if tops[0] == tops[1] {
		t.Error("the top key stayed")
	}
}
