package screen

import (
	"fmt"
	"io"
	"strings"

	"github.com/tsalps/tsalps/cmd/display"
)

// Page is text for a person, with tables that fit the terminal. Whatever goes into it is made inert, as users wrote most of it.
type Page struct {
	out    io.Writer
	medium display.Medium
	text   strings.Builder
	// Table holds the rows since the last line.
	Table display.Table
}

// NewPage returns a page that Flush writes to out.
func NewPage(out io.Writer) *Page { return &Page{out: out, medium: Medium(out)} }

// Line ends the table at hand, and adds a line of prose.
func (p *Page) Line(format string, args ...any) {
	p.endTable()
	p.Add(p.medium.Prose(fmt.Sprintf(format, args...)))
}

// Head starts a table with the names of its columns.
func (p *Page) Head(names ...string) {
	p.endTable()
	p.Table.Head(names...)
}

// Spare names the columns of the table at hand that a narrow terminal does without, the least needed first.
func (p *Page) Spare(names ...string) { p.Table.Spare = names }

// Row adds a line whose cells line up with those of the rows next to it.
func (p *Page) Row(cells ...any) { p.Table.Add(cells...) }

func (p *Page) endTable() {
	p.Add(p.Table.Lines(p.medium))
	p.Table = display.Table{}
}

// Add adds lines as they are. They must be inert already.
func (p *Page) Add(lines []string) {
	for _, line := range lines {
		fmt.Fprintln(&p.text, line)
	}
}

// Flush writes what has been added since the last time.
func (p *Page) Flush() error {
	defer p.text.Reset()
	p.endTable()
	_, err := io.WriteString(p.out, p.text.String())
	return err
}
