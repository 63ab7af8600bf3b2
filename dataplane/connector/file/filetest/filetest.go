// Package filetest has what the tests of the readers and writers of files share.
package filetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/pipeline/record"
)

// Must ends the test at an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// WantError demands an error that has all the parts.
func WantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

// WantText demands that two texts are equal.
func WantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %d bytes %.200q, want %d bytes %.200q", len(got), got, len(want), want)
	}
}

// InScratch moves the test to an empty directory with these files, given as path and content in turn.
func InScratch(tb testing.TB, files ...string) {
	tb.Helper()
	tb.Chdir(tb.TempDir())
	for i := 0; i < len(files); i += 2 {
		Save(tb, files[i], files[i+1])
	}
}

// Save writes a file, and makes its directory.
func Save(tb testing.TB, path, content string) {
	tb.Helper()
	Must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	Must(tb, os.WriteFile(path, []byte(content), 0o600))
}

// Compress returns an archive of text.
func Compress(tb testing.TB, kind compression.Kind, text string) string {
	tb.Helper()
	var archive bytes.Buffer
	writer, err := compression.NewWriter(kind, &archive)
	Must(tb, err)
	_, err = io.WriteString(writer, text)
	Must(tb, errors.Join(err, writer.Close()))
	return archive.String()
}

// Padded returns a buffer for a source.
func Padded(size int) []byte { return make([]byte, size, size+record.Padding) }

// Numbered returns so many lines, no two alike.
func Numbered(lines int) string {
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "line %d\n", i*7919%100003)
	}
	return text.String()
}

// Terminated adds a last newline that is missing.
func Terminated(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// SomeFiles returns a directory with a plain file and an archive.
func SomeFiles(f *testing.F) string {
	f.Helper()
	dir := f.TempDir()
	Save(f, filepath.Join(dir, "a"), Numbered(200))
	Save(f, filepath.Join(dir, "b.gz"), Compress(f, compression.Gzip, Numbered(300)))
	return dir
}

// StoredBookmark has the fields that releases have stored.
const StoredBookmark = `{"Bytes": 8, "Lines": 2, "Head": 1, "Tail": 1, "TailBytes": 8,
	"Overlong": false, "LoneCR": false, "Preamble": ""}`
