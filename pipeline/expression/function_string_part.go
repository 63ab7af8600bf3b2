package expression

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/text"
)

// stringFunctions are those that measure a string or cut a part out of it.
func stringFunctions() []function {
	s, part, n := param("s", record.String), param("part", record.String), param("n", record.Int)
	characters := param("characters", record.String)
	return []function{
		{"len", takes(s), record.Int, "the number of characters", "CHAR_LENGTH({s})", small(columnwise(countCharacters))},
		{"instr", takes(s, part), record.Int, "where part first occurs, counted from 1, or 0", "TSALPS_POSITION({s}, {part})",
			small(total(position))},
		{"substring", takes(s, param("from", record.Int), n.or(intConstant(math.MaxInt32))), record.String,
			"n characters, or the rest, from a position counted from 1; -1 is the last",
			"TSALPS_SUBSTRING({s}, {from}, {n})", excerpts(substring)},
		{"left", takes(s, n), record.String, "the first n characters", "TSALPS_SUBSTRING({s}, 1, {n})",
			excerpts(func(r row) (int, int) { return 0, skip(r.text(0), r.int(1)) })},
		{"right", takes(s, n), record.String, "the last n characters", "TSALPS_RIGHT({s}, {n})",
			excerpts(func(r row) (int, int) { return skipBack(r.text(0), r.int(1)), len(r.text(0)) })},
		{"trim", takes(s), record.String, "s without white space at its ends", "TSALPS_RTRIM_SPACE(TSALPS_LTRIM_SPACE({s}))",
			trimming(spacesBefore, spacesAfter)},
		{"trim", takes(s, characters), record.String, "s without any of these characters at its ends",
			"TSALPS_BTRIM({s}, {characters})", trimming(strings.TrimLeft, strings.TrimRight)},
		{"ltrim", takes(s), record.String, "s without white space at its start", "TSALPS_LTRIM_SPACE({s})",
			trimming(spacesBefore, nothing)},
		{"ltrim", takes(s, characters), record.String, "s without any of these characters at its start",
			"TSALPS_LTRIM({s}, {characters})", trimming(strings.TrimLeft, nothing)},
		{"rtrim", takes(s), record.String, "s without white space at its end", "TSALPS_RTRIM_SPACE({s})",
			trimming(nothing, spacesAfter)},
		{"rtrim", takes(s, characters), record.String, "s without any of these characters at its end",
			"TSALPS_RTRIM({s}, {characters})", trimming(nothing, strings.TrimRight)},
		{"trimPrefix", takes(s, part), record.String, "s without part, if it starts with that",
			"TSALPS_TRIM_PREFIX({s}, {part})", trimming(strings.TrimPrefix, nothing)},
		{"trimSuffix", takes(s, part), record.String, "s without part, if it ends with that",
			"TSALPS_TRIM_SUFFIX({s}, {part})", trimming(nothing, strings.TrimSuffix)},
	}
}

func countCharacters(s record.Column, arena *record.Arena) record.Column {
	return record.Column{Type: record.Int, Ints: text.Lengths(&s, arena)}
}

func position(r row) int64 {
	before, _, found := strings.Cut(r.text(0), r.text(1))
	if !found {
		return 0
	}
	return int64(utf8.RuneCountInString(before)) + 1
}

// skip returns the offset after the first characters of s.
func skip(s string, characters int64) int {
	for at := range s {
		if characters <= 0 {
			return at
		}
		characters--
	}
	return len(s)
}

// skipBack returns the offset of the last characters of s.
func skipBack(s string, characters int64) int {
	at := len(s)
	for characters > 0 && at > 0 {
		at--
		characters -= int64(bit(utf8.RuneStart(s[at])))
	}
	return at
}

func substring(r row) (from, to int) {
	s := r.text(0)
	if first := r.int(1); first < 0 {
		from = skipBack(s, -max(first, -math.MaxInt64))
	} else {
		from = skip(s, first-1)
	}
	return from, from + skip(s[from:], r.int(2))
}

// trimming builds a function that cuts from the start and then from the end, as its last argument says.
func trimming(start, end func(s, what string) string) builder {
	return excerpts(func(r row) (int, int) {
		s, what := r.text(0), r.text(len(r.columns)-1)
		rest := start(s, what)
		from := len(s) - len(rest)
		return from, from + len(end(rest, what))
	})
}

func spacesBefore(s, _ string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }
func spacesAfter(s, _ string) string  { return strings.TrimRightFunc(s, unicode.IsSpace) }
func nothing(s, _ string) string      { return s }
