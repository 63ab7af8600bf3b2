package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

func (p *parser) csvSource(body *yaml.Node, read *Read) Spelling {
	spelling, columns := p.csvSpelling(body), body.Get("columns")
	for _, column := range p.List(columns) {
		spelling.Columns = append(spelling.Columns, p.Text(column))
	}
	spelling.Headless = spelling.Headless || columns != nil && body.Get("header") == nil
	var names []string
	for i := range read.Fields {
		names = append(names, read.Fields[i].Name)
		// CSV has no nesting, so a dot is part of a column's name.
		name := strings.Join(read.Fields[i].Path, ".")
		if read.Fields[i].Path = []string{name}; columns != nil && !slices.Contains(spelling.Columns, name) {
			p.Fail(columns, "for the field %q: %s", read.Fields[i].Name, suggest.Unknown("column", name, spelling.Columns))
		}
	}
	for _, field := range p.List(body.Get("optional")) {
		spelling.Optional = append(spelling.Optional, p.Word(field, "field", names...))
	}
	return spelling
}

func (p *parser) csvSink(body *yaml.Node, url string) Spelling {
	spelling, usual := p.csvSpelling(body), byte(',')
	switch {
	case extensionOf(url) == ".tsv":
		usual = '\t'
	case spelling.Decimal == ',':
		usual = ';'
	}
	spelling.Delimiter, spelling.Decimal = cmp.Or(spelling.Delimiter, usual), cmp.Or(spelling.Decimal, '.')
	spelling.Verbatim = p.Boolean(body.Get("verbatim"))
	return spelling
}

// csvSpelling reads the options that sources and sinks share.
func (p *parser) csvSpelling(body *yaml.Node) Spelling {
	header := body.Get("header")
	spelling := Spelling{Headless: header != nil && !p.Boolean(header), Delimiter: p.delimiter(body.Get("delimiter"))}
	if decimal := p.Word(body.Get("decimal"), "decimal mark", ".", ","); decimal != "" {
		spelling.Decimal = decimal[0]
	}
	return spelling
}

func (p *parser) delimiter(n *yaml.Node) byte {
	switch text := p.Text(n); {
	case text == "":
	case text == "tab" || text == `\t`:
		return '\t'
	case len(text) == 1 && IsDelimiter(text[0]):
		return text[0]
	default:
		p.Fail(n, `"delimiter" must be tab or one ASCII sign, such as ";" or "|", not %q`, text)
	}
	return 0
}

// IsDelimiter reports whether a byte can part the cells of CSV.
func IsDelimiter(c byte) bool {
	return 0 < c && c < utf8.RuneSelf && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c)) &&
		!strings.ContainsRune("\"\r\n.+-", rune(c))
}
