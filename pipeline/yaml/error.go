package yaml

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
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

// FileStart returns the place of an error that is about the whole file.
func FileStart() *Node { return &Node{Line: 1, Column: 1} }

// Fail notes an error at a node, unless there is one already.
func (p *Parser) Fail(at *Node, format string, arguments ...any) {
	if p.Err == nil {
		message := fmt.Sprintf(format, arguments...) + p.Row.blame(cmp.Or(at.blamed, at.Written, p.line(at.Line)))
		p.Err = &Error{File: p.File, Line: at.Line, Column: p.columnOf(at), Message: printable(abridged(message))}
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

func (p *Parser) line(number int) string {
	for line := range strings.SplitSeq(p.Source.Text, "\n") {
		if number--; number == p.Source.Before {
			return line
		}
	}
	return ""
}

// columnOf corrects the YAML lexer, which moves a plain value right by the blanks that follow it.
func (p *Parser) columnOf(n *Node) int {
	if n.style == plain && n.Written != "" {
		line := p.line(n.Line)
		end := len(fmt.Sprintf("%.*s", max(n.Column-1, 0), line)) + len(n.Written)
		if start := strings.LastIndex(line[:min(end, len(line))], n.Written); start >= 0 {
			return utf8.RuneCountInString(line[:start]) + 1
		}
	}
	return max(n.Column, 1)
}

// FailInside reports the error of the expression in n, if any, at the character that caused it.
func (p *Parser) FailInside(n *Node, err error) {
	fault, ok := errors.AsType[*expression.Error](err)
	if !ok || p.Err != nil {
		return
	}
	advice := ""
	switch {
	case n.unquotedText != "":
		advice = fmt.Sprintf("; the value %.80q is taken as text", n.unquotedText)
	case n.style == quoted && fault.Offset == 0 && strings.HasPrefix(fault.Message, "unknown field "+strconv.Quote(n.Text)):
		advice = fmt.Sprintf(" (YAML takes off the outer quotes, so write a string as '%q')", n.Text)
	case n.style == plain && strings.Count(n.Text, `"`)%2 == 1 && strings.Contains(p.line(n.Line), " #"):
		advice = ` (YAML reads " #" as the start of a comment, so put the whole expression in single quotes)`
	}
	at := *p.locate(n, n.writtenOffset(fault.Offset))
	at.blamed = cmp.Or(n.blamed, n.Written)
	p.Fail(&at, "%s%s", fault.Message, advice)
}

// writtenOffset turns an offset in a value into one in the value as written.
// All that lies between the first variable and the last maps to the first.
func (n *Node) writtenOffset(offset int) int {
	first := strings.Index(n.Written, "${")
	if first < 0 {
		return offset
	}
	after := utf8.RuneCountInString(n.Written[strings.LastIndex(n.Written, "}")+1:])
	if fromEnd := utf8.RuneCountInString(n.Text) - offset; fromEnd <= after {
		return utf8.RuneCountInString(n.Written) - fromEnd
	}
	return min(offset, utf8.RuneCountInString(n.Written[:first]))
}

// locate finds a character of a value in the file. Quotes, escapes, indentation and folded
// lines only add characters or change blanks, so it matches those that are not blank in order.
func (p *Parser) locate(n *Node, offset int) *Node {
	written := []rune(n.Written)
	wanted := []rune(strings.Join(strings.Fields(string(written[:min(max(offset, 0)+1, len(written))])), ""))
	found := &Node{Line: n.Line, Column: p.columnOf(n)}
	line, skip := n.Line, found.Column-1
	switch n.style {
	case quoted:
		skip++
	case block:
		line, skip = line+1, 0
	default:
	}
	lines, first := strings.Split(p.Source.Text, "\n"), p.Source.Before+1
	for ; first <= line && line < first+len(lines) && len(wanted) > 0; line, skip = line+1, 0 {
		for column, r := range []rune(lines[line-first]) {
			if column >= skip && len(wanted) > 0 && r == wanted[0] {
				wanted, found = wanted[1:], &Node{Line: line, Column: column + 1}
			}
		}
	}
	if len(wanted) > 0 {
		return n
	}
	return found
}

// withoutSecret shortens text that YAML took for a key, if it may be a key and its secret with no ": " between them.
func withoutSecret(text string) string {
	return regexp.MustCompile(`(?i)(key|token|password|secret|auth\w*)[:= ].*`).ReplaceAllString(text, "$1 ***")
}
