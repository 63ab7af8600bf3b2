package tsalps

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

// Pipeline is a pipeline that is being built. Its faults show when it is checked, run or applied.
type Pipeline struct {
	name  string
	keys  Fields
	steps []*step
	units []Unit

	// input and output are set by Feed and Take.
	input  func(done <-chan struct{}) io.Reader
	output func() io.Writer
	err    error
}

// Field is a name and its value, which is mostly an expression or a type.
type Field struct {
	Name  string
	Value any
}

// As returns a field, as in As("size", "len(body)").
func As(name string, value any) Field { return Field{name, value} }

// Fields is a mapping that keeps its order.
type Fields []Field

// MarshalYAML implements yaml.InterfaceMarshaler.
func (f Fields) MarshalYAML() (any, error) {
	mapping := yaml.MapSlice{}
	for _, field := range f {
		mapping = append(mapping, yaml.MapItem{Key: field.Name, Value: field.Value})
	}
	return mapping, nil
}

// New starts a pipeline, which can call these units.
func New(name string, units ...Unit) *Pipeline { return &Pipeline{name: name, units: units} }

// Set gives the pipeline a key of the file, as in Set("goals", Fields{As("latency", time.Second)}).
func (p *Pipeline) Set(key string, value any) *Pipeline {
	p.keys = append(p.keys, As(key, value))
	return p
}

// YAML returns the pipeline's file. Errors name its lines.
func (p *Pipeline) YAML() ([]byte, error) {
	if p.err != nil {
		return nil, p.err
	}
	file, err := appendKeys(nil, "", slices.Concat(Fields{As("name", p.name)}, p.keys))
	file = append(file, "steps:\n"...)
	for _, item := range p.listSteps() {
		if err == nil {
			file, err = appendKeys(file, "  - ", item)
		}
	}
	return file, err
}

// appendKeys appends a line for each key. start begins the first, and as many blanks the others.
func appendKeys(file []byte, start string, keys Fields) ([]byte, error) {
	// Quotes keep any string a string, whatever it looks like.
	quote := func(text string) ([]byte, error) { return strconv.AppendQuoteToGraphic(nil, text), nil }
	for _, key := range keys {
		value, err := yaml.MarshalWithOptions(key.Value, yaml.Flow(true), yaml.CustomMarshaler(quote))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key.Name, err)
		}
		file, start = fmt.Appendf(file, "%s%s: %s", start, key.Name, value), strings.Repeat(" ", len(start))
	}
	return file, nil
}
