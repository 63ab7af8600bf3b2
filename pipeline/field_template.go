package pipeline

import (
	"errors"
	"strings"

	"github.com/tsalps/tsalps/pipeline/record"
	"github.com/tsalps/tsalps/pipeline/yaml"
)

// FieldTemplate is a topic or a URL with places for the fields of a record, as in alerts/{city}.
type FieldTemplate struct {
	// Texts lie before, between and after the places, so there is one more of them than of Fields.
	Texts []string
	// Fields are the positions of the places' fields in the step's input.
	Fields []int
}

// Escape appends a value to dst so that it stays in its place, or says why it cannot.
type Escape func(dst, value []byte) ([]byte, error)

// Expand appends the template to dst, with the text of each of its Fields in its place. A null is an empty value.
func (t *FieldTemplate) Expand(dst []byte, values [][]byte, escape Escape) ([]byte, error) {
	dst = append(dst, t.Texts[0]...)
	for i, value := range values {
		if len(value) == 0 {
			return dst, errors.New("a field of its URL is null or empty")
		}
		var err error
		if dst, err = escape(dst, value); err != nil {
			return dst, err
		}
		dst = append(dst, t.Texts[i+1]...)
	}
	return dst, nil
}

// fieldTemplate reads the places in text, which is a part of n. It quotes nothing but the names of fields.
func (p *parser) fieldTemplate(n *yaml.Node, text string, input record.Schema) FieldTemplate {
	var t FieldTemplate
	for {
		before, after, found := strings.Cut(text, "{")
		t.Texts = append(t.Texts, before)
		name, rest, closed := strings.Cut(after, "}")
		if strings.Contains(before, "}") || found && (!closed || name == "") {
			p.Fail(n, "a field's place in a URL is written {name}; write %%7B and %%7D for plain braces")
		}
		if !found || p.Err != nil {
			return t
		}
		t.Fields, text = append(t.Fields, p.field(n.Part(n.Key, name), input)), rest
	}
}
