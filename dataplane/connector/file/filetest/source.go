package filetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Drain reads source to its end, and checks every chunk against the contract.
func Drain(t *testing.T, source connector.Source, size func() int) (string, error) {
	t.Helper()
	var text strings.Builder
	lines := map[string]int64{}
	for {
		buffer := Padded(size())
		chunk, err := source.Read(t.Context(), buffer)
		switch {
		case errors.Is(err, io.EOF):
			return text.String(), nil
		case err != nil:
			return text.String(), err
		case len(chunk.Text) == 0:
			continue
		case chunk.Lines != bytes.Count(chunk.Text, []byte("\n")) || chunk.FirstLine != lines[chunk.Name]+1:
			t.Fatalf("%d lines from line %d of %s: %.80q", chunk.Lines, chunk.FirstLine, chunk.Name, chunk.Text)
		case chunk.Text[len(chunk.Text)-1] != '\n' || cap(chunk.Text)-len(chunk.Text) < record.Padding:
			t.Fatalf("no newline or no padding after %.80q", chunk.Text)
		case &chunk.Text[0] != &buffer[0] && (chunk.Lines > 1 || len(chunk.Text) <= len(buffer)):
			t.Fatalf("%d bytes in %d lines are outside a buffer of %d", len(chunk.Text), chunk.Lines, len(buffer))
		}
		lines[chunk.Name] += int64(chunk.Lines)
		text.Write(chunk.Text)
	}
}

// UsualSize is a size of buffers that is always the same.
func UsualSize() int { return 4096 }

// Opener opens a read at a position.
type Opener func(*pipeline.Read, connector.Resume) (connector.Source, error)

// Start opens a read until the test ends.
func (open Opener) Start(tb testing.TB, read pipeline.Read) connector.Source {
	tb.Helper()
	source, err := open(&read, connector.Resume{})
	Must(tb, err)
	tb.Cleanup(func() { Must(tb, source.Close()) })
	return source
}

// Reopen closes source, which may be nil, lets things happen, and opens another at its position.
func (open Opener) Reopen(
	tb testing.TB, source connector.Source, read pipeline.Read, meanwhile func(),
) (connector.Source, error) {
	tb.Helper()
	var state []byte
	if source != nil {
		var err error
		state, err = source.Position()
		Must(tb, errors.Join(err, source.Close()))
	}
	meanwhile()
	return open(&read, connector.Resume{Pipeline: "p", State: state})
}

// Transcript returns up to most lines with their places, and resumes after a chunk whenever crash says so.
func (open Opener) Transcript(t *testing.T, read pipeline.Read, most int, size func() int, crash func() bool) string {
	t.Helper()
	source, err := open.Reopen(t, nil, read, func() {})
	Must(t, err)
	var lines []string
	for len(lines) < most {
		chunk, err := source.Read(t.Context(), Padded(size()))
		if errors.Is(err, io.EOF) {
			break
		}
		Must(t, err)
		for line := range strings.Lines(string(chunk.Text)) {
			lines = append(lines, fmt.Sprintf("%s:%d:%s:%d:%.40s", chunk.Name, chunk.FirstLine, chunk.Unreadable, len(line), line))
			chunk.FirstLine++
		}
		for crash() {
			source, err = open.Reopen(t, source, read, func() {})
			Must(t, err)
		}
	}
	Must(t, source.Close())
	return strings.Join(lines[:min(most, len(lines))], "")
}

// Never is for a reader that does not crash.
func Never() bool { return false }

// Rest reads source to its end, and closes it.
func Rest(t *testing.T, source connector.Source) (string, error) {
	t.Helper()
	var text strings.Builder
	for {
		chunk, err := source.Read(t.Context(), Padded(4096))
		if text.Write(chunk.Text); errors.Is(err, io.EOF) {
			return text.String(), source.Close()
		} else if err != nil {
			return text.String(), errors.Join(err, source.Close())
		}
	}
}
