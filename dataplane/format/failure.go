package format

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// excerptBytes is how much of a user's text a reason shows.
const excerptBytes = 40

// loneCRAdvice is for text whose lines seem to end with CR alone.
const loneCRAdvice = `only LF or CRLF ends a line, so convert CR endings with tr '\r' '\n'`

// encodingReason explains a line that is not valid UTF-8.
func encodingReason(line []byte) string {
	if bytes.HasPrefix(line, []byte("\x1f\x8b")) || bytes.HasPrefix(line, []byte("\x28\xb5\x2f\xfd")) {
		return "not valid UTF-8, but compressed; end the file's name with .gz or .zst, or unpack it first"
	}
	at := 0
	for {
		character, size := utf8.DecodeRune(line[at:])
		if character == utf8.RuneError && size <= 1 {
			return fmt.Sprintf(`not valid UTF-8 %s; convert the input to UTF-8, or give a file its "encoding", such as windows-1252`,
				place(line, at))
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
