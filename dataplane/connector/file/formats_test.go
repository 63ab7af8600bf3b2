package file

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/dataplane/connector"
	"github.com/tsalps/tsalps/dataplane/format"
	"github.com/tsalps/tsalps/pipeline"
	"github.com/tsalps/tsalps/pipeline/record"
)

func notesSchema() record.Schema {
	return record.Schema{{Name: "id", Type: record.Int}, {Name: "note", Type: record.String}}
}

func notesRead(url string, spelled pipeline.Format) pipeline.Read {
	read := pipeline.Read{URL: url, Format: spelled}
	for _, field := range notesSchema() {
		read.Fields = append(read.Fields, pipeline.SourceField{Field: field, Path: []string{field.Name}})
	}
	return read
}

// places returns so many records and rejects with their places, and resumes after a chunk whenever crash says so.
func places(t *testing.T, read pipeline.Read, count int, size func() int, crash func() bool) string {
	t.Helper()
	source, err := reopen(t, nil, read, func() {})
	must(t, err)
	decoder := format.NewDecoder(&read)
	var found []string
	for len(found) < count {
		chunk, err := source.Read(t.Context(), padded(size()))
		if errors.Is(err, io.EOF) {
			t.Fatalf("got only %d records", len(found))
		} else if must(t, err); len(chunk.Text) == 0 {
			continue
		}
		batch, failures := decoder.Decode(record.Origin{FirstLine: 1, Preamble: chunk.Preamble, Text: chunk.Text}, new(record.Arena))
		for row, line := range batch.Lines {
			found = append(found, fmt.Sprintf("%s:%d: %d %q",
				chunk.Name, chunk.FirstLine+int64(line), batch.Columns[0].Ints[row], batch.Columns[1].Bytes(row)))
		}
		for _, failure := range failures {
			found = append(found, fmt.Sprintf("%s:%d: rejected", chunk.Name, chunk.FirstLine+int64(failure.Row)))
		}
		if crash() {
			source, err = reopen(t, source, read, func() {})
			must(t, err)
		}
	}
	must(t, source.Close())
	slices.Sort(found)
	return strings.Join(found, "\n")
}

