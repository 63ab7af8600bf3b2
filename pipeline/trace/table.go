package trace

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// cell is the text of one value, with its line in the file.
type cell struct {
	line int
	text string
}

func (c cell) errorf(format string, arguments ...any) error {
	return fmt.Errorf("line %d: %.40q %s", c.line, c.text, fmt.Sprintf(format, arguments...))
}

// blankTitle empties the lines above a header that has a "value" column, which need not be CSV at all.
func blankTitle(text []byte) []byte {
	const longestTitle = 16 << 10
	header := regexp.MustCompile(`(?im)^(.*[,;\t|])?[ "]*value[ "]*([,;\t|].*)?$`)
	found := header.FindIndex(text[:min(len(text), longestTitle)])
	if found == nil {
		return text
	}
	newline := []byte("\n")
	return append(bytes.Repeat(newline, bytes.Count(text[:found[0]], newline)), text[found[0]:]...)
}

// separatorOf judges by the last row with a digit, since a title may hold any punctuation.
func separatorOf(text []byte) rune {
	digit := max(bytes.LastIndexAny(text, "0123456789"), 0)
	row, _, _ := bytes.Cut(text[bytes.LastIndexByte(text[:digit], '\n')+1:], []byte("\n"))
	for _, separator := range ";\t|" {
		if bytes.ContainsRune(bytes.TrimSpace(row), separator) {
			return separator
		}
	}
	return ','
}

// valueCells finds the table in text, and returns its column of values.
func valueCells(text []byte, separator rune) ([]cell, error) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = separator, -1
	reader.TrimLeadingSpace = separator != '\t'
	var table table
	for {
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return table.cells, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if err := table.add(line, trimRow(row)); err != nil {
			return nil, err
		}
	}
}

// trimRow drops the space around cells, and the empty cells at the row's end.
func trimRow(row []string) []string {
	width := 0
	for i := range row {
		if row[i] = strings.TrimSpace(row[i]); row[i] != "" {
			width = i + 1
		}
	}
	return row[:width]
}

// table collects the values of rows. Until the first value, rows are titles or the header.
type table struct {
	header []string
	// column is the position of the values in rows of at most width cells. The first row of data sets both.
	column, width int
	// dated is set if the first row of data has a timestamp before its value.
	dated bool
	cells []cell
}

func (t *table) add(line int, row []string) error {
	if len(row) == 0 {
		return nil
	}
	if len(t.cells) == 0 {
		if !t.startsData(row) {
			t.header = row
			return nil
		}
		if err := t.chooseColumn(line, row); err != nil {
			return err
		}
		t.dated = isDated(row[:min(t.column, len(row))])
	}
	switch {
	case len(row) > t.width:
		return fmt.Errorf("line %d: it has %d cells where %d were expected; write decimals with a point", line, len(row), t.width)
	case len(row) <= t.column || row[t.column] == "":
		return fmt.Errorf("line %d: the value is missing; write 0 for no load", line)
	case t.dated && !isDated(row[:t.column]):
		return fmt.Errorf("line %d: it has no timestamp, unlike the rows above; remove it if it is a total", line)
	}
	t.cells = append(t.cells, cell{line, row[t.column]})
	return nil
}

func (t *table) namedColumn() int {
	return slices.IndexFunc(t.header, func(name string) bool { return strings.EqualFold(name, "value") })
}

// startsData reports whether row is the first of the data. All that follows a header with "value" in it is.
func (t *table) startsData(row []string) bool {
	return t.namedColumn() >= 0 || slices.ContainsFunc(row, looksNumeric)
}

// looksNumeric is true of numbers, however they are spelled, and of dates and times in figures.
func looksNumeric(text string) bool {
	if slices.Contains([]string{"nan", "inf", "infinity"}, strings.ToLower(strings.TrimLeft(text, "+-"))) {
		return true
	}
	return strings.ContainsFunc(text, unicode.IsDigit) &&
		!strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) && !strings.ContainsRune("eETZ", r) })
}

func (t *table) chooseColumn(line int, row []string) error {
	if t.column, t.width = t.namedColumn(), len(t.header); t.column >= 0 {
		return nil
	}
	t.column, t.width = len(row)-1, len(row)
	first := slices.IndexFunc(row, func(text string) bool { return text != "" })
	switch {
	case len(row)-first > 2:
		return fmt.Errorf(`line %d: it has %d columns; put "value" in a header above the one with the load`, line, len(row))
	case len(row) == 2 && len(t.header) != 2 && first == 0 && len(row[0]) < len("20060102") && isDigits(row[0]+row[1]):
		return fmt.Errorf(`line %d: %q could be one number or two; add the header "timestamp,value", or write one plain number`,
			line, strings.Join(row, ","))
	case len(row) == 1 && len(t.header) == 2:
		t.column, t.width = 1, 2
	}
	return nil
}

func isDated(cells []string) bool {
	return slices.ContainsFunc(cells, func(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) })
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
