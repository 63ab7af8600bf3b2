package yaml

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a file, and of one of its documents.
const (
	MaxFileBytes     = 1 << 30
	MaxDocumentBytes = 1 << 20
)

// Excerpt is one YAML document of a file, without the blank lines and comments that end it.
type Excerpt struct {
	Text string
	// Before counts the lines of the file that precede it.
	Before int
}

// Excerpts yields the documents of a file that may hold something, until the first error. It keeps only one in memory.
func (p *Parser) Excerpts(source io.Reader) iter.Seq[Excerpt] {
	return func(yield func(Excerpt) bool) {
		var (
			text             []byte
			before, contents int
		)
		flush := func() bool { return p.Err == nil && (contents == 0 || yield(Excerpt{string(text[:contents]), before})) }
		for number, line := range p.textLines(source) {
			if isMarker(line) {
				if !flush() {
					return
				}
				if text, contents, before = text[:0], 0, number; isFiller(bytes.TrimSpace(line[len("---"):])) {
					continue
				}
				before--
			}
			if text = append(append(text, line...), '\n'); !isFiller(line) {
				contents = len(text)
			}
			if len(text) > MaxDocumentBytes+1 {
				p.failTooLarge(before + 1)
			}
		}
		flush()
	}
}

func (p *Parser) failTooLarge(line int) {
	p.Fail(&Node{Line: line}, `the pipeline is larger than %d MiB; is this a pipeline file, with "---" between its pipelines?`,
		MaxDocumentBytes>>20)
}

// textLines yields the lines of a file with their numbers, in UTF-8, until the first error.
func (p *Parser) textLines(source io.Reader) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		bounded := &io.LimitedReader{R: source, N: MaxFileBytes + 1}
		lines := bufio.NewScanner(AsUTF8(bounded))
		lines.Buffer(nil, MaxDocumentBytes+len("\r\n"))
		lines.Split(cutLine)
		number, lastText := 1, 0
		for ; p.Err == nil && lines.Scan(); number++ {
			line := lines.Bytes()
			if len(bytes.TrimSpace(line)) > 0 {
				lastText = number
			}
			switch at := IndexOfNonText(line); {
			case bounded.N == 0:
				p.Fail(FileStart(), "the file is larger than %d GiB; split it", MaxFileBytes>>30)
			case at >= 0:
				p.Fail(&Node{Line: number, Column: utf8.RuneCount(line[:at]) + 1}, "this is not UTF-8 text; save the file as UTF-8")
			case number-lastText > maxBlankLines:
				p.Fail(&Node{Line: number}, "more than %d blank lines follow each other; remove them", maxBlankLines)
			case !yield(number, line):
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			p.failTooLarge(number)
		} else if err != nil {
			p.Fail(&Node{Line: number}, "the file cannot be read: %v", err)
		}
	}
}

// AsUTF8 reads text in UTF-8 or, after its byte-order mark, in UTF-16.
func AsUTF8(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// IndexOfNonText finds what was not valid UTF-8, and the characters that the parser keeps for itself.
func IndexOfNonText(line []byte) int {
	const leadOfAllButNull = 0xEF
	if bytes.IndexByte(line, 0) < 0 && bytes.IndexByte(line, leadOfAllButNull) < 0 {
		return -1
	}
	return bytes.IndexAny(line, "\x00\uFFFD"+maskedOpen+maskedClose+gapOpen+gapClose)
}

// cutLine is bufio.ScanLines for all three kinds of line ending.
func cutLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		if at := bytes.IndexByte(data, '\r'); at >= 0 && at+1 < len(data) {
			return at + 1, data[:at], nil
		}
	} else if at := bytes.IndexByte(line, '\r'); at >= 0 {
		return at + 1, line[:at], nil
	}
	return advance, line, err
}

func isMarker(line []byte) bool {
	start := strings.TrimRight(string(line[:min(len(line), len("--- "))]), " \t")
	return start == "---" || start == "..."
}

func isFiller(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 || line[0] == '#' }
