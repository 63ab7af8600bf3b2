package file

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %d bytes %.200q, want %d bytes %.200q", len(got), got, len(want), want)
	}
}

// inScratch moves the test to an empty directory with these files, given as path and content in turn.
func inScratch(tb testing.TB, files ...string) {
	tb.Helper()
	tb.Chdir(tb.TempDir())
	for i := 0; i < len(files); i += 2 {
		save(tb, files[i], files[i+1])
	}
}

func save(tb testing.TB, path, content string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tb, os.WriteFile(path, []byte(content), 0o600))
}

func compress(tb testing.TB, kind compression, text string) string {
	tb.Helper()
	var archive bytes.Buffer
	writer, err := newCompressor(kind, &archive)
	must(tb, err)
	_, err = io.WriteString(writer, text)
	must(tb, errors.Join(err, writer.Close()))
	return archive.String()
}

func padded(size int) []byte { return make([]byte, size, size+record.Padding) }

func open(tb testing.TB, read pipeline.Read) connector.Source {
	tb.Helper()
	source, err := Open(&read, nil, connector.Resume{})
	must(tb, err)
	tb.Cleanup(func() { must(tb, source.Close()) })
	return source
}

// drain reads source to its end, and checks every chunk against the contract.
func drain(t *testing.T, source connector.Source, size func() int) (string, error) {
	t.Helper()
	var text strings.Builder
	lines := map[string]int64{}
	for {
		buffer := padded(size())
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

func usualSize() int { return 4096 }

func readAll(t *testing.T, url string) string {
	t.Helper()
	text, err := drain(t, open(t, pipeline.Read{URL: url}), usualSize)
	must(t, err)
	return text
}
