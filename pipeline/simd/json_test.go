package simd

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// naiveJSONMarks returns MarkJSON's two sets, a byte at a time.
func naiveJSONMarks(text []byte, escape *regexp.Regexp) (stops, ends []bool) {
	escaped := false
	for at, c := range text {
		stops = append(stops, c == '"' || c == '\\' || c < ' ')
		ends = append(ends, escaped && !escape.Match(text[at:]) || !escaped && (c == '"' || c < ' '))
		escaped = !escaped && c == '\\'
	}
	return stops, ends
}

func TestMarkJSONMatchesItsTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	escape := regexp.MustCompile(`^(["\\/bfnrt]|u[0-9a-fA-F]{4})`)
	pieces := []string{`\`, `\`, `\\`, `"`, `\u`, `\u0`, `\uaF9`, `\u00e9`, "n", "0", "\n", strings.Repeat(`\`, 63), "some words"}
	for range 4000 {
		var text []byte
		for size := random.IntN(400); len(text) < size; {
			text = append(text, pieces[random.IntN(len(pieces))]...)
			if random.IntN(3) == 0 {
				text = append(text, byte(random.Uint32()))
			}
		}
		size := len(text) + 1
		text = append(append(text, '\n'), bytes.Repeat([]byte(`\u"0`), 16)...)[:size]
		wantStops, wantEnds := naiveJSONMarks(text, escape)
		for name, mark := range map[string]func(text, stops, ends []byte){
			"MarkJSON": MarkJSON,
			"portable": func(text, stops, ends []byte) { markJSONPortable(text, stops, ends, 0, false) },
		} {
			stops, ends := make([]byte, (size+7)/8), make([]byte, (size+7)/8)
			mark(text, stops, ends)
			for at := range text {
				stop, end := stops[at/8]>>(at%8)&1 == 1, ends[at/8]>>(at%8)&1 == 1
				if stop != wantStops[at] || end != wantEnds[at] {
					t.Fatalf("%s of %q: byte %d has stop %t and end %t", name, text, at, stop, end)
				}
			}
		}
	}
}

func BenchmarkMarkJSON(b *testing.B) {
	for name, line := range map[string]string{
		"plain":   `{"name":"some words of text","count":12345}`,
		"escapes": `{"name":"\"some\"\r\n\u0441\u043b\u043e\u0432\u0430"}`,
	} {
		text := bytes.Repeat([]byte(line+"\n"), 1000)
		text = append(text, make([]byte, 64)...)[:len(text)]
		stops, ends := make([]byte, len(text)/8+1), make([]byte, len(text)/8+1)
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				MarkJSON(text, stops, ends)
			}
		})
	}
}
