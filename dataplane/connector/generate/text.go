package generate

import "math/rand/v2"

const (
	consonants = "tnsrldmkpbvgfhzj"
	vowels     = "aeiou"
	syllables  = uint64(len(consonants) * len(vowels))
	// A line has from fewestWords to fewestWords+7 words.
	fewestWords = 5
)

// prose writes lines of made-up words.
type prose struct {
	words  *keys
	random *rand.PCG
}

func (p *prose) appendLine(line []byte, _, _ int64) []byte {
	line = appendWords(line, p.words, p.random)
	return append(line, '\n')
}

func appendWords(line []byte, words *keys, random *rand.PCG) []byte {
	for range fewestWords + random.Uint64()%8 {
		line = append(appendWord(line, words.draw(random.Uint64())), ' ')
	}
	return line[:len(line)-1]
}

// appendWord spells key with syllables as its digits, so each key has a word of its own and low keys have short ones.
func appendWord(line []byte, key uint64) []byte {
	for {
		syllable := key % syllables
		// The two lengths have no common factor, so the pair tells the syllable.
		line = append(line, consonants[syllable%uint64(len(consonants))], vowels[syllable%uint64(len(vowels))])
		if key < syllables {
			return line
		}
		key = key/syllables - 1
	}
}
