package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/suggest"
)

const (
	// A header is sought in so many lines and so many bytes.
	maxHeadLines, maxHeadBytes = 100, 1 << 20
	// maxColumns is as many as a spreadsheet has.
	maxColumns = 16384
	// Delimiters are those that a file is tried with, the likeliest first.
	Delimiters = ",;\t|"
)

// firstRow is a line that may be the header or, if there is none, the first record.
type firstRow struct {
	head csvHead
	// body is where the records start.
	body int
	// named counts the fields that it has a column for, and filled its cells that are not empty.
	named, filled int
}

// frameCSVHead takes all that comes before the first record: empty rows, a title, Excel's "sep=" and the header.
func frameCSVHead(pending Pending, read *pipeline.Read) (Frame, error) {
	text := wholeLines(pending.Text[:min(len(pending.Text), maxHeadBytes)])
	best, first := searchFirstRow(text, read)
	exhausted := pending.Ended || len(pending.Text) >= maxHeadBytes || bytes.Count(text, []byte{'\n'}) >= maxHeadLines
	switch {
	case 2*best.named > len(read.Fields), best.named > 0 && (exhausted || pending.Stalled):
	case first.filled == 0 && (len(text) == len(pending.Text) || exhausted && len(text) > 0):
		return Frame{Head: true, Bytes: first.body, Lines: linesOf(text[:first.body]).Lines}, nil
	case exhausted:
		return Frame{}, errNoHeader(pending.Text[first.body:], read)
	default:
		return Frame{}, nil
	}
	if err := best.check(read); err != nil {
		return Frame{}, err
	}
	// A last row without its newline belongs to the sample. A stream waits for one only if that holds up no other row.
	unfinished := len(text) < len(pending.Text) && len(pending.Text) < SampleBytes && !pending.Ended && !pending.Stalled
	if unfinished && (best.body == len(text) || read.Capabilities().Files && !read.Follow) {
		return Frame{}, nil
	}
	err := best.head.study(wholeLines(text[best.body:min(len(text), best.body+SampleBytes)]), read)
	return Frame{Head: true, Bytes: best.body, Lines: linesOf(text[:best.body]).Lines, Preamble: best.head.encode()}, err
}

// searchFirstRow returns the line that names the most fields, and where the first line that is not empty starts.
func searchFirstRow(text []byte, read *pipeline.Read) (best, first firstRow) {
	delimiters, tried := []byte(Delimiters), 0
	if read.Spelling.Delimiter != 0 {
		delimiters = []byte{read.Spelling.Delimiter}
	}
	rest := text
	for line := range bytes.Lines(text) {
		start := len(text) - len(rest)
		rest = rest[len(line):]
		if len(bytes.Trim(line, " \r\n"+string(delimiters))) == 0 {
			if first.filled == 0 {
				first.body = start + len(line)
			}
			continue
		}
		first.filled = 1
		if hint, found := bytes.CutPrefix(bytes.TrimPrefix(line, []byte{'"'}), []byte("sep=")); found && pipeline.IsDelimiter(hint[0]) {
			delimiters = []byte{cmp.Or(read.Spelling.Delimiter, hint[0])}
			continue
		}
		for _, delimiter := range delimiters {
			// A title may happen to be the name of a field, but it has only one cell.
			if row := tryFirstRow(text, start, delimiter, read); row.named > best.named ||
				row.named == best.named && row.filled > best.filled && (best.filled == 1 || row.body == best.body) {
				best = row
			}
		}
		if tried++; tried == maxHeadLines || best.named == len(read.Fields) && (best.filled > 1 || read.Spelling.Headless) {
			break
		}
	}
	return best, first
}

func tryFirstRow(text []byte, start int, delimiter byte, read *pipeline.Read) firstRow {
	cells, size := csvSyntax{delimiter: delimiter}.cells(text[start:])
	row := firstRow{head: csvHead{Delimiter: delimiter}, body: start}
	if !read.Spelling.Headless {
		row.head.Header, row.body = string(bytes.TrimRight(text[start:start+size], "\r\n")), start+size
	}
	for _, cell := range cells {
		if !isBlank(cell) {
			row.filled++
		}
	}
	switch {
	case row.filled == 0:
	case read.Spelling.Headless:
		// No line is a title here, so the first is a record, and only has to tell the delimiter.
		row.named, row.filled = len(read.Fields), len(cells)
		if len(cells) == len(row.head.names(read)) {
			row.filled = maxColumns
		}
	case read.Spelling.Columns != nil:
		if len(cells) == len(read.Spelling.Columns) {
			row.named = len(read.Fields)
		}
		if isBlank(cells[0]) && row.filled == len(cells)-1 { // An empty corner does not make a title.
			row.filled++
		}
	default:
		columns, _ := findColumns(read.Fields, row.head.names(read))
		row.named = len(slices.DeleteFunc(columns, func(column int) bool { return column < 0 }))
	}
	return row
}

func (r *firstRow) check(read *pipeline.Read) error {
	names := r.head.names(read)
	switch header := []byte(r.head.Header); {
	case len(names) > maxColumns:
		return fmt.Errorf("its header has %d columns, and the limit is %d", len(names), maxColumns)
	case !utf8.Valid(header):
		return fmt.Errorf("its header is %s", encodingReason(header))
	}
	columns, err := findColumns(read.Fields, names)
	return cmp.Or(missingColumn(read, names, columns), err)
}

// EndsLinesWithCR reports whether the start of CSV has a first line that ends with CR alone, as Excel for Mac saves it.
// A Framer has to be given such text with LF in place of each CR.
func EndsLinesWithCR(text []byte) bool {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	before, _, found := bytes.Cut(bytes.TrimRight(line, "\r"), []byte{'\r'})
	return found && bytes.Count(before, []byte{'"'})%2 == 0
}

func errNoHeader(text []byte, read *pipeline.Read) error {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	var names []string
	for _, field := range read.Fields {
		names = append(names, field.Path[0])
	}
	switch {
	case !utf8.Valid(line):
		return fmt.Errorf("its first line is %s", encodingReason(line))
	case bytes.IndexByte(line, 0) >= 0:
		return errors.New(`its first line has zero bytes; if it is UTF-16 with no byte-order mark, set encoding: utf-16le`)
	case len(line) >= maxHeadBytes:
		return fmt.Errorf("its first line is longer than %d MiB, which is the limit for a header", maxHeadBytes>>20)
	case read.Spelling.Columns != nil || read.Spelling.Headless:
		return fmt.Errorf(`its first line, %s, does not have the %d columns that are declared; correct them, or set "delimiter"`,
			excerpt(line), len(new(csvHead).names(read)))
	}
	return fmt.Errorf(`no header names any of %s, and the first line is %s; if it has no header set header: false, `+
		`and otherwise correct "fields", "delimiter" or "format"`, suggest.List(names), excerpt(line))
}
