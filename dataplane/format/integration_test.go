//go:build integration

package format

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

const sharedData = "../../../shared/data/"

func readGzip(tb testing.TB, name string) string {
	tb.Helper()
	file, err := os.Open(sharedData + name)
	if err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	reader, err := gzip.NewReader(file)
	if err != nil {
		tb.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func TestJSONTestSuiteIsAccepted(t *testing.T) {
	paths, _ := filepath.Glob(sharedData + "formats/json/*.json")
	if len(paths) == 0 {
		t.Fatal("no test files in " + sharedData)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		value := strings.ReplaceAll(string(content), "\n", " ")
		text := `{"a":` + value + "}\n" + `{"undeclared":` + value + `,"s":"after"}`
		if rows, _ := checkAgainstTwin(t, twinFields(), text, new(record.Arena)); rows != 2 {
			t.Errorf("%s was refused", path)
		}
	}
}

func TestRedditCommentsMatchEncodingJSON(t *testing.T) {
	fields := []pipeline.SourceField{
		field("body", record.String), field("author_flair_text", record.String), field("edited", record.JSON),
		field("score", record.Float), field("created_utc", record.Float),
	}
	text := readGzip(t, "reddit/comments_2015-11.jsonl.gz")
	if rows, failed := checkAgainstTwin(t, fields, text, new(record.Arena)); rows != 5000 || failed != 0 {
		t.Errorf("%d rows and %d failures", rows, failed)
	}
}

func BenchmarkDecodeReddit(b *testing.B) {
	text := readGzip(b, "reddit/comments.jsonl.gz")
	fields := []pipeline.SourceField{
		field("subreddit", record.String), field("score", record.Int), field("created_utc", record.Time),
		field("author", record.String), field("link_id", record.String), field("ups", record.Int),
	}
	b.Run("3 fields", func(b *testing.B) { benchmarkDecoder(b, jsonDecoderOf(fields[:3]...), text) })
	b.Run("6 fields", func(b *testing.B) { benchmarkDecoder(b, jsonDecoderOf(fields...), text) })
	b.Run("3 fields and body", func(b *testing.B) {
		benchmarkDecoder(b, jsonDecoderOf(append(fields[:3:3], field("body", record.String))...), text)
	})
}

func BenchmarkDecodeBooks(b *testing.B) {
	text := readGzip(b, "text/war_and_peace.txt.gz") + readGzip(b, "text/don_quijote_es.txt.gz")
	benchmarkDecoder(b, NewDecoder(&pipeline.Read{Format: pipeline.Lines}), text)
}
