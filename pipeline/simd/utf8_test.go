package simd

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func checkValidUTF8(fatalf func(string, ...any), text []byte) {
	if got := ValidUTF8(text); got != utf8.Valid(text) {
		fatalf("ValidUTF8(%q) = %t", text, got)
	}
}

func TestValidUTF8OnEveryPairOfBytes(t *testing.T) {
	// The pair lies across the edge of a lane, a vector, a stride, and the last stride.
	for _, edge := range []int{16, 32, 256, 512} {
		text := bytes.Repeat([]byte("a"), 520)
		for pair := range 1 << 16 {
			for _, rest := range []string{"aa", "\x80a", "\xbf\x80", "a\x80"} {
				at := edge - 1 - pair%3
				text[at], text[at+1] = byte(pair>>8), byte(pair)
				copy(text[at+2:], rest)
				checkValidUTF8(t.Fatalf, text)
				copy(text[at:], "aaaa")
			}
		}
	}
}

func TestValidUTF8OnDamagedText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		var text []byte
		for size, rarity := random.IntN(1100), 1<<random.IntN(10); len(text) < size; {
			character := 'a'
			if random.IntN(rarity) == 0 {
				character = random.Int32N(1 << (8 + random.IntN(14)))
			}
			text = utf8.AppendRune(text, character)
		}
		checkValidUTF8(t.Fatalf, text)
		checkValidUTF8(t.Fatalf, text[:len(text)&^255])
		if len(text) > 0 {
			text[random.IntN(len(text))] = byte(random.Uint32())
			checkValidUTF8(t.Fatalf, text)
		}
	}
}

func BenchmarkValidUTF8(b *testing.B) {
	for name, line := range map[string]string{
		"ascii":    "A line of plain words, as most of an English book is.\n",
		"accents":  "“Sí,” dijo él, y no volvió a hablar en toda la mañana.\n",
		"cyrillic": "Строка, в которой почти нет однобайтовых знаков.\n",
	} {
		text := bytes.Repeat([]byte(line), 1000)
		for twin, valid := range map[string]func([]byte) bool{"simd": ValidUTF8, "standard": utf8.Valid} {
			b.Run(name+"/"+twin, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					valid(text)
				}
			})
		}
	}
}
