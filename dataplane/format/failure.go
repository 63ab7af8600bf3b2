package format

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/record"
)

// excerptBytes is how much of a user's text a reason shows.
const excerptBytes = 40

// loneCRAdvice is for text whose lines seem to end with CR alone.
const loneCRAdvice = `only LF or CRLF ends a line, so convert CR endings with tr '\r' '\n'`

// withoutFailures drops the rows whose lines failed. It also puts the failures
// in order, and keeps the first that was found for each line.
func withoutFailures(batch record.Batch, failures []record.Failure, arena *record.Arena) (record.Batch, []record.Failure) {
	slices.SortStableFunc(failures, func(a, b record.Failure) int { return cmp.Compare(a.Row, b.Row) })
	failures = slices.CompactFunc(failures, func(a, b record.Failure) bool { return a.Row == b.Row })
	kept, ahead := arena.Indexes(batch.Rows)[:0], failures
	for row, line := range batch.Lines {
		for len(ahead) > 0 && ahead[0].Row < int(line) {
			ahead = ahead[1:]
		}
		if len(ahead) == 0 || ahead[0].Row != int(line) {
			kept = append(kept, uint32(row))
		}
	}
	return batch.Take(kept, arena), failures
}

// encodingReason explains a line that is not valid UTF-8.
func encodingReason(line []byte) string {
	at := 0
	for {
		character, size := utf8.DecodeRune(line[at:])
		if character == utf8.RuneError && size <= 1 {
			return fmt.Sprintf("not valid UTF-8 %s; convert the input to UTF-8, for example with iconv", place(line, at))
		}
		at += size
	}
}

// place names the column, counted in characters from 1, of a byte of line, and shows the text there.
func place(line []byte, at int) string {
	return fmt.Sprintf("at column %d (%s)", utf8.RuneCount(line[:at])+1, excerpt(line[at:]))
}

// excerpt quotes the start of text.
func excerpt(text []byte) string {
	if len(text) <= excerptBytes {
		return strconv.Quote(string(text))
	}
	end := excerptBytes
	for end > excerptBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end])) + "..."
}