func TestEveryFormatResumesWithItsHead(t *testing.T) {
	const rows = 100
	var commas, semicolons strings.Builder
	write := &pipeline.Write{Format: pipeline.Avro, Spelling: pipeline.Spelling{Codec: pipeline.Deflate}}
	container := []byte(format.NewEnvelope(write, notesSchema()).Head)
	for id := range rows {
		note := []string{"plain", "\"two\nlines\"", "\"a \"\"b\"\"\""}[id%3]
		fmt.Fprintf(&semicolons, "%s;%d\r\n", note, id)
		if id == rows-1 || id == 40 {
			note = `"stray`
		}
		fmt.Fprintf(&commas, "%d,%s\n", id, note)
		container = format.NewFileEncoder(write, notesSchema()).Append(container, &record.Batch{Rows: 1, Columns: []record.Column{
			{Type: record.Int, Ints: []int64{int64(id)}}, {Type: record.String, Spans: []record.Span{{End: 9}}, Text: padded(9)},
		}})
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String("Notes\r\nNOTE;ID\r\n" + semicolons.String())
	must(t, err)
	inScratch(t, "csv/a", "\ufeffid,note\n"+commas.String(), "csv/b.gz", compress(t, gzipped, "note;id\n"+semicolons.String()),
		"csv/c", wide,
		"avro/a", string(container), "avro/b.zst", compress(t, zstandard, string(container)), "avro/c", string(container))

	random := rand.New(rand.NewPCG(1, 1))
	for _, spelled := range []pipeline.Format{pipeline.CSV, pipeline.Avro} {
		read := notesRead(string(spelled), spelled)
		want := places(t, read, 3*rows, func() int { return 1 << 17 }, never)
		if spelled == pipeline.CSV && (strings.Count(want, "rejected") != 2 || !strings.Contains(want, `csv/c:8: 4 "two\nlines"`)) {
			t.Errorf("got %.2000s", want)
		}
		for _, read.Follow = range []bool{false, true} {
			if read.Follow && spelled == pipeline.CSV { // It would wait for the last quote to be closed.
				save(t, "csv/a", "\ufeffid,note\n"+commas.String()+"\"\"x\"y\n")
				want = places(t, notesRead("csv", spelled), 3*rows+1, usualSize, never)
			}
			size, crash := func() int { return 1 + random.IntN(150) }, func() bool { return random.IntN(8) == 0 }
			wantText(t, places(t, read, strings.Count(want, "\n")+1, size, crash), want)
		}
	}
}

func TestALastRowWithoutItsNewlineShowsHowCSVIsSpelled(t *testing.T) {
	read := notesRead("in", pipeline.CSV)
	for _, text := range []string{"note,id\na,\"1,234\"", "note,id\na,1\nb,\"1,234\""} {
		rows := strings.Count(text, "\n")
		inScratch(t, "in", text+"\n")
		want := places(t, read, rows, usualSize, never)
		if !strings.Contains(want, "1234") {
			t.Errorf("got %s", want)
		}
		save(t, "in", text)
		wantText(t, places(t, read, rows, usualSize, never), want)
	}
}

func TestCSVOfOldSpreadsheetsReadsLikeACleanOne(t *testing.T) {
	const rows = 300
	clean := "id,note\n" + strings.Repeat("1,plain\n", rows/2) + strings.Repeat("2,\"5 €\ncafé\"\n", rows/2)
	ansi, err := charmap.Windows1252.NewEncoder().String(clean)
	must(t, err)
	inScratch(t, "in", clean)
	want := places(t, notesRead("in", pipeline.CSV), rows, usualSize, never)

	random, read := rand.New(rand.NewPCG(2, 2)), notesRead("in", pipeline.CSV)
	read.Spelling.Encoding = charmap.Windows1252
	for _, saved := range []string{ansi, strings.ReplaceAll(ansi, "\n", "\r"), utf8Mark + strings.ReplaceAll(clean, "\n", "\r")} {
		save(t, "in", saved)
		for _, read.Follow = range []bool{false, true} {
			size, crash := func() int { return 1 + random.IntN(150) }, func() bool { return random.IntN(8) == 0 }
			wantText(t, places(t, read, rows, size, crash), want)
		}
	}

	lines := 0
	for chunk := range Cut("in", iotest.OneByteReader(strings.NewReader("id,note\r1,a\r2,b\r")), &read, padded(100)) {
		lines += chunk.Lines
	}
	if lines != 2 {
		t.Errorf("byte by byte, it has %d rows", lines)
	}
}

func TestAStrayQuoteHoldsBackNoMoreThanTheLimit(t *testing.T) {
	row := "2," + strings.Repeat("x", 1<<16) + "\n"
	rows := connector.MaxLineBytes/len(row) + 2
	reader := io.MultiReader(strings.NewReader("id,note\n1,\"stray\n"+strings.Repeat(row, rows)), iotest.ErrReader(errNothingYet))
	lines := 0
	for chunk := range Cut("in", reader, new(notesRead("", pipeline.CSV)), padded(1<<17)) {
		lines += chunk.Lines
	}
	if lines != rows+1 {
		t.Errorf("got %d lines of %d", lines, rows+1)
	}
}

func bracketed() format.Envelope { return format.Envelope{Head: "[\n", Separator: ",", Tail: "]\n"} }

func TestEachFileHasOneEnvelopeThroughCrashes(t *testing.T) {
	const whole = "[\n1\n,2\n,3\n]\n"
	for url, want := range map[string]string{"out": whole, "out.gz": whole, "out/": "[\n1\n]\n[\n2\n]\n[\n3\n]\n"} {
		inScratch(t)
		resume := connector.Resume{Pipeline: "p"}
		// Attempts end with no rows, before a checkpoint, between that and its commit, at a stop, and at the end.
		for _, step := range []struct{ rows, until string }{
			{"", "close"}, {",0\n", "seal"}, {",1\n", "sync"}, {",2\n", "close"}, {",3\n", "close"},
		} {
			resume.Attempt++
			sink, err := Create(url, bracketed(), Refuse, resume)
			must(t, err)
			must(t, sink.Write([]byte(step.rows)))
			state, err := sink.Seal()
			if must(t, errors.Join(err, sink.Sync())); step.until != "seal" {
				resume.State = state
			}
			if step.until == "close" {
				must(t, errors.Join(sink.Commit(), sink.Close()))
			} else {
				sink.Abort()
			}
			if step.rows == "" && !isDirectoryURL(url) {
				wantText(t, readAll(t, url), "[\n]\n")
			}
		}
		wantText(t, readAll(t, url), want)
	}
}

func TestAppendingKeepsTheOneHeader(t *testing.T) {
	for _, resume := range []connector.Resume{{}, {Pipeline: "p", Attempt: 1}} {
		inScratch(t, "same", "\ufeffa,b\r\n1,2", "empty", "", "other", "b,a\n", "json", "{}\n", "closed", "[\n]\n")
		for url, want := range map[string]string{"same": "\ufeffa,b\r\n1,2\n3,4\n", "empty": "a,b\n3,4\n"} {
			sink, err := Create(url, format.Envelope{Head: "a,b\n"}, Append, resume)
			must(t, err)
			must(t, sink.Write([]byte("3,4\n")))
			_, err = sink.Seal()
			must(t, errors.Join(err, sink.Commit(), sink.Close()))
			got, _ := os.ReadFile(url)
			wantText(t, string(got), want)
		}
		for url, want := range map[string]string{"other": "another header", "json": "format: json"} {
			_, err := Create(url, format.Envelope{Head: "a,b\n"}, Append, resume)
			wantError(t, err, want)
		}
		_, err := Create("closed", bracketed(), Append, resume)
		wantError(t, err, "cannot be added to")
	}
}
