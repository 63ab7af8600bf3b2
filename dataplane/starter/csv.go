package starter

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
)

// sampleRows is how many rows show a file's delimiter and values, and maxTitleRows how many may come before its header.
const sampleRows, maxTitleRows = 5000, 20

// csvDraft returns nil for text that is not a table, unless its name says that it is.
func csvDraft(from sample, start []byte, named bool) *draft {
	if format.EndsLinesWithCR(start) {
		start = bytes.ReplaceAll(start, []byte{'\r'}, []byte{'\n'})
	}
	rows, delimiter := findTable(start)
	if len(rows) == 0 {
		return nil
	}
	d, shapes := &draft{sample: from, format: pipeline.CSV}, newShapes()
	if line, _, _ := bytes.Cut(start, []byte{'\n'}); shapes.startsWithSentence(string(line), rows) {
		rows = rows[1:]
	}
	names, headless := slices.Clone(rows[0]), shapes.isRecord(rows)
	if !named && (len(rows) < 2 || len(names) < 2 || len(names) < 3 && (headless || !slices.ContainsFunc(rows[1], shapes.isValue))) {
		return nil
	}
	if headless {
		d.options = []string{"header: false"}
		for i := range names {
			names[i] = fmt.Sprint("column", i+1)
		}
	} else if rows = rows[1:]; makeDistinct(names, rows) {
		d.options = []string{"header: true", "columns: " + quoteAll(names)}
	}
	if d.options != nil {
		d.options = append(d.options, "delimiter: "+quote(string(delimiter)))
	}
	for i, name := range names {
		var values []string
		for _, row := range rows {
			if !format.MeansNull([]byte(row[i])) {
				values = append(values, row[i])
			}
		}
		d.add([]string{name}, shapes.guesses(name, values, false), shapes.whyNoNumber(values))
	}
	return d
}

// findTable returns the rows that have the usual width, under the delimiter that gives most rows one width.
func findTable(text []byte) (table [][]string, delimiter rune) {
	delimiters := format.Delimiters
	if line, rest, _ := bytes.Cut(text, []byte{'\n'}); bytes.HasPrefix(bytes.TrimLeft(line, `"`), []byte("sep=")) {
		delimiters, text = string(bytes.TrimLeft(text, `"`)[len("sep=")]), rest
	}
	// Where two do as well, the later wins: a comma is the likeliest to be part of a value.
	for _, candidate := range delimiters {
		rows := rowsOfUsualWidth(text, candidate)
		// Any text is a table of one column, so a wider one need only have half as many rows.
		if table == nil || width(rows) > 1 && (len(rows) >= len(table) || width(table) == 1 && 2*len(rows) > len(table)) {
			table, delimiter = rows, candidate
		}
	}
	// A title, or a row that groups the columns, leaves at least half of them empty. A header may leave only its corner so.
	top, most := table[:min(len(table), maxTitleRows)], 0
	for _, row := range top {
		most = max(most, filled(row))
	}
	header := slices.IndexFunc(top, func(row []string) bool {
		return 2*filled(row) > most || row[0] == "" && filled(row) == len(row)-1
	})
	return table[max(header, 0):], delimiter
}

func width(rows [][]string) int {
	if len(rows) == 0 {
		return 0
	}
	return len(rows[0])
}

func rowsOfUsualWidth(text []byte, delimiter rune) (usual [][]string) {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, true, -1, delimiter != '\t'
	byWidth := map[int][][]string{}
	for range sampleRows {
		row, err := reader.Read()
		if err != nil {
			break
		}
		for i := range row {
			row[i] = strings.TrimSpace(row[i])
		}
		if filled(row) > 0 {
			byWidth[len(row)] = append(byWidth[len(row)], row)
		}
		if rows := byWidth[len(row)]; len(rows) > len(usual) || len(rows) == len(usual) && width(rows) > width(usual) {
			usual = rows
		}
	}
	return usual
}

func filled(row []string) int {
	return len(slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return cell == "" }))
}

func (s *shapes) isValue(cell string) bool {
	return s.number.MatchString(cell) || s.date.MatchString(cell) && '0' <= cell[0] && cell[0] <= '9'
}

// startsWithSentence reports whether the first line is a title whose commas happen to make it as wide as the table.
func (s *shapes) startsWithSentence(line string, rows [][]string) bool {
	return len(rows) > 2 && strings.TrimSpace(line) == strings.Join(rows[0], ", ") && len(rows[0]) > 1 &&
		!slices.ContainsFunc(rows[1], func(cell string) bool { return s.isValue(cell) || format.MeansNull([]byte(cell)) }) &&
		slices.ContainsFunc(rows[2], s.isValue)
}

// isRecord reports whether the first row has numbers or dates, and has them wherever the second does.
func (s *shapes) isRecord(rows [][]string) bool {
	first, second := rows[0], rows[min(1, len(rows)-1)]
	return slices.ContainsFunc(first, s.isValue) &&
		slices.EqualFunc(first, second, func(a, b string) bool { return format.MeansNull([]byte(a)) || s.isValue(a) || !s.isValue(b) })
}

// makeDistinct reports whether some names were the same, or some values had none.
// If so it numbers those that were the same, and names the columns that have none.
func makeDistinct(names []string, rows [][]string) (changed bool) {
	seen := map[string]bool{}
	for i := range names {
		for names[i] != "" && seen[names[i]] {
			names[i], changed = fmt.Sprint(names[i], "_", i+1), true
		}
		seen[names[i]] = true
		changed = changed || names[i] == "" && slices.ContainsFunc(rows, func(row []string) bool { return row[i] != "" })
	}
	for i := range names {
		if changed && names[i] == "" {
			names[i] = fmt.Sprint("column", i+1)
		}
	}
	return changed
}
