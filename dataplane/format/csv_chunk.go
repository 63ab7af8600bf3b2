package format

import (
	"bytes"
	"fmt"
	"math"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/simd"
)

// csvChunk is the work of one call of Decode.
type csvChunk struct {
	*csvPlan
	cellRows
	// Cell i of a row lies between bounds[start+i] and bounds[start+i+1], where starts holds the start of each row.
	bounds, starts []uint32
	// unescaped is a copy of the text, made when a cell has to be rewritten.
	unescaped []byte
}

// mark lists the newlines and the delimiters that are not quoted. It returns a mask of the
// newlines of the lines with an odd number of quotes, whose bounds mean nothing.
func (c *csvChunk) mark() (odd []uint64) {
	text := c.origin.Text
	newlines, signs := simd.Match(text, only('\n'), c.arena), simd.Match(text, only(c.delimiter), c.arena)
	if bytes.IndexByte(text, '"') >= 0 {
		var quoted []uint64
		quoted, odd = markQuotes(text, newlines, c.arena)
		for i := range signs {
			signs[i] &^= quoted[i]
		}
	}
	for i := range signs {
		signs[i] |= newlines[i]
	}
	count := simd.Count(signs)
	c.bounds = c.arena.Indexes(2*count + 64) // The rest is for the rows that split has to look at.
	c.bounds[0] = math.MaxUint32             // It wraps around to the start of the first cell.
	c.bounds = c.bounds[:1+len(simd.Positions(signs, c.bounds[1:]))]
	return odd
}

// walk makes a row of each line that has the right number of bounds, and looks closer at the others.
func (c *csvChunk) walk() {
	odd := c.mark()
	text, lines, bounds, width := c.origin.Text, c.origin.Lines, c.bounds, c.most
	for line, start := 0, 0; line < len(lines); line++ {
		span := lines[line]
		newline := newlineAfter(text, span)
		isOdd := odd != nil && odd[newline/64]>>(newline%64)&1 != 0
		if end := start + width; !isOdd && end < len(bounds) && bounds[end] == newline {
			if size := span.Len(); !c.mayBeNoRecord(text[span.Start], size) || !c.isNoRecord(c.origin.Line(line)) {
				c.addRow(line, start)
			}
			start = end
			continue
		}
		if isOdd {
			line = c.join(line)
			newline = newlineAfter(text, lines[line])
		} else {
			c.split(line)
		}
		for bounds[start] != newline {
			start++
		}
	}
}

func newlineAfter(text []byte, line record.Span) uint32 {
	if text[line.End] == '\r' {
		return line.End + 1
	}
	return line.End
}

// join takes the record that a line starts, and returns its last line. The first line is
// made to cover all of it and the others are left empty, so that each keeps its number.
func (c *csvChunk) join(first int) (last int) {
	lines, start := c.origin.Lines, len(c.bounds)
	c.bounds, _ = c.appendRecord(append(c.bounds, lines[first].Start-1), c.origin.Text, int(lines[first].Start))
	if len(c.bounds) == start+1 {
		c.split(first)
		return first
	}
	for last = first; last+1 < len(lines) && lines[last+1].Start <= c.bounds[len(c.bounds)-1]; {
		last++
	}
	lines[first].End = lines[last].End
	for line := first + 1; line <= last; line++ {
		lines[line] = record.Span{Start: lines[first].End, End: lines[first].End}
	}
	if !c.isNoRecord(c.origin.Line(first)) {
		c.addRow(first, start)
	}
	return last
}

func (c *csvChunk) addRow(line, start int) {
	c.lines, c.starts = append(c.lines, uint32(line)), append(c.starts, uint32(start))
}

func (c *csvChunk) walkMessages() {
	c.bounds = c.arena.Indexes(len(c.origin.Lines) * (c.most + 1))[:0]
	for line := range c.origin.Lines {
		span := &c.origin.Lines[line]
		span.End = span.Start + uint32(len(bytes.TrimRight(c.origin.Line(line), "\r\n")))
		c.split(line)
	}
}

// mayBeNoRecord turns most lines away before isNoRecord, by their first byte and their size.
func (c *csvChunk) mayBeNoRecord(first byte, size int) bool {
	return first <= ' ' || first == c.delimiter || first == "\ufeff"[0] || first == '"' && size == 3*c.most-1 ||
		size == len(c.header) && first == c.header[0]
}

// isNoRecord is true of an empty row, and of the header where files were joined.
func (c *csvChunk) isNoRecord(line []byte) bool {
	if c.least > 1 && string(bytes.TrimPrefix(line, []byte("\ufeff"))) == c.header {
		return true
	}
	for len(line) > 0 {
		switch {
		case line[0] == c.delimiter || line[0] == ' ':
			line = line[1:]
		case c.quoted && bytes.HasPrefix(line, []byte(`""`)) && (len(line) == 2 || line[2] == c.delimiter):
			line = line[2:]
		default:
			return false
		}
	}
	return true
}

// split finds the bounds of a line byte by byte, and makes a row or a failure of it.
func (c *csvChunk) split(line int) {
	span, start := c.origin.Lines[line], len(c.bounds)
	if c.isNoRecord(c.origin.Line(line)) {
		return
	}
	text, cells, spare := c.origin.Text[:span.End], 0, true
	c.bounds = append(c.bounds, span.Start-1)
	for at := int(span.Start); at <= len(text); cells++ {
		end, fault := c.cellEnd(text, at)
		if fault != 0 {
			c.failLine(line, fault.reason(c.origin.Line(line), end-int(span.Start)))
			return
		}
		if end < len(text) && text[end] == '\n' {
			c.failLine(line, "the message has more than one line; send each row on its own, with no header")
			return
		}
		if cells < c.most {
			c.bounds = append(c.bounds, uint32(end))
		} else {
			spare = spare && isBlank(text[at:end])
		}
		at = end + 1
	}
	if cells < c.least || !spare {
		c.failLine(line, c.widthReason(cells))
		return
	}
	c.addRow(line, start)
}

func (c *csvChunk) widthReason(cells int) string {
	switch {
	case c.header == "":
		return fmt.Sprintf(`the row has %d cells and not %d; with no header, "columns" or else "fields" must list every column`,
			cells, c.most)
	case cells < c.least:
		return fmt.Sprintf("the row has %d of the header's %d cells; give each column a cell, even an empty one", cells, c.least)
	}
	return fmt.Sprintf("the row has %d cells and the header %d; put quotes around a value that holds %q", cells, c.most, c.delimiter)
}

func (f quoteFault) reason(line []byte, at int) string {
	const advice = `a cell that starts with a quote must end with one, and have each quote inside it doubled`
	if f == unclosedQuote {
		return fmt.Sprintf("the quote %s is not closed; %s", place(line, at), advice)
	}
	return fmt.Sprintf("text follows the quote %s; %s", place(line, at), advice)
}
