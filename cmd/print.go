package cmd

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf16"
)

// page is text for a person. Whatever goes into it is made inert, as most of it was written by users.
type page struct{ out *tabwriter.Writer }

func newPage(out io.Writer) page { return page{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)} }

func (p page) line(format string, args ...any) {
	fmt.Fprintln(p.out, inert(fmt.Sprintf(format, args...)))
}

// row adds a line whose cells line up with those of the rows next to it.
func (p page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = inert(fmt.Sprint(cell)); texts[i] == "" {
			texts[i] = "-"
		}
	}
	fmt.Fprintln(p.out, strings.Join(texts, "\t"))
}

// inert spells out the characters that a terminal would obey or hide.
func inert(text string) string {
	return escapeUnprintable(text, func(r rune) string { return strings.Trim(strconv.QuoteRune(r), "'") })
}

func inertLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = inert(line)
	}
	return strings.Join(lines, "\n")
}

// inertJSON escapes also the controls that JSON allows in a string.
func inertJSON(text []byte) string {
	return escapeUnprintable(string(text), func(r rune) (escaped string) {
		if r == '\n' {
			return "\n" // It can only be indentation.
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})
}

func escapeUnprintable(text string, escape func(rune) string) string {
	var safe strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(escape(r))
		}
	}
	return safe.String()
}

func printJSON(out io.Writer, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(out, inertJSON(text))
	}
	return err
}
