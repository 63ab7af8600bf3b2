// Package words splits text into words and counts them, in a user's own Go.
package words

import (
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/operator"
)

// Units returns the function split_words(s) and the aggregate tally().
func Units() []operator.Unit {
	return []operator.Unit{
		operator.ListFunction("split_words", split),
		operator.Aggregate("tally",
			func(count *int64, _ struct{}) { *count++ },
			func(count, other *int64) { *count += *other },
			func(count *int64) int64 { return *count }),
	}
}

// split appends the runs of letters and combining marks.
func split(words []string, line string) ([]string, error) {
	start := 0
	for at := 0; at < len(line); {
		width := 1
		if c := line[at]; (c|0x20)-'a' < 26 {
			at++
			continue
		} else if c >= utf8.RuneSelf {
			var r rune
			if r, width = utf8.DecodeRuneInString(line[at:]); unicode.IsLetter(r) || unicode.IsMark(r) {
				at += width
				continue
			}
		}
		if at > start {
			words = append(words, line[start:at])
		}
		at += width
		start = at
	}
	if start < len(line) {
		words = append(words, line[start:])
	}
	return words, nil
}
