package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tsalps/tsalps/pipeline/suggest"
)

func (p *parser) csvSource(body *node, read *Read) Spelling {
	spelling, columns := p.csvSpelling(body), body.get("columns")
	for _, column := range p.list(columns) {
		spelling.Columns = append(spelling.Columns, p.text(column))
	}
	spelling.Headless = spelling.Headless || columns != nil && body.get("header") == nil
	var names []string
	for i := range read.Fields {
		names = append(names, read.Fields[i].Name)
		// CSV has no nesting, so a dot is part of a column's name.
		name := strings.Join(read.Fields[i].Path, ".")
		if read.Fields[i].Path = []string{name}; columns != nil && !slices.Contains(spelling.Columns, name) {
			p.fail(columns, "for the field %q: %s", read.Fields[i].Name, suggest.Unknown("column", name, spelling.Columns))
		}
	}
	for _, field := range p.list(body.get("optional")) {
		spelling.Optional = append(spelling.Optional, p.word(field, vocabulary{kind: "field", known: names}))
	}
	return spelling
}

func (p *parser) csvSink(body *node, url string) Spelling {
	spelling, usual := p.csvSpelling(body), byte(',')
	switch {
	case extensionOf(url) == ".tsv":
		usual = '\t'
	case spelling.Decimal == ',':
		usual = ';'
	}
	spelling.Delimiter, spelling.Decimal = cmp.Or(spelling.Delimiter, usual), cmp.Or(spelling.Decimal, '.')
	spelling.Verbatim = p.boolean(body.get("verbatim"))
	return spelling
}

// csvSpelling reads the options that sources and sinks share.
func (p *parser) csvSpelling(body *node) Spelling {
	header := body.get("header")
	spelling := Spelling{Headless: header != nil && !p.boolean(header), Delimiter: p.delimiter(body.get("delimiter"))}
	if decimal := p.word(body.get("decimal"), vocabulary{kind: "decimal mark", known: []string{".", ","}}); decimal != "" {
		spelling.Decimal = decimal[0]
	}
	return spelling
}

func (p *parser) delimiter(n *node) byte {
	switch text := p.text(n); {
	case text == "":
	case text == "tab" || text == `\t`:
		return '\t'
	case len(text) == 1 && IsDelimiter(text[0]):
		return text[0]
	default:
		p.fail(n, `"delimiter" must be tab or one ASCII sign, such as ";" or "|", not %q`, text)
	}
	return 0
}

// IsDelimiter reports whether a byte can part the cells of CSV.
func IsDelimiter(c byte) bool {
	return 0 < c && c < utf8.RuneSelf && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c)) &&
		!strings.ContainsRune("\"\r\n.+-", rune(c))
}
