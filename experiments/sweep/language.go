package sweep

import (
	"fmt"
	"math/rand/v2"
	"unicode/utf16"
)

// language is made-up words, the most common first.
type language []string

func newLanguage(firstLetter rune, letters int32, meanLength int) language {
	random, all := rand.New(rand.NewPCG(1, uint64(firstLetter))), make(language, 1<<15)
	for i := range all {
		for range 1 + random.IntN(2*meanLength-1) {
			all[i] += string(firstLetter + random.Int32N(letters))
		}
	}
	return all
}

// escaped spells the words as JSON that has only ASCII.
func (l language) escaped() language {
	spelled := make(language, len(l))
	for i, word := range l {
		for _, unit := range utf16.Encode([]rune(word)) {
			spelled[i] += fmt.Sprintf(`\u%04x`, unit)
		}
	}
	return spelled
}

// appendWords picks words about as unevenly as a real text does.
func (l language) appendWords(dst []byte, random *rand.Rand, count int) []byte {
	for range count {
		dst = append(append(dst, l[random.IntN(len(l)>>random.IntN(12))]...), ' ')
	}
	return dst[:len(dst)-1]
}
