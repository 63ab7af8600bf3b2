package cmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/tsalps/tsalps/cmd/display"
	"github.com/tsalps/tsalps/cmd/screen"
)

// page is text for a person, with tables that fit the terminal. Whatever goes into it is made inert, as users wrote most of it.
type page struct{ *sheet }

type sheet struct {
	out    io.Writer
	medium display.Medium
	text   strings.Builder
	// table holds the rows since the last line.
	table display.Table
}

func newPage(out io.Writer) page { return page{&sheet{out: out, medium: screen.Medium(out)}} }

func (p page) line(format string, args ...any) {
	p.endTable()
	p.add(p.medium.Prose(fmt.Sprintf(format, args...)))
}

// head starts a table with the names of its columns.
func (p page) head(names ...string) {
	p.endTable()
	p.table.Head(names...)
}

// spare names the columns of the table at hand that a narrow terminal does without, the least needed first.
func (p page) spare(names ...string) { p.table.Spare = names }

// row adds a line whose cells line up with those of the rows next to it.
func (p page) row(cells ...any) { p.table.Add(cells...) }

func (p page) endTable() {
	p.add(p.table.Lines(p.medium))
	p.table = display.Table{}
}

func (p page) add(lines []string) {
	for _, line := range lines {
		fmt.Fprintln(&p.text, line)
	}
}

// flush writes what has been added since the last time.
func (p page) flush() error {
	defer p.text.Reset()
	p.endTable()
	_, err := io.WriteString(p.out, p.text.String())
	return err
}

func printJSON(out io.Writer, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = fmt.Fprintln(out, display.InertJSON(text))
	}
	return err
}

// printJSONArray prints the items of some pages as printJSON would all of them, and holds only one page at a time.
func printJSONArray[Item any](out io.Writer, pages iter.Seq2[[]Item, error]) error {
	before, end := "[", "[]"
	for items, err := range pages {
		var text []byte
		if err == nil && len(items) > 0 {
			text, err = json.MarshalIndent(items, "", "  ")
		}
		if err == nil && len(items) > 0 {
			_, err = fmt.Fprint(out, before, display.InertJSON(bytes.TrimSuffix(text[1:], []byte("\n]"))))
			before, end = ",", "\n]"
		}
		if err != nil {
			return err
		}
	}
	_, err := fmt.Fprintln(out, end)
	return err
}
