package rejects

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestTheLastRejectsAreWholeLinesInBoundedMemory(t *testing.T) {
	const longest = 3 * lastBytes / 2
	var last Last
	all, random := []byte("\n"), rand.New(rand.NewPCG(1, 2))
	for range 100 {
		var mail []byte
		for range 1 + random.IntN(4) {
			mail = append(append(mail, bytes.Repeat([]byte{byte('a' + random.IntN(26))}, random.IntN(longest)>>random.IntN(12))...), '\n')
		}
		last.Add(mail)
		all = append(all, mail...)
		newest := mail[bytes.LastIndexByte(mail[:len(mail)-1], '\n')+1:]
		if !bytes.HasSuffix(last.lines, newest) || !bytes.HasSuffix(all, append([]byte("\n"), last.lines...)) ||
			len(last.lines) > 2*(lastBytes+longest) {
			t.Fatalf("after %d bytes it keeps %d that are not the last lines", len(all), len(last.lines))
		}
	}
}
