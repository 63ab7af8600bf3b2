package sequence

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/tsalps/tsalps/dataplane/connector/file/compression"
	"github.com/tsalps/tsalps/dataplane/connector/file/filetest"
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
	source, err := opener().Reopen(t, nil, read, func() {})
	filetest.Must(t, err)
	decoder := format.NewDecoder(&read)
	var found []string
	for len(found) < count {
		chunk, err := source.Read(t.Context(), filetest.Padded(size()))
		if errors.Is(err, io.EOF) {
			t.Fatalf("got only %d records", len(found))
		} else if filetest.Must(t, err); len(chunk.Text) == 0 {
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
			source, err = opener().Reopen(t, source, read, func() {})
			filetest.Must(t, err)
		}
	}
	filetest.Must(t, source.Close())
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
			{Type: record.Int, Ints: []int64{int64(id)}}, {Type: record.String, Spans: []record.Span{{End: 9}}, Text: filetest.Padded(9)},
		}})
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().
		String("Notes\r\nNOTE;ID\r\n" + semicolons.String())
	filetest.Must(t, err)
	filetest.InScratch(t, "csv/a", "\ufeffid,note\n"+commas.String(),
		"csv/b.gz", filetest.Compress(t, compression.Gzip, "note;id\n"+semicolons.String()), "csv/c", wide,
		"avro/a", string(container), "avro/b.zst", filetest.Compress(t, compression.Zstandard, string(container)),
		"avro/c", string(container))

	random := rand.New(rand.NewPCG(1, 1))
	for _, spelled := range []pipeline.Format{pipeline.CSV, pipeline.Avro} {
		read := notesRead(string(spelled), spelled)
		want := places(t, read, 3*rows, func() int { return 1 << 17 }, filetest.Never)
		if spelled == pipeline.CSV && (strings.Count(want, "rejected") != 2 || !strings.Contains(want, `csv/c:8: 4 "two\nlines"`)) {
			t.Errorf("got %.2000s", want)
		}
		for _, read.Follow = range []bool{false, true} {
			if read.Follow && spelled == pipeline.CSV { // It would wait for the last quote to be closed.
				filetest.Save(t, "csv/a", "\ufeffid,note\n"+commas.String()+"\"\"x\"y\n")
				want = places(t, notesRead("csv", spelled), 3*rows+1, filetest.UsualSize, filetest.Never)
			}
			size, crash := func() int { return 1 + random.IntN(150) }, func() bool { return random.IntN(8) == 0 }
			filetest.WantText(t, places(t, read, strings.Count(want, "\n")+1, size, crash), want)
		}
	}
}

func TestALastRowWithoutItsNewlineShowsHowCSVIsSpelled(t *testing.T) {
	read := notesRead("in", pipeline.CSV)
	for _, text := range []string{"note,id\na,\"1,234\"", "note,id\na,1\nb,\"1,234\""} {
		rows := strings.Count(text, "\n")
		filetest.InScratch(t, "in", text+"\n")
		want := places(t, read, rows, filetest.UsualSize, filetest.Never)
		if !strings.Contains(want, "1234") {
			t.Errorf("got %s", want)
		}
		filetest.Save(t, "in", text)
		filetest.WantText(t, places(t, read, rows, filetest.UsualSize, filetest.Never), want)
	}
}

func TestCSVOfOldSpreadsheetsReadsLikeACleanOne(t *testing.T) {
	const rows = 300
	clean := "id,note\n" + strings.Repeat("1,plain\n", rows/2) + strings.Repeat("2,\"5 €\ncafé\"\n", rows/2)
	ansi, err := charmap.Windows1252.NewEncoder().String(clean)
	filetest.Must(t, err)
	filetest.InScratch(t, "in", clean)
	want := places(t, notesRead("in", pipeline.CSV), rows, filetest.UsualSize, filetest.Never)

	random, read := rand.New(rand.NewPCG(2, 2)), notesRead("in", pipeline.CSV)
	read.Spelling.Encoding = charmap.Windows1252
	for _, saved := range []string{ansi, strings.ReplaceAll(ansi, "\n", "\r"), "\ufeff" + strings.ReplaceAll(clean, "\n", "\r")} {
		filetest.Save(t, "in", saved)
		for _, read.Follow = range []bool{false, true} {
			size, crash := func() int { return 1 + random.IntN(150) }, func() bool { return random.IntN(8) == 0 }
			filetest.WantText(t, places(t, read, rows, size, crash), want)
		}
	}
}
