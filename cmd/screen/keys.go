package screen

import (
	"bufio"
	"io"
	"unicode"
	"unicode/utf8"
)

// Key is what the user asks for with a key.
type Key int

// The keys.
const (
	NoKey Key = iota
	Up
	Down
	PageUp
	PageDown
	Home
	End
	Open
	Back
	Search
	Quit
	suspend
)

// Stroke is what a terminal sends for one key. The empty one is none.
type Stroke string

// interrupt is Ctrl-C.
const interrupt Stroke = "\x03"

const escape = '\x1b'

// readKeys ends with an interrupt when the terminal is gone.
func readKeys(in io.Reader, keys chan<- Stroke) {
	for typed := bufio.NewReader(in); ; {
		stroke, err := readStroke(typed)
		if err != nil {
			keys <- interrupt
			return
		}
		keys <- stroke
	}
}

// readStroke returns one character or one escape sequence. A terminal sends
// a sequence at once, so an escape that comes alone is that key.
func readStroke(typed *bufio.Reader) (Stroke, error) {
	first, _, err := typed.ReadRune()
	stroke := []byte(string(first))
	for first == escape && typed.Buffered() > 0 {
		next, _ := typed.ReadByte() // It is in the buffer.
		stroke = append(stroke, next)
		if len(stroke) == 2 && next != '[' && next != 'O' || len(stroke) > 2 && next >= '@' {
			break
		}
	}
	return Stroke(stroke), err
}

// Edit returns a line of text after the stroke, and whether the stroke is one that types or erases.
func (s Stroke) Edit(text string) (string, bool) {
	if s == "\x7f" || s == "\b" {
		_, size := utf8.DecodeLastRuneInString(text)
		return text[:len(text)-size], true
	}
	if first, _ := utf8.DecodeRuneInString(string(s)); s != "" && unicode.IsPrint(first) {
		return text + string(s), true
	}
	return text, false
}

// Key returns what the stroke asks for.
func (s Stroke) Key() Key {
	switch s {
	case "k", "\x1b[A", "\x1bOA":
		return Up
	case "j", "\x1b[B", "\x1bOB":
		return Down
	case "\x1b[5~":
		return PageUp
	case " ", "\x1b[6~":
		return PageDown
	case "g", "\x1b[H", "\x1bOH", "\x1b[1~":
		return Home
	case "G", "\x1b[F", "\x1bOF", "\x1b[4~":
		return End
	case "\r", "l", "\x1b[C", "\x1bOC":
		return Open
	case "\x1b", "\x7f", "h", "\x1b[D", "\x1bOD":
		return Back
	case "/":
		return Search
	case "q", interrupt, "\x04", "\x1c":
		return Quit
	case "\x1a":
		return suspend
	default:
		return NoKey
	}
}
