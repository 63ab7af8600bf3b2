// Package typed lets Go values stand in for the standard input and output of an embedded pipeline, as lines of JSON.
package typed

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/operator"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Input is the values of a channel.
type Input[T any] struct {
	*operator.Binding[T]
	Values <-chan T
}

// Reader returns their lines. It ends with the channel, and takes no more from that once done is closed.
func (in Input[T]) Reader(done <-chan struct{}) io.Reader {
	return &reader[T]{Input: in, done: done, encoder: format.NewEncoder(pipeline.JSON, in.Schema())}
}

type reader[T any] struct {
	Input[T]
	done    <-chan struct{}
	encoder format.Encoder
	arena   record.Arena
	taken   []T
	// unread is the end of lines.
	lines, unread []byte
}

func (r *reader[T]) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.take(); len(r.taken) == 0 {
			return 0, io.EOF
		}
		r.arena.Reset()
		batch, err := r.Batch(r.taken, &r.arena)
		if err != nil {
			return 0, fmt.Errorf("a value that was fed cannot be a record: %w", err)
		}
		r.lines = r.encoder.Append(r.lines[:0], &batch)
		r.unread = r.lines
	}
	count := copy(into, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}

// take waits for one value, and takes those that soon follow it. A channel with no buffer never has several ready.
func (r *reader[T]) take() {
	const mostTaken, linger = 256, 200 * time.Microsecond
	var due <-chan time.Time
	for r.taken = r.taken[:0]; len(r.taken) < mostTaken; {
		select {
		case value, open := <-r.Values:
			if !open {
				return
			}
			if r.taken = append(r.taken, value); due == nil {
				due = time.After(linger)
			}
		case <-due:
			return
		case <-r.done:
			return
		}
	}
}

// Output is a writer that hands each line to a function. It serves one goroutine.
type Output[T any] struct {
	binding *operator.Binding[T]
	take    func(T) error
	decoder format.Decoder
	arena   record.Arena
	pending []byte
}

// NewOutput returns an Output for lines that have the fields of a binding.
func NewOutput[T any](binding *operator.Binding[T], take func(T) error) *Output[T] {
	read := &pipeline.Read{Format: pipeline.JSON}
	for _, field := range binding.Schema() {
		read.Fields = append(read.Fields, pipeline.SourceField{Field: field, Path: []string{field.Name}, Zone: time.UTC})
	}
	return &Output[T]{binding: binding, take: take, decoder: format.NewDecoder(read)}
}

func (o *Output[T]) Write(text []byte) (int, error) {
	o.pending = slices.Grow(append(o.pending, text...), record.Padding)
	whole := bytes.LastIndexByte(o.pending, '\n') + 1
	o.arena.Reset()
	batch, failures := o.decoder.Decode(record.Origin{FirstLine: 1, Text: o.pending[:whole]}, &o.arena)
	if len(failures) > 0 {
		return 0, fmt.Errorf("a row does not fit its Go type: %s", failures[0].Reason)
	}
	values, err := o.binding.Values(&batch)
	if err != nil {
		return 0, fmt.Errorf("a row does not fit its Go type: %w", err)
	}
	o.pending = slices.Delete(o.pending, 0, whole)
	for _, value := range values {
		if err := o.take(value); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}
