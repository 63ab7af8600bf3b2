package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/expression"
)

// Error is a fault in a pipeline file.
type Error struct {
	File string
	// Line and Column count from 1. Columns are in characters.
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

func fileStart() *node { return &node{line: 1, column: 1} }

func (p *parser) fail(at *node, format string, arguments ...any) {
	if p.err == nil {
		message := fmt.Sprintf(format, arguments...) + p.row.blame(cmp.Or(at.blamed, at.written, p.line(at.line)))
		p.err = &Error{File: p.file, Line: at.line, Column: p.columnOf(at), Message: printable(abridged(message))}
	}
}

// abridged leaves out the middle of a message that quotes a very long value.
func abridged(message string) string {
	const head, tail = 600, 400
	if runes := []rune(message); len(runes) > head+tail {
		return string(runes[:head]) + " ... " + string(runes[len(runes)-tail:])
	}
	return message
}

// printable escapes the control characters that a library's message may repeat from the file.
func printable(message string) string {
	var out strings.Builder
	for _, r := range unmaskReferences(message) {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (p *parser) line(number int) string {
	if number -= p.linesBefore; number < 1 || number > len(p.lines) {
		return ""
	}
	return p.lines[number-1]
}

// columnOf corrects the YAML lexer, which moves a plain value right by the blanks that follow it.
func (p *parser) columnOf(n *node) int {
	if n.style == plain && n.written != "" {
		line := p.line(n.line)
		end := len(fmt.Sprintf("%.*s", max(n.column-1, 0), line)) + len(n.written)
		if start := strings.LastIndex(line[:min(end, len(line))], n.written); start >= 0 {
			return utf8.RuneCountInString(line[:start]) + 1
		}
	}
	return max(n.column, 1)
}

// failInside reports the error of the expression in n, if any, at the character that caused it.
func (p *parser) failInside(n *node, err error) {
	fault, ok := errors.AsType[*expression.Error](err)
	if !ok || p.err != nil {
		return
	}
	advice := ""
	switch {
	case n.unquotedText != "":
		advice = fmt.Sprintf("; the value %.80q is taken as text", n.unquotedText)
	case n.style == quoted && fault.Offset == 0 && strings.HasPrefix(fault.Message, "unknown field "+strconv.Quote(n.text)):
		advice = fmt.Sprintf(" (YAML takes off the outer quotes, so write a string as '%q')", n.text)
	case n.style == plain && strings.Count(n.text, `"`)%2 == 1 && strings.Contains(p.line(n.line), " #"):
		advice = ` (YAML reads " #" as the start of a comment, so put the whole expression in single quotes)`
	}
	at := *p.locate(n, n.writtenOffset(fault.Offset))
	at.blamed = cmp.Or(n.blamed, n.written)
	p.fail(&at, "%s%s", fault.Message, advice)
}

// writtenOffset turns an offset in a value into one in the value as written.
// All that lies between the first variable and the last maps to the first.
func (n *node) writtenOffset(offset int) int {
	first := strings.Index(n.written, "${")
	if first < 0 {
		return offset
	}
	after := utf8.RuneCountInString(n.written[strings.LastIndex(n.written, "}")+1:])
	if fromEnd := utf8.RuneCountInString(n.text) - offset; fromEnd <= after {
		return utf8.RuneCountInString(n.written) - fromEnd
	}
	return min(offset, utf8.RuneCountInString(n.written[:first]))
}

// locate finds a character of a value in the file. Quotes, escapes, indentation and folded
// lines only add characters or change blanks, so it matches those that are not blank in order.
func (p *parser) locate(n *node, offset int) *node {
	written := []rune(n.written)
	wanted := []rune(strings.Join(strings.Fields(string(written[:min(max(offset, 0)+1, len(written))])), ""))
	found := &node{line: n.line, column: p.columnOf(n)}
	line, skip := n.line, found.column-1
	switch n.style {
	case quoted:
		skip++
	case block:
		line, skip = line+1, 0
	default:
	}
	for ; line <= p.linesBefore+len(p.lines) && len(wanted) > 0; line, skip = line+1, 0 {
		for column, r := range []rune(p.line(line)) {
			if column >= skip && len(wanted) > 0 && r == wanted[0] {
				wanted, found = wanted[1:], &node{line: line, column: column + 1}
			}
		}
	}
	if len(wanted) > 0 {
		return n
	}
	return found
}
