package tsalps

import (
	"errors"
	"io"

	"github.com/tsalps/tsalps/cmd/typed"
	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline"
)

// Feed adds a source whose records are the structs that a channel gives, until it is closed. Their fields are as in
// package [operator]. r has its other keys: set Follow if windows are to close while the channel is open.
// It takes the place of standard input, so a pipeline has one. A value that no record can hold, such as NaN, fails the run.
func Feed[T any](p *Pipeline, values <-chan T, r Read) Stream {
	binding, err := operator.Bind[T](true)
	p.input, p.err = typed.Input[T]{Binding: binding, Values: values}.Reader, errors.Join(p.err, err)
	r.URL, r.Format, r.Fields = pipeline.StandardStream, "json", nil
	for _, field := range binding.Schema() {
		r.Fields = append(r.Fields, As(field.Name, field.Type.String()))
	}
	return p.Read(r)
}

// Take adds a sink that calls take with each row, as a struct, from one goroutine at a time. An error fails the run.
// It takes the place of standard output, so a pipeline has one.
func Take[T any](s Stream, take func(T) error) {
	binding, err := operator.Bind[T](true)
	p := s.pipeline
	if p.output != nil {
		err = errors.New("a pipeline has one Take; give it a union, or write the other rows to a URL")
	}
	p.output, p.err = func() io.Writer { return typed.NewOutput(binding, take) }, errors.Join(p.err, err)
	s.Select(binding.Schema().Names()...).Write(Write{URL: pipeline.StandardStream, Format: "json"})
}
