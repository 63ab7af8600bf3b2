package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/suggest"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// sourceFormatKeys returns the keys that say how the records of a source are spelled.
func sourceFormatKeys() []string {
	return []string{"format", "fields", "encoding", "pattern", "delimiter", "decimal", "header", "columns", "optional"}
}

// sinkFormatKeys returns the keys that say how the rows of a sink are spelled.
func sinkFormatKeys() []string {
	return []string{"format", "delimiter", "decimal", "header", "verbatim", "codec", "longitude", "latitude"}
}

// sourceFormat sets the format and the fields of a source whose place is known, and returns the format's options.
func (p *parser) sourceFormat(body *yaml.Node, read *Read) (spelling Spelling) {
	fields := body.Get("fields")
	read.Format, read.Fields = p.formatName(body.Get("format")), p.sourceFields(fields)
	generator := read.Generator()
	generates := func(kind string) bool { return generator != nil && generator.Kind == kind }
	if fields == nil && read.Format != Lines && generates("reddit") {
		read.Fields = redditFields()
	}
	read.Format = cmp.Or(read.Format, impliedFormat(body, read))
	p.onlyWith(body, read.Format, Lines, "pattern")
	p.onlyWith(body, read.Format, CSV, "delimiter", "decimal", "header", "columns", "optional")

	switch {
	case read.Format == Lines:
		spelling = p.linesSource(body, read)
	case read.Format == GeoJSON:
		p.Fail(body, `geojson is only written; to read it, make a line of each feature with jq -c '.features[]', and read json`)
	case generates("text"):
		p.Fail(body, `generate://text makes lines, with the one field "line"; remove "format" and "fields"`)
	case generator != nil && read.Format != JSON:
		p.Fail(body, `generate://reddit makes json; remove "format"`)
	case len(read.Fields) == 0:
		p.Fail(body, `reading %s needs "fields", such as {author: string, score: int}; tsalps init finds them in a sample`, read.Format)
	case read.Format == CSV:
		spelling = p.csvSource(body, read)
	}
	spelling.Encoding = p.encoding(body.Get("encoding"), read)
	return spelling
}

func (p *parser) encoding(n *yaml.Node, read *Read) encoding.Encoding {
	if n == nil {
		return nil
	}
	named, err := Encoding(p.Text(n))
	switch {
	case err != nil:
		p.Fail(n, "%v", err)
	case read.Format == Avro || read.Capabilities().Messages || read.Generator() != nil:
		p.Fail(n, `"encoding" is for text in a file, a pipe or a socket; messages, generators and Avro are always UTF-8`)
	}
	return named
}

// Encoding returns the encoding of text that has this name on the web, or nil for UTF-8.
func Encoding(name string) (encoding.Encoding, error) {
	named, err := htmlindex.Get(name)
	switch {
	case err != nil || named == encoding.Replacement:
		return nil, fmt.Errorf("unknown encoding %q; some are windows-1252, windows-1250, macintosh, shift_jis and utf-16le", name)
	case named == unicode.UTF8: // Its decoder would hide the bytes that are not valid.
		return nil, nil
	}
	return named, nil
}

// impliedFormat is the format of a source that names none.
func impliedFormat(body *yaml.Node, read *Read) Format {
	named := FormatOf(read.URL)
	switch {
	case body.Get("pattern") != nil || len(read.Fields) == 0 && named != Avro:
		return Lines
	case named == CSV || named == Avro:
		return named
	}
	return JSON
}

// sinkFormat sets the format of a sink whose place is known, for rows like input, and returns the format's options.
func (p *parser) sinkFormat(body *yaml.Node, input record.Schema, write *Write) Spelling {
	write.Format = cmp.Or(p.formatName(body.Get("format")), FormatOf(write.URL), JSON)
	if extension := extensionOf(write.URL); body.Get("format") == nil && isOtherFormat(extension) && write.Capabilities().Files {
		p.slip(body, `%s files cannot be written; end the name in .jsonl, .csv or .avro, or set "format" to keep it`, extension)
	}
	p.onlyWith(body, write.Format, CSV, "delimiter", "decimal", "header")
	if write.Format != Lines {
		p.onlyWith(body, write.Format, CSV, "verbatim")
	}
	p.onlyWith(body, write.Format, Avro, "codec")
	p.onlyWith(body, write.Format, GeoJSON, "longitude", "latitude")
	switch {
	case write.Format == CSV:
		return p.csvSink(body, write.URL)
	case write.Format == Avro:
		return Spelling{Codec: p.codec(body.Get("codec"))}
	case write.Format == GeoJSON:
		return Spelling{
			Longitude: p.coordinate(body, input, "longitude", "lon", "lng", "long"),
			Latitude:  p.coordinate(body, input, "latitude", "lat"),
		}
	case write.Format == Lines && len(input) != 1:
		p.Fail(body.Get("format"), "lines are written from exactly one field, but there are %d: %s; select one, or write json",
			len(input), suggest.List(input.Names()))
	}
	return Spelling{Verbatim: p.Boolean(body.Get("verbatim"))}
}

func (p *parser) formatName(n *yaml.Node) Format {
	known := []string{string(JSON), string(Lines), string(CSV), string(Avro), string(GeoJSON)}
	return Format(p.Word(n, "format", known...))
}

// onlyWith refuses the keys of the format owner in a step that has another.
func (p *parser) onlyWith(body *yaml.Node, format, owner Format, keys ...string) {
	for _, key := range keys {
		if n := body.Get(key); n != nil && format != owner {
			p.Fail(n, "%q goes with format: %s, and the format here is %s", key, owner, format)
		}
	}
}

func (p *parser) codec(n *yaml.Node) Codec {
	if n != nil && n.Shape == yaml.Nothing { // That is how YAML reads the name null.
		return NullCodec
	}
	var known []string
	for _, codec := range Codecs() {
		known = append(known, string(codec))
	}
	return cmp.Or(Codec(p.Word(n, "codec", known...)), Snappy)
}

// coordinate finds the field that the key names[0] names or, without that key, the one that has one of the names.
func (p *parser) coordinate(body *yaml.Node, input record.Schema, names ...string) int {
	key, place := names[0], body
	var found []int
	if n := body.Get(key); n != nil {
		found, place = []int{p.field(n, input)}, n
	} else {
		for i, field := range input {
			if slices.Contains(names, strings.ToLower(field.Name)) {
				found = append(found, i)
			}
		}
	}
	if len(found) != 1 || found[0] < 0 {
		p.Fail(place, "geojson needs to know which field is the %s; set %[1]q to one of %s", key, suggest.List(input.Names()))
		return 0
	}
	if field := input[found[0]]; field.Type != record.Float && field.Type != record.Int {
		p.Fail(place, "the %s %q is of type %s; make it a float", key, field.Name, field.Type)
	}
	return found[0]
}
